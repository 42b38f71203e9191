package exec

func probe(string, []string) string { return "the probes are for Linux" }
