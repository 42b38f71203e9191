package protect

import (
	"bytes"
	"encoding/gob"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// A journal is how things stood when the sandbox last had no command. It is all that Recover needs.
// It is stored as a gob, because JSON would garble paths that are not UTF-8. A gob goes by the names
// of fields, so those here and in the Plan's types may be added to, but not renamed.
type journal struct {
	Began     int64 // in Unix nanoseconds: what was there then is the user's
	Name      string
	Lent      plan.Lent
	Project   string // empty unless the command can write the real one
	Git       plan.Git
	Guarded   map[string]bool   // paths that the command cannot change
	Controls  map[string]entry  // control files, by path
	Stamps    map[string]string // of the files that are named if they change
	Gitlinks  map[string]bool
	Flagged   map[string]bool // files that an index tells git not to look at
	Worktrees []string
	Mounts    []plan.Mount      // the private ones, in which a new worktree would be lost
	Copied    map[string]entry  // the private hooks, as asb wrote them
	Points    map[string]uint64 // the inodes of the directories that they cover
	Shown     map[string]string // the text of each real config, as far as its copy has followed it

	Installing bool // an install has run since the sandbox was last idle
}

func newJournal(p plan.Plan) journal {
	j := journal{
		Name: p.Name, Lent: p.Lent, Git: p.Git, Installing: p.Use.Installs,
		Guarded: map[string]bool{}, Copied: map[string]entry{}, Points: map[string]uint64{}, Shown: map[string]string{},
	}
	j.Git.Repositories, j.Git.Hooks = slices.Clone(p.Git.Repositories), slices.Clone(p.Git.Hooks)
	if p.Project.Source == p.Project.Path && !p.Project.ReadOnly {
		j.Project = p.Project.Path
	}
	for _, guard := range p.Guards {
		j.Guarded[guard.Path] = guard.Kind != plan.Pin
	}
	for _, m := range p.Mounts {
		if m.Private || m.Kind == plan.Tmpfs {
			j.Mounts = append(j.Mounts, m)
		} else if m.Source == m.Path && !m.Writable && j.root(m.Path) != "" {
			j.Guarded[m.Path] = true
		}
	}
	return j
}

// root returns the writable directory that holds path, or "". asb's state lies in none, even under
// a share: the sandboxes that write there do not watch this project.
func (j *journal) root(path string) string {
	i := slices.IndexFunc(j.Lent.Roots, func(root string) bool { return fspath.Within(path, root) })
	if i < 0 || fspath.Within(path, j.Lent.State) {
		return ""
	}
	return j.Lent.Roots[i]
}

// covered reports whether a mount keeps the command from the host's path. The host takes the one
// over a hooks directory away when it replaces that.
func (j *journal) covered(path string) bool {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if inode, private := j.Points[path]; private {
			st, err := nofollow.Lstat(path)
			return err == nil && st.Inode == inode
		}
		if j.Guarded[path] || slices.Contains(j.Lent.Roots, path) {
			return j.Guarded[path]
		}
	}
	return false
}

func (w *Watcher) record() error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(w.journal); err != nil {
		return err
	}
	return w.Record(data.Bytes())
}
