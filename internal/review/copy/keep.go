package copies

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/patch"
)

// An archiver puts the content of a set's changes into its directory.
type archiver struct {
	*review.Set
	review.Keeper
	objects func() *gitstore.Store // the project's, or nil
}

func keepEach(s *review.Set, keep func(*archiver, *review.Change) error) error {
	var objects *gitstore.Store
	open := sync.OnceValue(func() *gitstore.Store {
		if dir, err := nofollow.OpenTree(review.CommonDir(string(s.Project))); err == nil {
			defer dir.Close()
			objects = gitstore.OpenStore(dir)
		}
		return objects
	})
	err := s.KeepEach(func(k review.Keeper, c *review.Change) error { return keep(&archiver{s, k, open}, c) })
	if objects != nil {
		objects.Close()
	}
	return err
}

// keepNew stores the version that is in tree. If it may share the file, that needs no room on the
// disk, and marks it as changed, so the next Sync replaces it in the copy and no later run can write to it.
func (a *archiver) keepNew(tree *nofollow.Dir, c *review.Change, share bool) error {
	if !c.New.HasContent() {
		return nil
	}
	var like gitstore.ID
	if review.IsSparse(c.Old.ID) {
		like = c.Old.ID
	}
	err := tree.At(string(c.Path), func(from *nofollow.Dir, name string) error {
		state, _, err := review.ReadStateLike(io.Discard, from, name, like)
		c.New.ID = state.ID
		return err
	})
	if err == nil && c.New != c.Old {
		err = a.Keep(tree, review.New, c.Path, &c.New, share)
	}
	if share {
		return err
	}
	return unlessLost(c, err)
}

// unlessLost returns the error of reading a new version from a tree that is in use, unless the
// change can do without that version.
func unlessLost(c *review.Change, err error) error {
	switch {
	case nofollow.Absent(err):
		c.New = review.State{}
	case errors.Is(err, fs.ErrPermission), errors.Is(err, review.ErrShrank):
		c.New, c.Withheld = review.State{}, "an unreadable file"
	default:
		return err
	}
	return nil
}

var errNotOld = errors.New("not the content that the run began with")

// keepOld finds the content that the run began with, and counts the changed lines.
func (a *archiver) keepOld(c *review.Change) error {
	if c.Old.HasContent() {
		to, err := a.Place(review.Old, c.Path)
		if err != nil {
			return err
		}
		defer to.Close()
		name := path.Base(string(c.Path))
		kept, _, keptErr := review.ReadStateLike(io.Discard, to, name, c.Old.ID)
		if keptErr != nil || kept.ID != c.Old.ID {
			err = review.Rewrite(to, name, func(f *os.File) error { return a.writeOld(f, *c) })
		}
		if c.OldLost = errors.Is(err, errNotOld); err != nil && !c.OldLost {
			return err
		}
	}
	return patch.Count(a.Set, c)
}

// writeOld tries the project, then what other runs kept of it, then the repository.
func (a *archiver) writeOld(f *os.File, c review.Change) error {
	err := copyIfOld(f, string(a.Project), c)
	if !errors.Is(err, errNotOld) {
		return err
	}
	siblings, _ := os.ReadDir(filepath.Dir(a.Dir))
	for _, run := range siblings {
		if err := copyIfOld(f, filepath.Join(filepath.Dir(a.Dir), run.Name(), "old"), c); !errors.Is(err, errNotOld) {
			return err
		}
	}
	if objects := a.objects(); objects != nil {
		if err := objects.CopyBlob(f, c.Old.ID); err == nil || review.DiskFull(err) {
			return err
		}
	}
	return errNotOld
}

// copyIfOld copies the change's path under tree to f, or leaves f empty and returns errNotOld.
func copyIfOld(f *os.File, tree string, c review.Change) error {
	var state review.State
	dir, err := nofollow.OpenTree(tree)
	if err == nil {
		defer dir.Close()
		err = dir.At(string(c.Path), func(parent *nofollow.Dir, name string) (err error) {
			state, _, err = review.ReadStateLike(f, parent, name, c.Old.ID)
			return err
		})
	}
	if found := err == nil && state.ID == c.Old.ID; found || review.DiskFull(err) {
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
