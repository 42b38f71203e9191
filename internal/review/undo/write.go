package undo

import (
	"slices"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// Write makes the changes. Objects arrive first, so that no ref lacks its commit meanwhile, and those
// of a repository that goes leave last. If it fails or is killed, Restore and Write again finish the work.
func (r *Restoration) Write() error {
	for _, root := range r.roots {
		if err := root.write(); err != nil {
			return err
		}
	}
	return nil
}

func (r *root) write() error {
	indexes := slices.DeleteFunc(slices.Clone(r.changes), func(c review.Change) bool {
		return !r.files[c.Path].IsIndex() || c.New.Kind != review.File
	})
	isObject := func(c review.Change) bool { return r.files[c.Path].Role == git.ObjectFile }
	arrives := func(c review.Change) bool { return isObject(c) && c.New.Kind != review.Nothing }
	if err := r.writeEarly(arrives); err != nil {
		return err
	}
	for _, pass := range r.objects {
		if _, err := writeWhatFits(pass.set, pass.changes); err != nil {
			return err
		}
	}
	if err := r.writeEarly(func(c review.Change) bool { return !isObject(c) }); err != nil {
		return err
	}
	rest, err := apply.Check(r.set, r.changes)
	if err != nil {
		return err
	}
	defer rest.Close()
	if _, err := rest.Write(); err != nil {
		return err
	}
	r.Forget()
	for _, index := range indexes {
		if err := r.restoreTime(index); err != nil {
			return err
		}
	}
	return nil
}

func writeWhatFits(set *review.Set, changes []review.Change) ([]review.Name, error) {
	a, err := apply.Check(set, changes)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	a.SkipConflicts()
	return a.Write()
}

// writeEarly leaves to the last pass what it cannot do yet, and the closing of directories.
func (r *root) writeEarly(inPass func(review.Change) bool) error {
	changes := slices.DeleteFunc(slices.Clone(r.changes), func(c review.Change) bool {
		staysOpen := c.New.Kind == review.Directory && c.Old.Kind == review.Directory && c.Old.Perm&0o700 == 0o700
		return !inPass(c) || staysOpen
	})
	for i := range changes {
		if changes[i].New.Kind == review.Directory {
			changes[i].New.Perm |= 0o700
		}
	}
	written, err := writeWhatFits(r.set, changes)
	slices.Sort(written)
	r.drop(func(c review.Change) bool {
		_, done := slices.BinarySearch(written, c.Path)
		mayRemain := c.Old.Kind == review.Directory && c.New.Kind == review.Nothing
		return done && c.New.Kind != review.Directory && !mayRemain
	})
	return err
}

// restoreTime gives an index its time back. Git reads a file that is no older than the index, and
// trusts the size and times of any other, so a newer index can hide an edit from git status.
func (r *root) restoreTime(index review.Change) error {
	kept, err := nofollow.Lstat(r.set.NewVersion(index))
	if err != nil {
		return err
	}
	return r.Root.At(string(index.Path), func(parent *nofollow.Dir, name string) error {
		return parent.SetModified(name, kept.Modified)
	})
}
