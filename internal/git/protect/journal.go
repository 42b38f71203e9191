package protect

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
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
	Version   int // 0 for the first release's, which knows of fewer control files
	Name      string
	Lent      plan.Lent
	Project   string // empty unless the command can write the real one
	Git       plan.Git
	Record    string            // in version 0, a directory in the quarantine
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

	Written int64 // in version 0, when it was
}

func newJournal(p plan.Plan) journal {
	j := journal{
		Version: 2, Name: p.Name, Lent: p.Lent, Git: p.Git,
		Guarded: map[string]bool{}, Copied: map[string]entry{}, Points: map[string]uint64{}, Shown: map[string]string{},
	}
	j.Git.Repositories = slices.Clone(p.Git.Repositories)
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

func journalPath(scratch string) string { return filepath.Join(scratch, "gitwatch.v2") }

func releasedJournalPath(scratch string) string { return filepath.Join(scratch, "gitguard.v1") }

// write does not sync: the journal is for a crash of asb, and start-up cannot wait for the disk.
func (j *journal) write(path string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(j); err != nil {
		return err
	}
	return nofollow.WriteFile(path, data.Bytes(), 0o600)
}

// read finds nothing if asb died before the journal was whole, and so before any command ran.
func (j *journal) read(path string) (found bool, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(j)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%s: %w", path, err)
	}
	if j.Version == 0 && j.Written == 0 {
		j.Git.Quarantine = filepath.Dir(j.Record)
		if info, err := os.Stat(path); err == nil {
			j.Written = info.ModTime().UnixNano()
		}
	}
	return true, nil
}
