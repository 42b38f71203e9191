package fspath

import "strings"

// Moves says where some directories are now, by where they were.
type Moves map[string]string

// Path returns where path is now. It went with the deepest of the directories that held it, if any did.
func (m Moves) Path(path string) string {
	var dir string
	for was := range m {
		if len(was) > len(dir) && Within(path, was) {
			dir = was
		}
	}
	return m[dir] + strings.TrimPrefix(path, dir)
}

// Paths returns a new list of where paths are now.
func (m Moves) Paths(paths []string) (now []string) {
	for _, path := range paths {
		now = append(now, m.Path(path))
	}
	return now
}

// MoveKeys returns a new map of the same values, by where their paths are now.
func MoveKeys[V any](m Moves, byPath map[string]V) map[string]V {
	now := make(map[string]V, len(byPath))
	for path, value := range byPath {
		now[m.Path(path)] = value
	}
	return now
}
