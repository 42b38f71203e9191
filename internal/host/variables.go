package host

// Variables returns the user's own, for a command that joins a sandbox and so gathers nothing.
func Variables() map[string]string { return environment() }

// IsNews reports whether a topic comes up in the project for the first time.
func (f *Facts) IsNews(topic string) bool { return f.learn(&f.memory.Told, topic) }
