package review

import (
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/store"
)

const setVersion = 1

// A Kind is what is at a path.
type Kind string

// The kinds.
const (
	Nothing   Kind = ""
	File      Kind = "file"
	Link      Kind = "link"
	Directory Kind = "directory"
	other     Kind = "other"
)

// A State is what one path holds. The content of a link is its target.
type State struct {
	Kind Kind        `json:"kind,omitempty"`
	Perm uint32      `json:"perm,omitempty"`
	ID   gitstore.ID `json:"id,omitempty"`
}

func (s State) hasContent() bool { return s.Kind == File || s.Kind == Link }

func stateOf(info nofollow.Info, id [20]byte) State {
	switch {
	case info.IsDir():
		return State{Kind: Directory, Perm: info.Perm()}
	case info.IsFile():
		return State{File, info.Perm(), gitstore.ID(hex.EncodeToString(id[:]))}
	case info.IsLink():
		return State{Kind: Link, ID: gitstore.ID(hex.EncodeToString(id[:]))}
	}
	return State{Kind: other}
}

// readState copies the content of an entry to w, and returns its state.
func readState(w io.Writer, dir *nofollow.Dir, name string) (State, nofollow.Info, error) {
	info, err := dir.Lstat(name)
	var id [20]byte
	switch {
	case err != nil:
	case info.IsLink():
		var target string
		if target, err = dir.Readlink(name); err == nil {
			id, err = copyBlob(w, strings.NewReader(target), int64(len(target)))
		}
	case info.IsFile():
		var f io.ReadCloser
		if f, info, err = dir.OpenFile(name); err == nil {
			id, err = copyBlob(w, f, info.Size)
			f.Close()
		}
	}
	return stateOf(info, id), info, err
}

// A Change is what a run did to one path.
type Change struct {
	Path       Name   `json:"path"`
	Old        State  `json:"old,omitzero"`
	New        State  `json:"new,omitzero"`
	IgnoredAs  Name   `json:"ignoredAs,omitempty"` // the path, or the parent, that an ignore rule matched
	Withheld   string `json:"withheld,omitempty"`  // why it is never applied
	OldLost    bool   `json:"oldLost,omitempty"`   // the project's file changed too, and the first version is gone
	Binary     bool   `json:"binary,omitempty"`
	Insertions int    `json:"insertions,omitempty"`
	Deletions  int    `json:"deletions,omitempty"`
	Runs       string `json:"runs,omitempty"` // what on the host would run it by itself

	Warning string  `json:"warning,omitempty"` // what else is suspect about it; set by Inspect
	Merging Merging `json:"merging,omitempty"` // set by Adapt, as is texts
	texts   *texts
}

// Status returns A, D, M or T as git does, or 0 if no file or link is involved.
func (c Change) Status() byte {
	switch before, after := c.Old.hasContent(), c.New.hasContent(); {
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

// A Leftover is something that a run made and that is no change to a file.
type Leftover struct {
	Path    Name   `json:"path"`
	Reason  string `json:"reason"`
	From    Name   `json:"from,omitempty"` // its place in the copy, if it is moved to the run's directory
	Ignored bool   `json:"ignored,omitempty"`
	InHome  bool   `json:"inHome,omitempty"` // it lies in the run's home, which goes when the run does
}

// A Set is the frozen changes of one run. Beside it lie the directories old and new, with the
// content of each path, objects, with the commits, and kept, with the leftovers.
type Set struct {
	SchemaVersion int        `json:"schemaVersion"`
	Project       Name       `json:"project"`
	SHA256        bool       `json:"sha256,omitempty"` // how the project's repository names objects
	Changes       []Change   `json:"changes"`          // a directory comes before what is in it
	Commits       []Commits  `json:"commits"`
	Leftovers     []Leftover `json:"leftovers"`
	Protected     []Name     `json:"protected,omitempty"` // as in Source
	Links         []Name     `json:"links,omitempty"`     // those of the project through which the host runs something
	Tips          []Tip      `json:"-"`                   // set by Inspect, for each branch of Commits in turn

	inspection
	dir      string
	reversed bool // old and new have changed places, for an undo
}

// Load reads the changes that were frozen in dir.
func Load(dir string) (*Set, error) {
	set, err := store.Read[Set](filepath.Join(dir, "changes.json"), setVersion)
	set.dir = dir
	return &set, err
}

// NewVersion returns where the run's version of a file is kept.
func (s *Set) NewVersion(c Change) string { return s.version(c, !s.reversed) }

// OldVersion returns where the version from before the run is kept, unless it is lost.
func (s *Set) OldVersion(c Change) string { return s.version(c, s.reversed) }

func (s *Set) version(c Change, later bool) string {
	if later {
		return filepath.Join(s.dir, "new", string(c.Path))
	}
	return filepath.Join(s.dir, "old", string(c.Path))
}

// KeptAt returns where leftover i is kept, or "".
func (s *Set) KeptAt(i int) string {
	if s.Leftovers[i].From == "" {
		return ""
	}
	return filepath.Join(s.dir, "kept", fmt.Sprint(i+1))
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

// Pick returns the changes that ch takes, with the directories that they need.
func (s *Set) Pick(ch Choice) []Change { return s.PickFunc(ch.Takes) }

// PickFunc returns the chosen changes, with the directories that they need.
func (s *Set) PickFunc(chosen func(Change) bool) []Change {
	needed := map[string]bool{}
	for _, c := range s.Changes {
		if chosen(c) {
			for p := string(c.Path); !needed[p]; p = dirOf(p) {
				needed[p] = true
			}
		}
	}
	var picked []Change
	for _, c := range s.Changes {
		if chosen(c) || needed[string(c.Path)] && c.New.Kind == Directory {
			picked = append(picked, c)
		}
	}
	return picked
}

// Withhold bars the changes to paths that are hidden, by a rule that may be newer than the run.
func (s *Set) Withhold(hidden func(rel string) bool) {
	s.hidden, s.inspected = append(s.hidden, hidden), false
	for i, c := range s.Changes {
		if c.Withheld == "" && hidden(string(c.Path)) {
			s.Changes[i].Withheld = "a hidden path"
		}
	}
}
