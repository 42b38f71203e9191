package copies

import (
	"errors"
	"io/fs"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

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
	review.Opener
	inPlace bool // the tree is the host's, of which the baseline leaves out what is ignored
	workers *review.Workers
}

func (t *treeScan) all(base, top *node) error {
	t.workers = review.NewWorkers()
	return t.workers.Run(func() error { return t.directory(place{rel: ".", flags: top.flags}, base, top) })
}

func (t *treeScan) directory(at place, base, n *node) error {
	dir, err := t.Root.Sub(at.rel)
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
	at.rel = review.Join(at.rel, n.name)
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
	t.Open(at.rel, n.info)
	if !n.isDir() {
		return nil
	}
	return t.workers.Do(func() error { return t.directory(at, base, n) })
}
