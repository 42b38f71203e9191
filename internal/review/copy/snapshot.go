package copies

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/text"
)

// A Slot is a directory for the baseline of one snapshot at a time. The caller locks it. The
// baseline stays when the snapshot has ended, so that the next reads only the files that have changed.
type Slot string

// A Snapshot is the state of a project from before a command that works in place.
type Snapshot struct {
	baseline
	contents Contents

	LeftOut    []Omission
	NewLeftOut []Omission // those that the snapshot before it had not left out
}

// A TooLargeError says which limit of a snapshot a project exceeds, even without its large and ignored files.
type TooLargeError struct{ Limit string }

func (e TooLargeError) Error() string { return "the project has more than " + e.Limit + " to keep" }

// Open returns the snapshot that was last taken in the slot.
func (s Slot) Open(c Contents) (*Snapshot, error) {
	base, err := readBaseline(string(s))
	return &Snapshot{baseline: base, contents: c}, err
}

// Take stores the content of each file of source that c lacks, and records the baseline. If the slot
// is new, it starts from what the baseline of one of the others knows.
func (s Slot) Take(c Contents, source Source, others []Slot, progress *Progress) (*Snapshot, error) {
	open, err := c.open(unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer open.close()
	source.InPlace = true
	if source.Edition, err = open.edition(); err != nil {
		return nil, err
	}
	last, stored := s.lastBaseline(source.Edition)
	for i := 0; i < len(others) && last.top == nil; i++ {
		last, _ = others[i].lastBaseline(source.Edition)
	}
	taken := &Snapshot{baseline: last, contents: c}
	if last.top == nil || !source.isThatOf(last) || !taken.Unchanged() {
		if taken.source, err = source.completed(); err != nil {
			return nil, err
		}
		t := &taking{Source: taken.source, contents: open, last: last, progress: progress}
		if taken.top, err = untilGitRests(t.Source, t.once); err != nil {
			return nil, err
		}
	} else if stored != nil {
		taken.LeftOut = omissionsUnder(taken.top)
		return taken, nil
	}
	taken.noteLeftOut(last)
	if data := taken.encode(len(stored)); !bytes.Equal(data, stored) {
		return taken, writeBaseline(string(s), data)
	}
	return taken, nil
}

func (s Source) isThatOf(last baseline) bool {
	if s.Complete != nil {
		return s.Basis == last.source.Basis && s.limit() == last.source.limit()
	}
	return reflect.DeepEqual(s, last.source)
}

func (s Source) completed() (Source, error) {
	if s.Complete == nil {
		return s, nil
	}
	whole, err := s.Complete()
	whole.InPlace, whole.Edition, whole.Basis = s.InPlace, s.Edition, s.Basis
	whole.MaxSize, whole.MaxFiles, whole.Thrifty = s.MaxSize, s.MaxFiles, s.Thrifty
	return whole, err
}

// lastBaseline returns none if the content that it names is not there.
func (s Slot) lastBaseline(edition string) (base baseline, stored []byte) {
	stored, _ = os.ReadFile(baselineIn(string(s)))
	if base, _ = decodeBaseline(stored); base.source.Edition != edition {
		return baseline{}, nil
	}
	return base, stored
}

func (s *Snapshot) noteLeftOut(last baseline) {
	s.LeftOut = omissionsUnder(s.top)
	before := omissionsUnder(cmp.Or(last.top, &node{}))
	for _, o := range s.LeftOut {
		if _, known := slices.BinarySearchFunc(before, o, byOmittedPath); !known {
			s.NewLeftOut = append(s.NewLeftOut, o)
		}
	}
}

// MoveTo makes it the snapshot of a project that was renamed.
func (s *Snapshot) MoveTo(project review.Name) { s.source.moveTo(project) }

var errChanged = errors.New("changed")

// Unchanged reports whether nothing that the snapshot covers has been touched. It lists no directory
// and applies no rule, so it takes one stat for each entry and little else.
func (s *Snapshot) Unchanged() bool {
	return !slices.ContainsFunc(s.source.roots(), func(r root) bool {
		dir, err := nofollow.OpenDir(r.host)
		if err != nil {
			return true
		}
		defer dir.Close()
		top, workers := s.top.child(r.name), review.NewWorkers()
		check := func() error { return checkUnder(dir, ".", top, workers) }
		return !isAsScanned(dir, ".", top) || workers.Run(check) != nil
	})
}

func isAsScanned(dir *nofollow.Dir, name string, n *node) bool {
	info, err := dir.Lstat(name)
	return err == nil && info == n.info && !n.is(racy)
}

func checkUnder(root *nofollow.Dir, rel string, n *node, workers *review.Workers) error {
	dir, err := root.Sub(rel)
	if err != nil {
		return err
	}
	touched := slices.ContainsFunc(n.children, func(c *node) bool {
		covered := !c.is(placeholder) || c.is(omitted)
		return covered && !isAsScanned(dir, c.name, c)
	})
	if dir.Close(); touched {
		return errChanged
	}
	for _, c := range n.children {
		if len(c.children) == 0 {
			continue
		}
		inner := review.Join(rel, c.name)
		if c.isSmall() {
			err = checkUnder(root, inner, c, workers)
		} else {
			err = workers.Do(func() error { return checkUnder(root, inner, c, workers) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A taking makes a new baseline. It reads only the files that differ in their metadata from the last one's.
type taking struct {
	Source
	contents *contents
	last     baseline
	progress *Progress
}

func (t *taking) once() (*node, error) {
	top, scans := &node{}, []*hostScan(nil)
	essential := t.newTally(t.limit())
	for _, r := range t.roots() {
		scan, err := t.newScan(r)
		if err != nil {
			return nil, err
		}
		defer scan.root.Close()
		n, err := scan.readRoot(essential)
		if err != nil {
			return nil, err
		}
		top.children, scans = append(top.children, n), append(scans, scan)
	}
	slices.SortFunc(top.children, byName)
	switch used := essential.size(); {
	case used.exceeds(size{files: t.MaxFiles}):
		return nil, TooLargeError{fmt.Sprint(t.MaxFiles, " files")}
	case essential.full():
		return nil, TooLargeError{text.Size(t.MaxSize)}
	}
	if err := t.fit(scans[0], essential); err != nil {
		return nil, err
	}
	if err := t.checkRoom(top); err != nil {
		return nil, err
	}
	t.progress.restart(top)
	for _, scan := range scans {
		n, last, workers := top.child(scan.name), t.last.top.child(scan.name), review.NewWorkers()
		if err := workers.Run(func() error { return t.store(scan.root, ".", n, last, workers) }); err != nil {
			return nil, err
		}
	}
	return top, nil
}

// vouchesFor reports whether a node of the last baseline has the id of the file as it is now.
func (n *node) vouchesFor(now *node) bool {
	return n != nil && n.info == now.info && !n.is(racy|placeholder)
}

// store gives each file and link under the directory n its id.
func (t *taking) store(root *nofollow.Dir, rel string, n, last *node, workers *review.Workers) error {
	var changed []*node
	for c, was := range pairs(n, last) {
		switch {
		case c == nil || c.is(placeholder):
		case c.isDir():
			err := workers.Do(func() error { return t.store(root, review.Join(rel, c.name), c, was, workers) })
			if err != nil {
				return err
			}
		case was.vouchesFor(c):
			c.id = was.id
		default:
			changed = append(changed, c)
		}
	}
	defer t.progress.Done.Add(int64(len(n.children)))
	if len(changed) == 0 {
		return nil
	}
	dir, gone := root.Sub(rel)
	if gone == nil {
		defer dir.Close()
	}
	for _, c := range changed {
		err := gone
		if err == nil {
			err = t.storeFile(dir, c, last.child(c.name))
		}
		switch {
		case nofollow.Absent(err):
			c.flags |= placeholder
		case errors.Is(err, fs.ErrPermission), errors.Is(err, review.ErrShrank):
			c.omit(Unreadable)
		case err != nil:
			return err
		}
	}
	return nil
}

// storeFile leaves n's metadata as it was scanned, so a file that has changed since is read again at the end.
func (t *taking) storeFile(dir *nofollow.Dir, n, was *node) error {
	state, err := t.contents.add(dir, n.name, "", was != nil)
	n.setID(state.ID)
	return err
}
