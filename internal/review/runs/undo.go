package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/text"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/review"
	"asb/internal/review/undo"
)

// An Undo is what to revert of a snapshot or an apply or, with Again, to bring back of a snapshot.
type Undo struct {
	review.Choice
	Again, SkipConflicts bool
}

// replacedDir holds what the applies of a run replaced.
func (r *Run) replacedDir() string { return filepath.Join(r.dir(), "replaced") }

// Undoable returns the changes that an undo reverts.
func (r *Run) Undoable() (*review.Set, error) {
	if !r.IsSnapshot() && r.Ended() {
		if set, err := r.project.loadSet(r.replacedDir()); !errors.Is(err, fs.ErrNotExist) {
			return set, err
		}
	}
	return r.Set() // nothing was saved by an apply
}

func (r *Run) refuseForeign() error {
	err := fmt.Errorf("%s is a snapshot of %w", r.RunID, errForeign)
	err = hint.With(err, "if that directory was renamed, run the command in it")
	return hint.With(err, "if this one is a copy of it: asb runs --adopt %s", text.Quote(r.project.Path))
}

// Undo carries a request out on set, which Undoable returned, unless it has conflicts or dryRun is set.
func (r *Run) Undo(set *review.Set, req Undo, dryRun bool) (undo.Restored, error) {
	lock, err := r.lockAndReread()
	if err != nil {
		return undo.Restored{}, err
	}
	defer lock.Close()
	entries, err := r.readLedger()
	if err != nil {
		return undo.Restored{}, err
	}
	how := undo.Restoring{Choice: req.Choice, Again: req.Again, SkipConflicts: req.SkipConflicts}
	prepare, note := r.prepareForApply, r.noteApplyUndone
	if r.IsSnapshot() {
		prepare, note = r.prepareForSnapshot, r.noteSnapshotRestored
	}
	if err := prepare(&how, entries); err != nil {
		return undo.Restored{}, err
	}
	done, err := undo.Restore(set, how)
	if err != nil {
		return undo.Restored{}, err
	}
	defer done.Close()
	idle := done.Idle() && !r.cutShort()
	if dryRun || idle || len(done.Conflicts) > 0 {
		return done.Restored, nil
	}
	if err = r.beginUndo(entries, done.Paths); err == nil {
		err = r.write(done, set.Protected)
	}
	if err == nil {
		r.UndoneAt = new(time.Now().UTC())
		err = note(how, done, entries)
	}
	return done.Restored, hint.With(err, "nothing is lost; to finish, repeat the command")
}

func (r *Run) beginUndo(entries *ledger, paths []review.Name) error {
	if err := entries.intend(paths); err != nil {
		return err
	}
	r.UndoInterrupted, r.Applied, r.UnappliedWork = true, false, true
	return r.save()
}

// write counts as a sandbox's time in the project, or a link or a repository that one had made
// would come back as the user's own, and be trusted.
func (r *Run) write(restoration *undo.Restoration, protected []review.Name) error {
	lease, err := exposure.Lend(r.project.State, restoration.Roots())
	if err != nil {
		return err
	}
	written := restoration.Written()
	vouched := func(path string) bool {
		return written[path] ||
			slices.ContainsFunc(protected, func(p review.Name) bool { return fspath.Within(review.Name(path), p) })
	}
	err = protect.Recheck(r.project.State, restoration.Roots(), vouched, r.project.Notify, restoration.Write)
	return errors.Join(err, lease.Close())
}

func (r *Run) prepareForSnapshot(how *undo.Restoring, reverted *ledger) error {
	if r.Foreign() {
		return r.refuseForeign()
	}
	how.Due = func(path review.Name) bool { return !reverted.surely(path, !how.Again) }
	how.Controls, how.Ended = !r.Snapshot.SharedAtStart, *r.EndedAt
	if how.Again {
		how.Controls, how.Ignored = !r.Snapshot.SharedAtEnd, true
	}
	return nil
}

func (r *Run) noteSnapshotRestored(how undo.Restoring, done *undo.Restoration, reverted *ledger) error {
	for _, path := range done.Paths {
		reverted.enter(path, !how.Again)
	}
	if r.finished(reverted, len(how.Paths) == 0); how.Again {
		r.UndoneAt, r.ApplyStartedAt = nil, r.UndoneAt
	}
	r.Applied = len(reverted.in)+len(reverted.unsure) == 0 && !r.cutShort()
	r.UnappliedWork = !r.Applied || (how.Again && len(done.Left) > 0)
	if err := reverted.save(); err != nil {
		return err
	}
	return r.save()
}

func (r *Run) prepareForApply(how *undo.Restoring, applied *ledger) (err error) {
	when, ever := r.ChangedProject()
	if ever && r.ContinuedAt != nil && when.Before(*r.ContinuedAt) {
		err := fmt.Errorf("%s was continued after it was applied, so that apply can no longer be undone", r.RunID)
		return hint.With(err, "see the others: asb runs --all")
	} else if ever {
		r.ApplyStartedAt = &when // or it would be lost with the last applied path
	}
	if how.Run, err = r.Set(); err != nil {
		return err
	}
	inRun := map[review.Name]bool{}
	for _, c := range how.Run.Changes {
		inRun[c.Path] = true
	}
	if how.Ignored, how.Ended = true, when; len(how.Paths) == 0 {
		how.Branches = r.Branches
	}
	how.Due = func(path review.Name) bool {
		_, inPart := applied.parts[path]
		return !applied.surely(path, false) || inPart || !inRun[path]
	}
	return nil
}

func (r *Run) noteApplyUndone(how undo.Restoring, done *undo.Restoration, applied *ledger) error {
	for _, path := range done.Paths {
		applied.enter(path, false)
		delete(applied.parts, path)
	}
	complete := len(how.Paths)+len(done.Skipped)+len(done.Left) == 0
	if complete { // with the paths that the project had by itself
		clear(applied.in)
		clear(applied.unsure)
		clear(applied.parts)
	}
	if complete || len(done.Refs) > 0 {
		r.Branches = nil
	}
	r.finished(applied, len(how.Paths) == 0)
	return r.saveApplied(how.Run, applied)
}
