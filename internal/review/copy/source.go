// Package copies finds what a command changed: in a private copy of the project, in a layer over it,
// or in the project itself since a snapshot. The package is not named after its folder, which would
// hide the builtin.
package copies

import (
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/review"
	"asb/internal/store"
)

// A Source is what a copy or a snapshot is made of. Its paths are absolute, with links resolved.
type Source struct {
	Project    review.Name   `json:"project"`
	GitDir     review.Name   `json:"gitDir"`     // the project's own; empty without git
	CommonDirs []review.Name `json:"commonDirs"` // those of its repositories, in the project or outside it
	Hidden     []review.Name `json:"hidden"`     // copied as empty placeholders
	Protected  []review.Name `json:"protected"`  // copied, but never applied
	Ignore     string        `json:"ignore"`     // the user's global ignore rules
	MaxIgnored int64         `json:"maxIgnored"` // bytes; a larger ignored directory or file is left out
	Relocated  bool          `json:"relocated"`  // the copy is used at its own path, not shown at the project's

	// The rest is for a snapshot, which Take completes. A limit of 0 is none.
	InPlace  bool   `json:"inPlace,omitempty"`
	MaxSize  int64  `json:"maxSize,omitempty"` // bytes that it keeps from before the command, and again from after it
	MaxFiles int64  `json:"maxFiles,omitempty"`
	Thrifty  bool   `json:"thrifty,omitempty"` // it leaves out what a build has made, if that is much
	Edition  string `json:"edition,omitempty"` // of the Contents that it is in

	// A source that is slow to work out may come with only its limits, a Basis, which names all else that
	// decides it, and Complete. That is not called while the project is as the last snapshot of that Basis found it.
	Basis    string                 `json:"basis,omitempty"`
	Complete func() (Source, error) `json:"-"`
}

func (s *Source) moveTo(project review.Name) {
	for _, paths := range []*[]review.Name{&s.CommonDirs, &s.Hidden, &s.Protected} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = review.Moved(path, s.Project, project)
		}
	}
	s.GitDir, s.Project = review.Moved(s.GitDir, s.Project, project), project
}

// A root is one tree of the host, and the name of its copy.
type root struct{ host, name string }

// roots returns the project, then each git directory outside it.
func (s Source) roots() []root {
	roots := []root{{string(s.Project), review.ProjectRoot}}
	for _, dir := range s.CommonDirs {
		covered := slices.ContainsFunc(s.CommonDirs, func(other review.Name) bool {
			return other != dir && fspath.Within(dir, other)
		})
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
