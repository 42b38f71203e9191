package review

import (
	"errors"
	"io/fs"
	"runtime"

	"golang.org/x/sync/errgroup"

	"asb/internal/nofollow"
)

// A crew shares a walk among the processors.
type crew struct{ errgroup.Group }

func newCrew() *crew {
	c := &crew{}
	c.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	return c
}

// do runs job in the background if a processor is free, and at once otherwise.
func (c *crew) do(job func() error) error {
	if c.TryGo(job) {
		return nil
	}
	return job()
}

// run starts a walk and waits for all of it.
func (c *crew) run(job func() error) error {
	c.Go(job)
	return c.Wait()
}

// list reads the entries of dir, whose path in a copy is rel, into n.
func list(dir *nofollow.Dir, rel string, n *node) error {
	names, err := dir.Names()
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

// scanCopy reads the metadata of all that is in files. Directories that the run closed are opened
// again, and their nodes keep the mode that they had.
func scanCopy(files *nofollow.Dir) (*node, error) {
	top, team := &node{}, newCrew()
	var scan func(rel string, n *node) error
	scan = func(rel string, n *node) error {
		if err := listCopy(files, rel, n); err != nil {
			return err
		}
		for _, c := range n.children {
			if c.isDir() && !c.is(tooDeep) {
				if err := team.do(func() error { return scan(join(rel, c.name), c) }); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return top, team.run(func() error { return scan(".", top) })
}

func listCopy(files *nofollow.Dir, rel string, n *node) error {
	dir, err := files.Sub(rel)
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := list(dir, rel, n); err != nil {
		return err
	}
	for _, c := range n.children {
		if c.isDir() && c.info.Perm()&0o500 != 0o500 {
			err = errors.Join(err, dir.Chmod(c.name, c.info.Perm()|0o500))
		}
	}
	return err
}
