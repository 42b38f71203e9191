package tools

func unusualSystem() error { return nil }
