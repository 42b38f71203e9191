package review

import (
	"cmp"
	"slices"

	gitstore "asb/internal/git/store"

	"asb/internal/fspath"
)

// A Change is what a run did to one path.
type Change struct {
	Path       Name   `json:"path"`
	Old        State  `json:"old,omitzero"`
	New        State  `json:"new,omitzero"`
	IgnoredAs  Name   `json:"ignoredAs,omitempty"` // the path, or the parent, that an ignore rule matched
	Database   Name   `json:"database,omitempty"`  // the directory that it is in, if all there is one database
	Withheld   string `json:"withheld,omitempty"`  // why it is never applied
	OldLost    bool   `json:"oldLost,omitempty"`   // the project's file changed too, and the first version is gone
	Binary     bool   `json:"binary,omitempty"`
	Insertions int    `json:"insertions,omitempty"`
	Deletions  int    `json:"deletions,omitempty"`
	Runs       string `json:"runs,omitempty"` // what on the host would run it by itself

	Warning string      `json:"warning,omitempty"` // what else is suspect about it; set by Inspect
	Commit  gitstore.ID `json:"commit,omitempty"`  // in a Tip: the earlier commit that has this version
	Merging Merging     `json:"merging,omitempty"` // set by Adapt, as is Texts
	Texts   *Texts      `json:"-"`
}

// Status returns A, D, M or T as git does, or 0 if no file or link is involved.
func (c Change) Status() byte {
	switch before, after := c.Old.HasContent(), c.New.HasContent(); {
	case before && after && c.Old.Kind != c.New.Kind:
		return 'T'
	case before && after:
		return 'M'
	case before:
		return 'D'
	case after:
		return 'A'
	}
	return 0
}

// InPatch reports whether a patch can express the change. It has no empty directories, and of
// modes only the owner's permission to execute.
func (c Change) InPatch() bool { return c.Old.ID != c.New.ID || c.Old.GitMode() != c.New.GitMode() }

// EditsText reports whether the change may be one of lines, which can be chosen and merged.
func (c Change) EditsText() bool {
	return c.Old.Kind == File && c.New.Kind == File && !c.OldLost && !c.Binary && c.IgnoredAs == ""
}

// ByPath orders changes so that a directory comes before what is in it.
func ByPath(a, b Change) int { return cmp.Compare(a.Path, b.Path) }

// A Merging says how a change to a text stands to the user's own edits of it.
type Merging string

// A change that meets no edit has none of these.
const (
	Mergeable Merging = "possible"
	Overlaps  Merging = "overlap"
	Merged    Merging = "merged"
)

// A Leftover is something that a run made and that is no change to a file.
type Leftover struct {
	Path    Name   `json:"path"`
	Reason  string `json:"reason"`
	From    Name   `json:"from,omitempty"` // its place in the copy, if it is moved to the run's directory
	Ignored bool   `json:"ignored,omitempty"`
	Gone    bool   `json:"gone,omitempty"`   // a snapshot had left it out, and the command removed it
	InHome  bool   `json:"inHome,omitempty"` // it lies in the run's home, which goes when the run does
}

// A Choice picks changes.
type Choice struct {
	Paths   []string // clean and relative to the project; none means all
	Ignored bool
}

// Covers reports whether the change lies at or under a chosen path.
func (ch Choice) Covers(c Change) bool {
	return len(ch.Paths) == 0 || slices.ContainsFunc(ch.Paths, func(p string) bool { return fspath.Within(c.Path, p) })
}

// Takes reports whether the change is chosen and may be applied.
func (ch Choice) Takes(c Change) bool {
	return c.Withheld == "" && (c.IgnoredAs == "" || ch.Ignored) && ch.Covers(c)
}
