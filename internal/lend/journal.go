package lend

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/lend/exposure"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
)

// A journal is how things stood when the sandbox last had no command, and all that Recover needs. It
// is a gob, because JSON would garble names that are not UTF-8. A gob goes by the names of fields, so
// those here may be added to, but not renamed.
type journal struct {
	Loan loan
	Git  []byte // git/protect's part
	// GitBefore is as loan.Before, for git's control files.
	GitBefore int64
}

// A loan is what a sandbox can write. Its paths are where things are on the host now.
type loan struct {
	State      store.Dir
	Project    string
	Quarantine string
	Roots      []root
	Except     []string // the parts of the roots that a mount keeps the sandbox from writing
	Writable   []string // the roots, and the sandbox's own directories in asb's state
	Path       string   // the host's PATH
	Caches     []string // as the survey was asked
	Skip       []string
	Seen       inventory
	Began      int64                   // in Unix nanoseconds: when all that was there was last taken for the user's
	Copies     map[string]*privateCopy // by the path that each stands in for
	Fetched    []string                // the commits that the host has fetched since the start
	// Before is set if Seen does not list all that the user had. What last changed before that time,
	// in Unix nanoseconds, is then the user's.
	Before int64
}

type root struct {
	Path     string
	Inside   string      // the name that it had when it was lent
	Identity string      // by which it is found again after a crash and a rename
	Wants    survey.Kind // nothing, for a directory that is the sandbox's home or an agent's
}

func newLoan(p plan.Plan, seen *survey.Survey) loan {
	q := seen.Question()
	l := loan{
		State: store.Dir(p.Lent.State), Project: p.Project.Path, Quarantine: p.Git.Quarantine,
		Path: q.Path, Caches: q.Caches, Skip: q.Skip, Copies: map[string]*privateCopy{},
	}
	for _, dir := range filepath.SplitList(q.Path) {
		if !filepath.IsAbs(dir) {
			l.Path += ":" + filepath.Join(p.Dir, dir)
		}
	}
	l.borrow(plan.Change{Lent: p.Lent, Mounts: p.Mounts, Guards: p.Guards}, seen)
	return l
}

func (l *loan) borrow(c plan.Change, seen *survey.Survey) {
	roots := c.Lent.Roots
	for _, path := range roots {
		r := root{Path: path, Inside: path, Identity: exposure.Identity(path)}
		for _, surveyed := range seen.Roots() {
			if surveyed.Path == path {
				r.Wants |= surveyed.Wants & (survey.HostRuns | survey.Repository)
			}
		}
		l.Roots = append(slices.Clone(l.Roots), r)
	}
	l.Except = slices.DeleteFunc(slices.Clone(l.Except), func(dir string) bool { return slices.Contains(roots, dir) })
	for _, m := range c.Mounts {
		if m.Writable && m.Source != "" {
			l.Writable = append(l.Writable, m.Source)
		}
		if through := m.Writable && m.Source == m.Path; !through && fspath.WithinAny(m.Path, l.paths()) {
			l.Except = append(l.Except, m.Path)
		}
	}
	// What the command cannot write is the user's to change, and what it cannot read asb need not keep.
	for _, g := range c.Guards {
		if g.Kind != plan.Pin && hostrun.Loaded(g.Path, true) {
			l.Except = append(l.Except, g.Path)
		}
	}
}

func (l *loan) paths() (paths []string) {
	for _, r := range l.Roots {
		paths = append(paths, r.Path)
	}
	return paths
}

func (l *loan) lentAs(root string) string { return l.Roots[slices.Index(l.paths(), root)].Inside }

// rootAbove returns the deepest root that holds path, or "".
func (l *loan) rootAbove(path string) (found string) {
	for _, r := range l.Roots {
		if len(r.Path) > len(found) && fspath.Within(path, r.Path) {
			found = r.Path
		}
	}
	return found
}

// rootOf returns the root through which the sandbox can write path, or "".
func (l *loan) rootOf(path string) string {
	found := l.rootAbove(path)
	covers := func(dir string) bool { return len(dir) > len(found) && fspath.Within(path, dir) }
	if l.Copies[path] != nil || slices.ContainsFunc(l.Except, covers) {
		return ""
	}
	return found
}

// move follows a rename. What is held from then on waits under the project's new name.
func (l *loan) move(m fspath.Moves) {
	if now := m.Path(l.Project); now != l.Project {
		l.Project, l.Quarantine = now, l.State.Project(now).Quarantine()
	}
	l.Roots = slices.Clone(l.Roots)
	for i := range l.Roots {
		l.Roots[i].Path = m.Path(l.Roots[i].Path)
	}
	l.Except, l.Writable, l.Seen = m.Paths(l.Except), m.Paths(l.Writable), fspath.MoveKeys(m, l.Seen)
	for _, dir := range filepath.SplitList(l.Path) {
		if now := m.Path(dir); now != dir { // the user's shell finds it there next time
			l.Path += ":" + now
		}
	}
	l.Copies = fspath.MoveKeys(m, l.Copies)
	for name, f := range l.Seen {
		f.Path, f.Way = m.Path(f.Path), m.Paths(f.Way)
		l.Seen[name] = f
	}
}

// A journalFile takes the two parts of a journal, which change at different times.
type journalFile struct {
	path string
	mu   sync.Mutex
	journal
}

func journalPath(scratch string) string { return filepath.Join(scratch, store.Journal) }

// Pending reports whether a sandbox's scratch directory has work left for Recover.
func Pending(scratch string) bool { return fspath.Exists(journalPath(scratch)) }

// record does not sync: the journal is for a crash of asb, and start-up cannot wait for the disk.
func (f *journalFile) record(l loan) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Loan = l // with maps of its own, since recordGit writes it again from another goroutine
	f.Loan.Seen, f.Loan.Copies = maps.Clone(l.Seen), map[string]*privateCopy{}
	for path, c := range l.Copies {
		f.Loan.Copies[path] = new(*c)
	}
	return save(f.path, f.journal)
}

// recordGit writes nothing before the first record, so that a journal is whole or absent.
func (f *journalFile) recordGit(part []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.Git = part
	if f.Loan.State == "" {
		return nil
	}
	return save(f.path, f.journal)
}

// readJournal finds nothing if asb died before the journal was whole, and so before any command ran.
func readJournal(path string) (j journal, found bool, err error) {
	j, err = load[journal](path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return j, false, nil
	case err != nil:
		return j, false, fmt.Errorf("%s: %w", path, err)
	}
	return j, true, nil
}

func gitOptions(scratch string, l *lookout, file *journalFile, moved func() fspath.Moves) protect.Options {
	return protect.Options{
		Scratch: scratch, Notify: l.notify, Moved: moved, Record: file.recordGit,
		Repositories: func() []string { return l.survey.Find(survey.Repository) },
	}
}

func load[T inventory | journal](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	}
	return value, err
}

func save[T inventory | journal](path string, value T) error {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return nofollow.WriteFile(path, data.Bytes(), 0o600)
}
