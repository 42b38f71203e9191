package host

// Variables returns the user's own, for what is decided before the host is read.
func Variables() map[string]string { return environment() }

// IsNews reports whether a topic comes up in the project for the first time.
func (f *Facts) IsNews(topic string) bool { return f.learn(&f.memory.Told, topic) }
