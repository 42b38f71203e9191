package review

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// workers share a walk among the processors.
type workers struct{ errgroup.Group }

func newWorkers() *workers {
	c := &workers{}
	c.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	return c
}

// do runs job in the background if a processor is free, and at once otherwise.
func (c *workers) do(job func() error) error {
	if c.TryGo(job) {
		return nil
	}
	return job()
}

// run starts a walk and waits for all of it.
func (c *workers) run(job func() error) error {
	c.Go(job)
	return c.Wait()
}

// namesIn returns the entries of the directory n. If it is untouched, they are the baseline's.
func namesIn(dir *nofollow.Dir, base, n *node) ([]string, error) {
	if !untouched(base, n) || !n.isDir() {
		return dir.Names()
	}
	names := make([]string, len(base.children))
	for i, c := range base.children {
		names[i] = c.name
	}
	return names, nil
}

// list reads the entries of dir, whose path in a copy is rel, into n. Base may be nil.
func list(dir *nofollow.Dir, rel string, base, n *node) error {
	names, err := namesIn(dir, base, n)
	if err != nil {
		return err
	}
	nodes := make([]node, len(names))
	n.children = make([]*node, 0, len(names))
	for i, name := range names {
		info, err := dir.Lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if nodes[i] = (node{name: name, info: info}); len(rel)+len(name) >= maxPath {
			nodes[i].flags = tooDeep
		}
		n.children = append(n.children, &nodes[i])
	}
	return nil
}

// maxPath leaves room for the directory in which a run's content is kept.
const maxPath = nofollow.MaxPath * 3 / 4

// A treeScan reads the metadata of a tree that a sandbox wrote. It opens the directories and files
// that were closed to their owner, and their nodes keep the mode that they had.
type treeScan struct {
	opener
	inPlace bool // the tree is the host's, of which the baseline leaves out what is ignored
	workers *workers
}

func (t *treeScan) all(base, top *node) error {
	t.workers = newWorkers()
	return t.workers.run(func() error { return t.directory(place{rel: ".", flags: top.flags}, base, top) })
}

func (t *treeScan) directory(at place, base, n *node) error {
	dir, err := t.root.Sub(at.rel)
	if err == nil {
		err = list(dir, at.rel, base, n)
		dir.Close()
	}
	if at.rel != "." && (nofollow.Absent(err) || t.inPlace && errors.Is(err, fs.ErrPermission)) {
		n.flags |= placeholder // it has just gone, or is another user's
		return nil
	}
	if t.inPlace {
		at.rules = base.rulesAt(at.rel, at.rules)
	}
	for i := 0; i < len(n.children) && err == nil; i++ {
		err = t.entry(at, base.child(n.children[i].name), n.children[i])
	}
	return err
}

func (t *treeScan) entry(at place, base, n *node) error {
	if !n.isDir() && untouched(base, n) {
		return nil
	}
	at.rel = join(at.rel, n.name)
	if t.inPlace {
		if base.is(inGit) || gitstore.IsDotGit(n.name) {
			at.flags = inGit
		}
		at.lean = at.lean || at.flags == 0 && at.rules.Match(at.rel, n.isDir()) && (base == nil || base.isDir())
		if base.is(placeholder) || base == nil && (at.lean || at.flags != 0 && isLock(n)) {
			n.flags |= placeholder
		}
	}
	if n.is(tooDeep | placeholder) {
		return nil
	}
	t.open(at.rel, n.info)
	if !n.isDir() {
		return nil
	}
	return t.workers.do(func() error { return t.directory(at, base, n) })
}

// An opener lets the owner read what a command has closed, and can close it again.
type opener struct {
	root   *nofollow.Dir
	mu     sync.Mutex
	opened []openedEntry // a directory comes before what is in it
}

type openedEntry struct {
	rel  string
	mode uint32
}

// readable returns the permissions with which the owner can read an entry.
func readable(info nofollow.Info) uint32 {
	if info.IsDir() {
		return info.Perm() | 0o500
	}
	return info.Perm() | 0o400
}

// open leaves it to whatever reads the entry next to report a failure.
func (o *opener) open(rel string, info nofollow.Info) {
	if readable(info) != info.Perm() && o.chmod(rel, readable(info)) == nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.opened = append(o.opened, openedEntry{rel, info.Mode & 0o7777})
	}
}

func (o *opener) closeAgain() {
	for _, e := range slices.Backward(o.opened) {
		_ = o.chmod(e.rel, e.mode) // it may be gone
	}
	o.opened = nil
}

func (o *opener) chmod(rel string, mode uint32) error {
	return o.root.At(rel, func(parent *nofollow.Dir, name string) error { return parent.Chmod(name, mode) })
}
