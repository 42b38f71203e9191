package review

import (
	"fmt"
	"os"
	"path/filepath"

	"asb/internal/nofollow"
	"asb/internal/store"
)

const setVersion = 1

// A Set is the frozen changes of one run. Beside it lie the directories old and new, with the
// content of each path, objects, with the commits, and kept, with the leftovers.
type Set struct {
	SchemaVersion int        `json:"schemaVersion"`
	Project       Name       `json:"project"`
	SHA256        bool       `json:"sha256,omitempty"` // how the project's repository names objects
	Changes       []Change   `json:"changes"`          // a directory comes before what is in it
	Commits       []Commits  `json:"commits"`
	Leftovers     []Leftover `json:"leftovers"`
	Protected     []Name     `json:"protected,omitempty"` // paths that are never applied
	Links         []Name     `json:"links,omitempty"`     // those of the project through which the host runs something
	Tips          []Tip      `json:"-"`                   // set by Inspect, for each branch of Commits in turn

	Dir      string `json:"-"` // where it is kept
	Reversed bool   `json:"-"` // old and new have changed places, for an undo

	inspection
}

const setFile = "changes.json"

// Load reads the changes that were frozen in dir.
func Load(dir string) (*Set, error) {
	set, err := store.Read[Set](filepath.Join(dir, setFile), setVersion)
	set.Dir = dir
	return &set, err
}

// Save stores the set in its directory, whole or not at all.
func (s *Set) Save() error {
	s.SchemaVersion = setVersion
	return store.WriteCompact(filepath.Join(s.Dir, setFile), s)
}

// Unsave makes Load find no set, and leaves the content.
func (s *Set) Unsave() error { return os.Remove(filepath.Join(s.Dir, setFile)) }

// OpenProject opens the project, unless a link leads to it.
func (s *Set) OpenProject() (*nofollow.Dir, error) { return nofollow.OpenDir(string(s.Project)) }

// InProject returns the full path of a change.
func (s *Set) InProject(c Change) string { return filepath.Join(string(s.Project), string(c.Path)) }

// KeptAt returns where leftover i is kept, or "".
func (s *Set) KeptAt(i int) string {
	if s.Leftovers[i].From == "" {
		return ""
	}
	return filepath.Join(s.Dir, "kept", fmt.Sprint(i+1))
}

// Pick returns the changes that ch takes, with the directories that they need.
func (s *Set) Pick(ch Choice) []Change { return s.PickFunc(ch.Takes) }

// PickFunc returns the chosen changes, with the directories that they need.
func (s *Set) PickFunc(chosen func(Change) bool) []Change {
	needed := map[string]bool{}
	for _, c := range s.Changes {
		if chosen(c) {
			for p := string(c.Path); !needed[p]; p = DirOf(p) {
				needed[p] = true
			}
		}
	}
	var picked []Change
	for _, c := range s.Changes {
		if chosen(c) || (needed[string(c.Path)] && c.New.Kind == Directory) {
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

// MoveTo makes the changes apply to a project that was renamed.
func (s *Set) MoveTo(project Name) {
	for i, c := range s.Commits {
		s.Commits[i].Root = Moved(c.Root, s.Project, project)
	}
	for i, path := range s.Protected {
		s.Protected[i] = Moved(path, s.Project, project)
	}
	s.Project = project
}
