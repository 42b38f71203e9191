package review

import (
	"cmp"
	"errors"
	"os"
	"path"
	"slices"

	"asb/internal/nofollow"
)

// A Keeper puts content into a set's directory.
type Keeper struct{ dir *nofollow.Dir }

// KeepEach calls keep for every change, on several processors.
func (s *Set) KeepEach(keep func(Keeper, *Change) error) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	dir, err := nofollow.OpenTree(s.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	workers := NewWorkers()
	for batch := range slices.Chunk(s.Changes, 64) {
		workers.Go(func() (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = keep(Keeper{dir}, &batch[i])
			}
			return err
		})
	}
	return workers.Wait()
}

// A Side is the directory of a set that holds one version of each path.
type Side string

// The sides.
const (
	Old Side = "old"
	New Side = "new"
)

// Place opens the directory in which one version of rel belongs.
func (k Keeper) Place(side Side, rel Name) (*nofollow.Dir, error) {
	return k.dir.MakeSub(path.Join(string(side), DirOf(string(rel))), 0o700)
}

// Keep stores a file or link of tree, by a hard link if share is set. If it copies, state gets the copy's ID.
func (k Keeper) Keep(tree *nofollow.Dir, side Side, rel Name, state *State, share bool) error {
	to, err := k.Place(side, rel)
	if err != nil {
		return err
	}
	defer to.Close()
	return tree.At(string(rel), func(from *nofollow.Dir, name string) error {
		if share && state.Kind == File && from.Link(name, to) == nil {
			return nil
		}
		return Rewrite(to, name, func(f *os.File) error {
			copied, info, err := ReadStateLike(f, from, name, state.ID)
			state.ID = copied.ID
			return cmp.Or(err, to.SetModified(name, info.Modified))
		})
	})
}

// Rewrite writes a file afresh, and removes it if that fails.
func Rewrite(dir *nofollow.Dir, name string, fill func(*os.File) error) error {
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
