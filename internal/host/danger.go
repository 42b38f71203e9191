package host

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
)

// Danger says what a user should know before a sandbox may read or write path, or returns "". It
// looks at no file. No list knows every program, so any hidden directory of the home is marked.
func (f Facts) Danger(path string, write bool) string {
	var marks []string
	home := f.User.RealHome.Path
	top, _, _ := strings.Cut(strings.TrimPrefix(path, home+"/"), "/")
	ofPrograms := fspath.Within(path, home) && (strings.HasPrefix(top, ".") || top == "Library")
	holdsHome := fspath.Within(home, path)
	below := func(s Secret) bool { return fspath.Within(s.Path, path) }
	switch secret, isSecret := f.SecretAt(path); {
	case isSecret:
		marks = append(marks, secret.What)
	case holdsHome, slices.ContainsFunc(f.Secrets, below):
		marks = append(marks, "it holds logins, and asb hides only those that it knows")
	case ofPrograms:
		marks = append(marks, "a program's own files, which may hold its logins")
	}
	onPath := func(dir string) bool {
		return filepath.IsAbs(dir) && (fspath.Within(dir, path) || fspath.Within(path, dir))
	}
	switch {
	case !write:
	case slices.ContainsFunc(filepath.SplitList(f.Env["PATH"]), onPath):
		marks = append(marks, "programs on your PATH, which run outside the sandbox")
	case ofPrograms, holdsHome:
		marks = append(marks, "settings that can make your programs run code outside the sandbox")
	}
	return strings.Join(marks, "; ")
}
