package plan

import (
	"os"
	"slices"
	"strings"

	"asb/internal/fspath"
)

// Getenv returns the value that a variable has inside.
func (p Plan) Getenv(name string) (string, bool) {
	for _, pair := range p.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Covering returns the deepest mount that holds path.
func (p Plan) Covering(path string) (deepest Mount, found bool) {
	for _, m := range p.Mounts {
		if fspath.Within(path, m.Path) && len(m.Path) >= len(deepest.Path) {
			deepest, found = m, true
		}
	}
	return deepest, found
}

// Appearances returns each path inside at which the host's own path can be seen, guards aside.
func (p Plan) Appearances(source string) (paths []string) {
	for _, m := range p.Mounts {
		shown := m.Source
		if p.Project.Layered && fspath.Within(shown, p.Project.Source) {
			shown = p.Project.Path + strings.TrimPrefix(shown, p.Project.Source)
		}
		if m.Kind != Bind || !fspath.Within(source, shown) {
			continue
		}
		path := m.Path + strings.TrimPrefix(source, shown)
		if top, _ := p.Covering(path); top == m {
			paths = append(paths, path)
		}
	}
	return paths
}

// CanRead reports whether a command sees the content of the host's own path.
func (p Plan) CanRead(source string) bool {
	return slices.ContainsFunc(p.Appearances(source), func(path string) bool {
		covers := func(g Guard) bool { return (g.Kind == Hide || g.Kind == Redirect) && fspath.Within(path, g.Path) }
		return !slices.ContainsFunc(p.Guards, covers)
	})
}

// Bytes returns what a backend is to put in the file.
func (f File) Bytes() ([]byte, error) {
	if f.Source != "" {
		return os.ReadFile(f.Source)
	}
	return []byte(f.Content), nil
}
