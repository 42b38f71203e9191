package sandbox

func ownCPUs() []int { return nil }
