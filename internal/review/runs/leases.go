package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"asb/internal/nofollow"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/store"
)

// A Lease is the sole use of one copy, or of a snapshot's slot. It ends with the process that holds
// it, which is how a run that was killed is told from one that goes on. From the start of a run until
// its changes are frozen, a link in the copy's directory names the run, and nothing else may touch the copy.
type Lease struct {
	Copy copies.Copy

	project Project
	lock    *os.File
}

func (p Project) lease(dir string) (*Lease, error) {
	lock, err := store.TryLock(dir + ".lock")
	if err != nil {
		return nil, err
	}
	return &Lease{copies.Copy(dir), p, lock}, nil
}

// Close ends the lease.
func (l *Lease) Close() error { return l.lock.Close() }

func (l *Lease) holder() string { return filepath.Join(string(l.Copy), "run") }

// FirstCopy returns where a run would most likely find its copy.
func (p Project) FirstCopy() copies.Copy { return copies.Copy(p.dir().Copy("1")) }

// Acquire returns the first copy that no run needs. It may not exist yet.
func (p Project) Acquire() (*Lease, error) { return p.acquire("") }

// acquire returns the first free one of the copies or slots whose names begin with prefix.
func (p Project) acquire(prefix string) (*Lease, error) {
	for n := 1; ; n++ {
		lease, err := p.lease(p.dir().Copy(prefix + strconv.Itoa(n)))
		switch {
		case errors.Is(err, store.ErrLocked):
		case err != nil:
			return nil, err
		case lease.settle() == nil:
			return lease, nil
		default:
			lease.Close() // it keeps that run's work, and asb runs says what is wrong
		}
	}
}

// Begin records that a run starts on the copy.
func (l *Lease) Begin(record Record) (*Run, error) {
	record.SandboxPath = review.Name(l.Copy.Tree())
	run, err := l.project.create(seriesOf(filepath.Base(string(l.Copy))), record)
	if err != nil {
		return nil, err
	}
	if err := os.Symlink(run.RunID, l.holder()); err != nil {
		return nil, err
	}
	if run.IsSnapshot() {
		return run, run.saveQuickly()
	}
	return run, run.save()
}

// End freezes the run's changes and frees the copy. After an error the copy stays the run's, and
// the next asb that looks at the run tries again.
func (l *Lease) End(run *Run, hidden func(rel string) bool) (*review.Set, error) {
	set, err := l.Copy.Freeze(run.dir(), hidden)
	if err != nil {
		return nil, run.failedToFreeze(err)
	}
	if err := l.release(run, set); err != nil {
		return nil, err
	}
	l.Copy.LeftBy(run.RunID)
	return set, nofollow.RemoveAll(run.earlierDir())
}

func (r *Run) failedToFreeze(err error) error {
	_ = r.save() // for the exit status; the disk may well be full
	return fmt.Errorf("freeze the changes of %s: %w", r.RunID, err)
}

// release records that the changes are frozen, and frees the copy.
func (l *Lease) release(run *Run, set *review.Set) error {
	run.conclude(set)
	if err := run.save(); err != nil {
		return err
	}
	return os.Remove(l.holder())
}

// Discard removes a copy that no run needs.
func (l *Lease) Discard() error {
	_ = os.Remove(filepath.Join(string(l.Copy), "baseline")) // first, so that half a copy is not taken for a whole one
	return nofollow.RemoveAll(string(l.Copy))
}

// settle ends the run that was killed on the copy, if there is one.
func (l *Lease) settle() error {
	id, err := os.Readlink(l.holder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	run, err := l.project.read(id)
	switch {
	case run.unrecorded(err) && seriesOf(id) == Snapshots:
		return errors.Join(os.Remove(l.holder()), nofollow.RemoveAll(run.dir()))
	case run.unrecorded(err) || run.Ended():
		_ = os.Remove(run.dir()) // if it is empty
		return os.Remove(l.holder())
	case err != nil:
		return err
	}
	hidden, err := l.project.Hidden(run.Hiding)
	switch {
	case err != nil:
		return err
	case run.IsSnapshot():
		return l.settleSnapshot(run, hidden)
	case l.project.movedTo != "":
		_ = l.Copy.MoveTo(review.Name(l.project.movedTo)) // End reports a copy that is no use
	}
	_, err = l.End(run, hidden)
	return err
}
