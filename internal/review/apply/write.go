package apply

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/review"
)

// Write makes the changes, and returns the paths that the project now has as the run left them.
// Each file is replaced whole, so if it fails or is killed, Check and Write again finish the work.
func (a *Application) Write() (applied []review.Name, err error) {
	if len(a.Conflicts) > 0 {
		return nil, errors.New("there are conflicts")
	}
	if a.staging, _ = nofollow.OpenTree(a.set.Dir); a.staging != nil {
		defer a.staging.Close()
	}
	for st, do := range a.actions {
		finished, err := do(st)
		if err != nil {
			return applied, fmt.Errorf("apply %s: %w", st.Path, err)
		}
		if finished {
			applied = append(applied, st.Path)
		}
	}
	return applied, nil
}

// An action does one phase of a step, and reports whether the step is then finished.
type action func(Step) (finished bool, err error)

// actions yields all the work, in order. What is in a directory is removed and closed before it.
func (a *Application) actions(yield func(Step, action) bool) {
	backwards := slices.Clone(a.Steps)
	slices.Reverse(backwards)
	for _, phase := range []struct {
		steps []Step
		do    action
	}{{a.Steps, a.verify}, {a.Steps, a.open}, {backwards, a.remove}, {a.Steps, a.create}, {backwards, a.close}} {
		for _, st := range phase.steps {
			if !yield(st, phase.do) {
				return
			}
		}
		a.cursor.Close()
	}
}

// verify makes sure, before anything is written, that the content is what was reviewed.
func (a *Application) verify(st Step) (bool, error) {
	if st.Done() || !st.New.HasContent() {
		return false, nil
	}
	return false, a.copyNew(io.Discard, st.Change)
}

func (a *Application) copyNew(w io.Writer, c review.Change) error {
	if c.Texts != nil && c.Texts.Adapted {
		_, err := io.WriteString(w, c.Texts.Result)
		return err
	}
	f, err := os.Open(a.set.NewVersion(c))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	id, err := review.CopyContent(w, f, info.Size(), c.New.ID)
	if err == nil && id != c.New.ID {
		return review.ErrAltered(f.Name())
	}
	return err
}

// open makes a read-only directory writable until close.
func (a *Application) open(st Step) (bool, error) {
	if st.Found.Kind != review.Directory || st.Found.Perm&0o700 == 0o700 {
		return false, nil
	}
	return false, a.chmod(st, st.Found.Perm|0o700)
}

func (a *Application) close(st Step) (bool, error) {
	if st.New.Kind != review.Directory {
		return false, nil
	}
	return true, a.chmod(st, st.New.Perm)
}

// chmod keeps a directory's set-group-id bit, which it may have inherited.
func (a *Application) chmod(st Step, perm uint32) error {
	return a.cursor.At(string(st.Path), func(parent *nofollow.Dir, name string) error {
		info, err := parent.Lstat(name)
		if err != nil || !info.IsDir() || info.Perm() == perm {
			return err
		}
		return parent.Chmod(name, info.Mode&0o7000|perm)
	})
}

// remove deletes what the run deleted, and what cannot be replaced in one step.
func (a *Application) remove(st Step) (bool, error) {
	deleted := st.New.Kind == review.Nothing
	replaceable := !deleted && (st.Found.Kind == review.Directory) == (st.New.Kind == review.Directory)
	if st.Found.Kind == review.Nothing || replaceable {
		return deleted, nil
	}
	return deleted, a.cursor.At(string(st.Path), func(parent *nofollow.Dir, name string) error {
		if st.Found.Kind != review.Directory {
			if err := st.unchanged(parent, name); err != nil {
				return err
			}
			return parent.Unlink(name)
		}
		if err := parent.Rmdir(name); !deleted || !errors.Is(err, unix.ENOTEMPTY) {
			return err
		}
		return a.chmod(st, st.closedAs(st.Old)) // it stays, for the user's new files or ignored ones
	})
}

// closedAs returns the mode of a directory that was found, as it was before any Write that was cut
// short had opened it.
func (st Step) closedAs(earlier review.State) uint32 {
	if earlier.Kind == review.Directory && st.Found.Perm == earlier.Perm|0o700 {
		return earlier.Perm
	}
	return st.Found.Perm
}

// unchanged fails if the file was edited after it was checked.
func (st Step) unchanged(parent *nofollow.Dir, name string) error {
	now, err := parent.Lstat(name)
	// Replacing another name of the same file moves its change time.
	if now.Changed = st.info.Changed; err == nil && now != st.info {
		return errors.New("it changed in the project while apply was at work")
	}
	return err
}

func (a *Application) create(st Step) (bool, error) {
	if st.New.Kind == review.Nothing || st.Done() {
		return st.New.HasContent(), nil
	}
	return st.New.HasContent(), a.cursor.MakeAt(string(st.Path), func(parent *nofollow.Dir, name string) error {
		parent.Staging = a.staging
		return a.put(st, parent, name)
	})
}

func (a *Application) put(st Step, parent *nofollow.Dir, name string) error {
	replace := st.Found.HasContent()
	switch st.New.Kind {
	case review.Directory:
		if err := parent.Mkdir(name, st.New.Perm|0o700); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	case review.Link:
		var target strings.Builder
		if err := st.prepare(parent, name, a.copyNew(&target, st.Change)); err != nil {
			return err
		}
		return parent.PutLink(name, replace, target.String())
	}
	return parent.Put(name, replace, func(f *os.File) error {
		err := errors.Join(a.copyNew(f, st.Change), f.Chmod(fs.FileMode(st.New.Perm)))
		if err == nil && replace && st.IgnoredAs == "" {
			err = f.Sync() // a power cut must not leave an empty file in place of the user's
		}
		return st.prepare(parent, name, err)
	})
}

// prepare is the last look before a path is written, unless err has already ended the attempt.
func (st Step) prepare(parent *nofollow.Dir, name string, err error) error {
	if err != nil || !st.Found.HasContent() {
		return err
	}
	return st.unchanged(parent, name)
}
