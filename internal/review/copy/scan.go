package copies

import (
	"errors"
	"io/fs"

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
	screen  *screen // set if the tree is the host's
	workers *review.Workers
}

// all returns the tree, under a name. Base, which may be nil, is what it was.
func (t *treeScan) all(base *node, name string) (top *node, err error) {
	top = &node{name: name}
	if base.is(inGit) {
		top.flags = inGit
	}
	if top.info, err = t.Root.Lstat("."); err != nil {
		return nil, err
	}
	t.workers = review.NewWorkers()
	return top, t.workers.Run(func() error { return t.directory(".", screened{inGit: top.is(inGit)}, base, top) })
}

func (t *treeScan) directory(rel string, in screened, base, n *node) error {
	dir, err := t.Root.Sub(rel)
	if err == nil {
		err = list(dir, rel, base, n)
		dir.Close()
	}
	anotherUsers := t.screen != nil && errors.Is(err, fs.ErrPermission)
	if rel != "." && (nofollow.Absent(err) || anotherUsers) {
		n.flags |= placeholder
		return nil
	}
	if t.screen != nil {
		in.enter(rel, base, n)
	}
	for i := 0; i < len(n.children) && err == nil; i++ {
		err = t.entry(rel, in, base.child(n.children[i].name), n.children[i])
	}
	return err
}

func (t *treeScan) entry(dir string, in screened, base, n *node) error {
	if !n.isDir() && untouched(base, n) {
		return nil
	}
	rel := review.Join(dir, n.name)
	if t.screen != nil {
		in = t.screen.judge(in, rel, base, n)
	}
	if n.is(tooDeep | placeholder) {
		return nil
	}
	if t.Open(rel, n.info); !n.isDir() {
		return nil
	}
	return t.workers.Do(func() error { return t.directory(rel, in, base, n) })
}
