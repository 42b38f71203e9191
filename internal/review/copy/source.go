// Package copies finds what a command changed: in a private copy of the project, in a layer over it,
// or in the project itself since a snapshot. The package is not named after its folder, which would
// hide the builtin.
package copies

import (
	"path/filepath"

	"asb/internal/fspath"
	"asb/internal/review"
	"asb/internal/store"
)

// A Source is what a copy is made of. Its paths are absolute, with links resolved.
type Source struct {
	Project    review.Name   `json:"project"`
	GitDir     review.Name   `json:"gitDir"`     // the project's own; empty without git
	CommonDirs []review.Name `json:"commonDirs"` // those of its repositories, in the project or outside it
	Hidden     []review.Name `json:"hidden"`     // copied as empty placeholders
	Protected  []review.Name `json:"protected"`  // copied, but never applied
	Ignore     string        `json:"ignore"`     // the user's global ignore rules
	MaxIgnored int64         `json:"maxIgnored"` // bytes; a larger ignored directory or file is left out
	Relocated  bool          `json:"relocated"`  // the copy is used at its own path, not shown at the project's

	// InPlace makes the copy a snapshot: it has no ignored files, and the command works on the project.
	InPlace bool  `json:"inPlace,omitempty"`
	MaxSize int64 `json:"maxSize,omitempty"` // bytes of a snapshot, and of each file that it takes away
}

// A root is one tree of the host, and the name of its copy.
type root struct{ host, name string }

// roots returns the project, then each git directory outside it.
func (s Source) roots() []root {
	roots := []root{{string(s.Project), review.ProjectRoot}}
	for _, dir := range s.CommonDirs {
		covered := false
		for _, other := range s.CommonDirs {
			covered = covered || other != dir && fspath.Within(dir, other)
		}
		if !covered && !fspath.Within(dir, s.Project) {
			roots = append(roots, root{string(dir), "git-" + store.Key(string(dir))})
		}
	}
	return roots
}

// A Copy is the directory that holds one private copy and its baseline. The caller locks it.
type Copy string

func (c Copy) path(elem ...string) string { return filepath.Join(string(c), filepath.Join(elem...)) }

// Tree returns the copy of the project.
func (c Copy) Tree() string { return c.path("files", review.ProjectRoot) }

// GitDirs maps each git directory outside the project to its copy.
func (c Copy) GitDirs(s Source) map[string]string {
	copies := map[string]string{}
	for _, r := range s.roots()[1:] {
		copies[r.host] = c.path("files", r.name)
	}
	return copies
}
