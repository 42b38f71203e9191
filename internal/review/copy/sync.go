package copies

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"asb/internal/git"

	"golang.org/x/sync/errgroup"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// Progress counts the entries of a copy. It may be read while Sync runs.
type Progress struct{ Done, Total atomic.Int64 }

func (p *Progress) restart(top *node) {
	var count int64
	top.walk(func(*node) { count++ })
	p.Done.Store(0)
	p.Total.Store(count)
}

// Sync makes the copy equal to its source, whatever an earlier run did to it, and records the
// baseline. Only what differs in its metadata, on either side, is copied again.
func (c Copy) Sync(source Source, progress *Progress) (leftOut []Omission, err error) {
	_, err = untilGitRests(source, func() (top *node, err error) {
		leftOut, top, err = c.syncOnce(source, progress)
		return top, err
	})
	return leftOut, err
}

// untilGitRests repeats a pass over source that git has overtaken. Git moves objects and refs into
// packs, so such a pass may have found them in neither place.
func untilGitRests(source Source, pass func() (*node, error)) (*node, error) {
	const passes = 8
	for range passes {
		if top, err := pass(); err != nil || !source.gitMoved(top) {
			return top, err
		}
	}
	return nil, errors.New("git keeps changing the repository; try again when it has finished")
}

// gitMoved reports whether a repository's objects or refs are no longer as they were scanned. Git
// replaces each of their files by a rename, so the directories tell.
func (s Source) gitMoved(top *node) bool {
	var moved func(path string, n *node, matters bool) bool
	moved = func(path string, n *node, matters bool) bool {
		if matters {
			now, err := nofollow.Lstat(path)
			if err != nil || now != n.info {
				return true
			}
		}
		return slices.ContainsFunc(n.children, func(c *node) bool {
			inner := c.is(inGit) && slices.Contains([]string{"refs", "packed-refs", "reftable", "objects"}, c.name)
			return (c.isDir() || inner) && moved(path+"/"+c.name, c, matters || inner)
		})
	}
	return slices.ContainsFunc(s.roots(), func(r root) bool { return moved(r.host, top.child(r.name), false) })
}

func (c Copy) syncOnce(source Source, progress *Progress) ([]Omission, *node, error) {
	if err := os.MkdirAll(c.path("files"), 0o700); err != nil {
		return nil, nil, err
	}
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, nil, err
	}
	defer files.Close()

	var old baseline
	var stored []byte
	var have *node
	var scans errgroup.Group
	scans.Go(func() (err error) {
		old, stored, have, err = c.inspect(files) // without a baseline, no file is kept
		return err
	})
	want, leftOut, err := source.scanForCopy()
	if err := errors.Join(err, scans.Wait()); err != nil {
		return nil, nil, err
	}
	progress.restart(want)

	s := &syncer{files: files, leftOut: leftOut, progress: progress}
	if err := s.syncRoots(source, want, old.top, have); err != nil {
		return nil, nil, err
	}
	if err := c.repoint(source, want.child(review.ProjectRoot)); err != nil {
		return nil, nil, err
	}
	slices.SortFunc(s.leftOut, byOmittedPath)
	if data := (baseline{source, want}).encode(len(stored)); !bytes.Equal(data, stored) {
		return s.leftOut, want, c.writeBaseline(data)
	}
	return s.leftOut, want, nil
}

// scanForCopy returns what a run's copy is to hold, and what it is not.
func (s Source) scanForCopy() (*node, []Omission, error) {
	top := &node{}
	for _, r := range s.roots() {
		n, err := s.scanRootForCopy(r)
		if err != nil {
			return nil, nil, err
		}
		top.children = append(top.children, n)
	}
	slices.SortFunc(top.children, byName)
	leftOut := omissionsUnder(top)
	top.walk(func(n *node) {
		if n.is(omitted) {
			n.info.Mode = 0
		}
	})
	return top, leftOut, nil
}

func (s Source) scanRootForCopy(r root) (*node, error) {
	scan, err := s.newScan(r)
	if err != nil {
		return nil, err
	}
	defer scan.root.Close()
	n, err := scan.readRoot(&tally{})
	for i := 0; i < len(scan.ignored) && err == nil; i++ {
		found := &tally{limit: size{bytes: s.MaxIgnored}}
		if err = scan.readIgnored(scan.ignored[i], found); err == nil && found.full() {
			err = scan.leaveOut(scan.ignored[i], TooLarge)
		}
	}
	return n, err
}

// repoint makes the .git file of a relocated copy name the copy of its git directory.
func (c Copy) repoint(source Source, tree *node) error {
	pointer := tree.child(".git")
	for host, copied := range c.GitDirs(source) {
		if source.Relocated && pointer != nil && pointer.info.IsFile() && fspath.Within(source.GitDir, host) {
			gitDir := copied + string(source.GitDir[len(host):])
			return nofollow.WriteFile(c.Tree()+"/.git", []byte(git.DotGitFile(gitDir)), 0o644)
		}
	}
	return nil
}

// writeBaseline stores the baseline, then waits for the file system's clock to tick. A change in
// the same tick as the last copy would otherwise leave the change time as it is.
func (c Copy) writeBaseline(data []byte) error {
	if err := writeBaseline(string(c), data); err != nil {
		return err
	}
	_, err := nofollow.Tick(string(c), 3*time.Second)
	if errors.Is(err, nofollow.ErrNoTick) {
		return errors.New("the file system of asb's state keeps no change times, so a run's changes could not be found")
	}
	return err
}

// A syncer brings the copy up to date. For each path it has what the source has now (want), what
// the last baseline says (base) and what the copy has now (have). Want becomes the new baseline.
type syncer struct {
	files    *nofollow.Dir
	source   *nofollow.Dir // of the root in hand
	rootName string
	workers  *review.Workers
	noClones atomic.Bool
	failed   atomic.Bool
	progress *Progress

	mu      sync.Mutex
	leftOut []Omission
}

func (s *syncer) syncRoots(source Source, want, base, have *node) (err error) {
	if err := removeStale(s.files, want, base, have); err != nil {
		return err
	}
	for _, r := range source.roots() {
		if s.source, err = nofollow.OpenTree(r.host); err != nil {
			return err
		}
		s.rootName, s.workers = r.name, review.NewWorkers()
		w, b, h := want.child(r.name), base.child(r.name), have.child(r.name)
		if h == nil {
			err = s.files.Mkdir(r.name, 0o700)
		}
		if err == nil {
			err = s.workers.Run(func() error { return s.syncDir(".", w, b, h) })
		}
		if s.source.Close(); err != nil {
			return err
		}
	}
	return nil
}

// current reports whether the copy already has a file or link as it is wanted.
func current(want, base, have *node) bool {
	return untouched(base, have) && base.info == want.info && base.flags&^racy == want.flags&^racy && !base.is(racy)
}

// removeStale removes from dir, and from have, whatever cannot be kept.
func removeStale(dir *nofollow.Dir, want, base, have *node) (err error) {
	var kept []*node
	for w, h := range pairs(want, have) {
		switch {
		case h == nil:
		case w.isDir() && h.isDir(), w.ordinary() && current(w, base.child(w.name), h):
			kept = append(kept, h)
		default:
			err = errors.Join(err, dir.RemoveAll(h.name))
		}
	}
	if have != nil {
		have.children = kept
	}
	return err
}

func (s *syncer) syncDir(rel string, want, base, have *node) error {
	if s.failed.Load() {
		return nil // the first error is on its way
	}
	want.children = slices.DeleteFunc(want.children, func(c *node) bool { return !c.ordinary() })
	if upToDate(want, base, have) {
		want.copied = base.copied
	} else if err := s.refresh(rel, want, base, have); err != nil {
		s.failed.Store(true)
		return err
	}
	s.progress.Done.Add(int64(len(want.children)))
	for _, c := range want.children {
		if !c.isDir() {
			continue
		}
		inner, b, h := review.Join(rel, c.name), base.child(c.name), have.child(c.name)
		if err := s.workers.Do(func() error { return s.syncDir(inner, c, b, h) }); err != nil {
			return err
		}
	}
	return nil
}

// upToDate reports whether a directory and the entries directly in it need no work, and if so
// gives want what the baseline knows of them.
func upToDate(want, base, have *node) bool {
	if !untouched(base, have) || base.info != want.info || len(want.children) != len(have.children) ||
		len(want.children) != len(base.children) {
		return false
	}
	for i, w := range want.children {
		b, h := base.children[i], have.children[i]
		stays := (w.isDir() && h.isDir()) || current(w, b, h)
		if w.name != b.name || w.name != h.name || !stays {
			return false
		}
		w.copied, w.id = b.copied, b.id
	}
	return true
}
