package host

import (
	"os"
	"strings"
)

// Variables returns the user's own.
func Variables() map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// IsNews reports whether a topic comes up in the project for the first time.
func (f *Facts) IsNews(topic string) bool { return f.learn(&f.memory.Told, topic) }
