package review

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// An archiver puts content into the run's directory.
type archiver struct {
	*Set
	run     *nofollow.Dir
	objects func() *gitstore.Store // the project's, or nil
}

func (s *Set) each(do func(*archiver, *Change) error) error {
	run, err := nofollow.OpenTree(s.dir)
	if err != nil {
		return err
	}
	defer run.Close()
	var objects *gitstore.Store
	a := &archiver{s, run, sync.OnceValue(func() *gitstore.Store {
		if dir, err := nofollow.OpenTree(commonDir(string(s.Project))); err == nil {
			defer dir.Close()
			objects = gitstore.OpenStore(dir)
		}
		return objects
	})}
	workers := newWorkers()
	for batch := range slices.Chunk(s.Changes, 64) {
		workers.Go(func() (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = do(a, &batch[i])
			}
			return err
		})
	}
	if err = workers.Wait(); objects != nil {
		objects.Close()
	}
	return err
}

// keepNew stores the version that is in tree. If it may share the file, that needs no room on the
// disk, and marks it as changed, so the next Sync replaces it in the copy and no later run can write to it.
func (a *archiver) keepNew(tree *nofollow.Dir, c *Change, share bool) error {
	if !c.New.hasContent() {
		return nil
	}
	err := tree.At(string(c.Path), func(from *nofollow.Dir, name string) error {
		state, _, err := readState(io.Discard, from, name)
		c.New.ID = state.ID
		return err
	})
	if err == nil && c.New != c.Old {
		err = a.store(tree, "new", c.Path, &c.New, share)
	}
	switch {
	case share:
	case nofollow.Absent(err): // the tree is in use
		c.New, err = State{}, nil
	case errors.Is(err, fs.ErrPermission):
		c.New, c.Withheld, err = State{}, "an unreadable file", nil
	}
	return err
}

// store puts a file or link of tree into the directory side. If it copies, state gets the copy's ID.
func (a *archiver) store(tree *nofollow.Dir, side string, rel Name, state *State, share bool) error {
	to, err := a.run.MakeSub(path.Join(side, path.Dir(string(rel))), 0o700)
	if err != nil {
		return err
	}
	defer to.Close()
	return tree.At(string(rel), func(from *nofollow.Dir, name string) error {
		if share && state.Kind == File && from.Link(name, to) == nil {
			return nil
		}
		return create(to, name, func(f *os.File) error {
			copied, info, err := readState(f, from, name)
			state.ID = copied.ID
			return cmp.Or(err, to.SetModified(name, info.Modified))
		})
	})
}

// create writes a file afresh, and removes it if that fails.
func create(dir *nofollow.Dir, name string, fill func(*os.File) error) error {
	_ = dir.Unlink(name) // Create reports one that stays
	f, err := dir.Create(name, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err != nil {
		_ = dir.Unlink(name)
	}
	return err
}

// DiskFull reports whether err is for lack of space.
func DiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

var errNotOld = errors.New("not the content that the run began with")

// keepOld finds the content that the run began with, and counts the changed lines.
func (a *archiver) keepOld(c *Change) error {
	if c.Old.hasContent() {
		to, err := a.run.MakeSub(path.Join("old", path.Dir(string(c.Path))), 0o700)
		if err != nil {
			return err
		}
		defer to.Close()
		name := path.Base(string(c.Path))
		if kept, _, keptErr := readState(io.Discard, to, name); keptErr != nil || kept.ID != c.Old.ID {
			err = create(to, name, func(f *os.File) error { return a.writeOld(f, *c) })
		}
		if c.OldLost = errors.Is(err, errNotOld); err != nil && !c.OldLost {
			return err
		}
	}
	return a.countLines(c)
}

// writeOld tries the project, then what other runs kept of it, then the repository.
func (a *archiver) writeOld(f *os.File, c Change) error {
	err := copyIfOld(f, string(a.Project), c)
	if !errors.Is(err, errNotOld) {
		return err
	}
	siblings, _ := os.ReadDir(filepath.Dir(a.dir))
	for _, run := range siblings {
		if err := copyIfOld(f, filepath.Join(filepath.Dir(a.dir), run.Name(), "old"), c); !errors.Is(err, errNotOld) {
			return err
		}
	}
	if objects := a.objects(); objects != nil {
		if err := objects.CopyBlob(f, c.Old.ID); err == nil || DiskFull(err) {
			return err
		}
	}
	return errNotOld
}

// copyIfOld copies the change's path under tree to f, or leaves f empty and returns errNotOld.
func copyIfOld(f *os.File, tree string, c Change) error {
	var state State
	dir, err := nofollow.OpenTree(tree)
	if err == nil {
		defer dir.Close()
		err = dir.At(string(c.Path), func(parent *nofollow.Dir, name string) (err error) {
			state, _, err = readState(f, parent, name)
			return err
		})
	}
	if err == nil && state.ID == c.Old.ID || DiskFull(err) {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := f.Truncate(0); err != nil {
		return err
	}
	return errNotOld
}
