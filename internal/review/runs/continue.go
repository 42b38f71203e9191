package runs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/review"
	copies "asb/internal/review/copy"
)

// earlierDir lies beside the run while it is continued. It holds the old versions that the run had
// found, where Freeze looks for them as it does in any other run.
func (r *Run) earlierDir() string { return r.dir() + ".earlier" }

// Continuable returns the run with that name, unless it cannot be continued.
func (p Project) Continuable(name string) (*Run, error) {
	run, err := p.Find(name)
	switch {
	case err != nil:
		return nil, err
	case run.IsSnapshot():
		return nil, fmt.Errorf("%s is a snapshot of work in place, and only a run can be continued", run.RunID)
	case !run.Ended():
		return nil, hint.With(fmt.Errorf("%s is still running", run.RunID), "see: asb list")
	case run.SandboxPath == "" || run.ReadOnly:
		return nil, hint.With(fmt.Errorf("%s was refused or read-only, so there is nothing to continue", run.RunID),
			"name another: asb run --continue=RUN")
	case run.cutShort():
		return nil, hint.With(fmt.Errorf("an apply or undo of %s was cut short", run.RunID),
			"finish it first: asb apply %s, or asb undo %[1]s", run.RunID)
	}
	return run, nil
}

// AcquireFor returns a copy for a run: the one that earlier last had, if there is such a run and that is free.
func (p Project) AcquireFor(earlier *Run) (*Lease, error) {
	if earlier == nil {
		return p.Acquire()
	}
	if lease, err := p.lease(p.dir().Copy(filepath.Base(earlier.copyDir()))); err == nil {
		if lease.settle() == nil {
			return lease, nil
		}
		lease.Close()
	}
	return p.Acquire()
}

// Holds reports whether the copy is as the run left it, and none of the run is applied or merged.
func (l *Lease) Holds(run *Run, source copies.Source) bool {
	applied, err := run.readLedger()
	unapplied := err == nil && len(applied.in) == 0 && run.merged == nil
	return unapplied && string(l.Copy) == run.copyDir() && l.Copy.Holds(run.RunID, source)
}

// Continue records that the run goes on, with next's command. Into a fresh copy it first puts the run's
// unapplied work; what was applied is the project's by now. If it is killed, the run is as it was.
func (l *Lease) Continue(run *Run, next Record, fresh bool) error {
	was := run.Record
	lock, err := run.lockAndReread()
	if err != nil {
		return err
	}
	defer lock.Close()
	if !run.Ended() || !run.LastActive().Equal(was.LastActive()) || len(run.AppliedPaths) != len(was.AppliedPaths) {
		return fmt.Errorf("another asb has just used %s", run.RunID)
	}
	set, err := run.Set()
	if err != nil {
		return err
	}
	applied, err := run.readLedger()
	if err == nil && fresh {
		err = run.replay(l.Copy, set, applied)
	}
	if err != nil {
		return fmt.Errorf("put the work of %s into a new copy: %w", run.RunID, err)
	}
	if err := errors.Join(
		nofollow.RemoveAll(run.earlierDir()),
		os.Mkdir(run.earlierDir(), 0o700),
		os.Symlink(run.RunID, l.holder()),
	); err != nil {
		return err
	}
	run.reopen(next, l.Copy)
	for path := range applied.in {
		applied.enter(path, false)
		delete(applied.parts, path)
	}
	if err := run.saveApplied(set, applied); err != nil {
		return err
	}
	if err := l.Copy.Thaw(set); err != nil {
		return err
	}
	_ = os.Rename(filepath.Join(run.dir(), "old"), filepath.Join(run.earlierDir(), "old")) // there may be none
	return nofollow.RemoveAll(run.replacedDir())
}

// replay leaves git's files as the project has them if the run's commits are in its history.
func (r *Run) replay(into copies.Copy, set *review.Set, applied *ledger) error {
	merged := set.Merged()
	withGit := (!r.Applied || len(set.Commits) > 0) && merged == nil
	return into.Replay(set, func(c review.Change) bool { return !applied.in[c.Path] && !merged[c.Path] }, withGit)
}

func (r *Run) reopen(next Record, c copies.Copy) {
	r.EarlierCommands, r.Command = append(r.EarlierCommands, r.Command), next.Command
	r.NoNetwork, r.Hiding, r.SandboxPath = r.NoNetwork && next.NoNetwork, next.Hiding, review.Name(c.Tree())
	r.ContinuedAt, r.EndedAt, r.UndoneAt, r.ExitCode, r.Result = new(time.Now().UTC()), nil, nil, nil, ""
	r.Branches, r.Protections, r.TimedOut, r.merged = nil, nil, false, nil
}

// Peek returns the changes so far of a run that is still going. Call done when they have been read.
func (r *Run) Peek() (set *review.Set, done func(), err error) {
	hidden, err := r.project.Hidden(r.Hiding)
	if err != nil {
		return nil, nil, err
	}
	dir, err := os.MkdirTemp(r.project.dir().Run(""), r.RunID+".peek")
	if err != nil {
		return nil, nil, err
	}
	done = func() { _ = nofollow.RemoveAll(dir) } // or it goes with the run
	if set, err = r.peek(dir, hidden); err != nil {
		done()
	}
	return set, done, err
}

func (r *Run) peek(dir string, hidden func(string) bool) (*review.Set, error) {
	if !r.IsSnapshot() {
		return copies.Copy(r.copyDir()).Peek(dir, hidden)
	} else if r.Foreign() {
		return nil, r.refuseForeign()
	}
	taken, err := copies.Slot(r.copyDir()).Open(contentsOf(r.project.dir()))
	if err != nil {
		return nil, err
	}
	return taken.Peek(dir, hidden)
}
