package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/review"
	"asb/internal/review/apply"
	"asb/internal/review/undo"
	"asb/internal/store"
)

// An Undo is what to revert of a snapshot or an apply or, with Again, to bring back of a snapshot.
type Undo struct {
	review.Choice
	Again, SkipConflicts bool
}

// replacedDir holds what the applies of a run replaced.
func (r *Run) replacedDir() string { return filepath.Join(r.dir(), "replaced") }

// keepForUndo saves what an apply is about to replace.
func (r *Run) keepForUndo(application *apply.Application) error {
	if !r.Ended() {
		return fmt.Errorf("%s has been continued meanwhile", r.RunID)
	}
	r.UndoneAt, r.UndoInterrupted, r.ApplyStartedAt = nil, false, new(time.Now().UTC())
	return application.KeepReplaced(r.replacedDir())
}

// ChangedProject returns when the snapshot's command or the run's apply last wrote to the project, if ever.
func (r Record) ChangedProject() (when time.Time, ever bool) {
	switch {
	case r.IsSnapshot() && (!r.Ended() || r.Interrupted): // its end is unknown
		return *cmp.Or(r.ApplyStartedAt, &r.StartedAt), !r.Ended() || r.Applied || r.UnappliedWork
	case r.IsSnapshot():
		return *cmp.Or(r.ApplyStartedAt, r.EndedAt), r.Applied || r.UnappliedWork
	}
	return *cmp.Or(r.ApplyStartedAt, r.AppliedAt, &r.StartedAt), r.ApplyStartedAt != nil ||
		len(r.AppliedPaths)+len(r.AppliedIgnored)+len(r.Branches) > 0
}

// LastChange returns the snapshot or the applied run that last wrote to the project.
func (p Project) LastChange() (*Run, error) {
	list, broken := p.List(Runs, Snapshots)
	if len(broken) > 0 { // it may be the latest
		return nil, hint.With(broken[0], "or name what to undo; see: asb runs --all")
	}
	var last *Run
	var latest time.Time
	for _, run := range list {
		when, ever := run.ChangedProject()
		if ever && when.After(latest) {
			last, latest = run, when
		}
	}
	if last == nil {
		return nil, hint.With(
			fmt.Errorf("%s has no snapshot with changes and no applied run, so there is nothing to undo", p.Path),
			"agents get a snapshot by themselves; for another command: asb exec --snapshot -- CMD",
		)
	}
	return last, nil
}

// Undoable returns the changes that an undo reverts.
func (r *Run) Undoable() (*review.Set, error) {
	if !r.IsSnapshot() && r.Ended() {
		if set, err := r.project.loadSet(r.replacedDir()); !errors.Is(err, fs.ErrNotExist) {
			return set, err
		}
	}
	return r.Set() // an older asb applied it, or none did
}

// undone lists the paths of a snapshot that are reverted.
type undone struct {
	SchemaVersion int           `json:"schemaVersion"`
	Paths         []review.Name `json:"paths"`
}

func (r *Run) undonePath() string { return filepath.Join(r.dir(), "undone.json") }

// Undo carries a request out on set, which Undoable returned, unless it has conflicts or dryRun is set.
func (r *Run) Undo(set *review.Set, req Undo, dryRun bool) (undo.Restored, error) {
	lock, err := r.project.lock()
	if err != nil {
		return undo.Restored{}, err
	}
	defer lock.Close()
	now, err := r.project.read(r.RunID) // another undo may have come first
	if err != nil {
		return undo.Restored{}, err
	}
	r.Record = now.Record
	how, prepare := undo.Restoring{
		Choice:        req.Choice,
		Again:         req.Again,
		SkipConflicts: req.SkipConflicts,
	}, r.undoApply
	if r.IsSnapshot() {
		prepare = r.undoSnapshot
	}
	note, err := prepare(&how)
	if err != nil {
		return undo.Restored{}, err
	}
	restoration, err := undo.Restore(set, how)
	if err != nil {
		return undo.Restored{}, err
	}
	defer restoration.Close()
	if dryRun || len(restoration.Conflicts) > 0 || len(restoration.Paths) == 0 && !r.UndoInterrupted {
		return restoration.Restored, nil
	}
	stillUnsure := r.UndoInterrupted && len(req.Paths) > 0
	r.UndoInterrupted, r.UnappliedWork = true, true
	if err = r.save(); err == nil {
		err = r.write(restoration, set.Protected)
	}
	if err == nil {
		r.UndoInterrupted, r.UndoneAt = stillUnsure, new(time.Now().UTC())
		err = note(restoration)
	}
	return restoration.Restored, hint.With(err, "nothing is lost; to finish, repeat the command")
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

// undoSnapshot completes how, and returns what records the result.
func (r *Run) undoSnapshot(how *undo.Restoring) (func(*undo.Restoration) error, error) {
	list, err := store.Read[undone](r.undonePath(), recordVersion)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	reverted, unsure := map[review.Name]bool{}, r.UndoInterrupted
	for _, path := range list.Paths {
		reverted[path] = true
	}
	how.Due = func(path review.Name) bool { return unsure || reverted[path] == how.Again }
	how.Controls = how.Again && !r.Snapshot.SharedAtEnd || !how.Again && !r.Snapshot.SharedAtStart
	how.KeepObjects = r.builtOn(Snapshots) || r.builtOn(Runs)
	return func(done *undo.Restoration) error {
		for _, path := range done.Paths {
			reverted[path] = !how.Again
		}
		maps.DeleteFunc(reverted, func(_ review.Name, is bool) bool { return !is })
		if how.Again {
			r.UndoneAt, r.ApplyStartedAt = nil, r.UndoneAt
		}
		r.Applied, r.UnappliedWork = len(
			reverted,
		) == 0, len(reverted) > 0 || r.UndoInterrupted ||
			how.Again && len(done.Left) > 0
		if err := store.Write(r.undonePath(), undone{recordVersion, slices.Sorted(maps.Keys(reverted))}); err != nil {
			return err
		}
		return r.save()
	}, nil
}

// builtOn reports whether the work of another in the series may need the objects of this snapshot's command.
func (r *Run) builtOn(s Series) bool {
	ids, err := r.project.IDs(s)
	return err != nil || slices.ContainsFunc(ids, func(id string) bool {
		other, err := r.project.read(id)
		if err != nil || !other.Ended() {
			return !other.unrecorded(err)
		}
		return id != r.RunID && other.EndedAt.After(r.StartedAt) &&
			(other.Commits > 0 || other.IsSnapshot() && other.Snapshot.GitFiles > 0)
	})
}

// undoApply is undoSnapshot for a run.
func (r *Run) undoApply(how *undo.Restoring) (func(*undo.Restoration) error, error) {
	when, ever := r.ChangedProject()
	if ever && r.ContinuedAt != nil && when.Before(*r.ContinuedAt) {
		return nil, hint.With(
			fmt.Errorf("%s was continued after it was applied, so that apply can no longer be undone", r.RunID),
			"see the others: asb runs --all",
		)
	} else if ever {
		r.ApplyStartedAt = &when // an older asb did not note it
	}
	list, applied, err := r.readApplied()
	if err != nil {
		return nil, err
	}
	for path := range list.Parts {
		applied[path] = true
	}
	unsure := r.ApplyInterrupted
	if how.Run, err = r.Set(); err != nil {
		return nil, err
	}
	inRun := map[review.Name]bool{}
	for _, c := range how.Run.Changes {
		inRun[c.Path] = true
	}
	if len(how.Paths) == 0 {
		how.Branches = r.Branches
	}
	how.Due = func(path review.Name) bool { return unsure || applied[path] || !inRun[path] }
	return func(done *undo.Restoration) error {
		paths := done.Paths
		if len(how.Paths)+len(done.Skipped)+len(done.Left) == 0 { // with those that the project had by itself
			paths, r.ApplyInterrupted = slices.Collect(maps.Keys(applied)), false
		}
		if len(done.Refs) > 0 || len(how.Paths)+len(done.Skipped)+len(done.Left) == 0 {
			r.Branches = nil
		}
		return r.forget(how.Run, paths)
	}, nil
}
