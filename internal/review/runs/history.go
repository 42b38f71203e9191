package runs

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"asb/internal/hint"
	"asb/internal/text"
)

// ChangedProject returns when the snapshot's command or the run's apply last wrote to the project, if ever.
func (r Record) ChangedProject() (when time.Time, ever bool) {
	switch {
	case r.IsSnapshot() && (!r.Ended() || r.Interrupted): // its end is unknown
		return *cmp.Or(r.ApplyStartedAt, &r.StartedAt), !r.Ended() || r.Applied || r.UnappliedWork
	case r.IsSnapshot():
		return *cmp.Or(r.ApplyStartedAt, r.EndedAt), r.Applied || r.UnappliedWork
	}
	return *cmp.Or(r.ApplyStartedAt, r.AppliedAt, &r.StartedAt), r.ApplyStartedAt != nil || r.PartlyApplied()
}

// PartlyApplied reports whether the project has anything of the run.
func (r Record) PartlyApplied() bool {
	return len(r.AppliedPaths)+len(r.AppliedIgnored)+len(r.Branches) > 0
}

// isRoutine reports whether it is a snapshot of which the user has been told nothing, and has not applied it again.
func (r Record) isRoutine() bool {
	return r.IsSnapshot() && r.Snapshot.Routine && r.ApplyStartedAt == nil
}

// LastChange returns what an undo takes if it is given no name: the snapshot or the applied run that
// last wrote to the project, routine snapshots apart. Those of them that came later are passed over.
func (p Project) LastChange() (last *Run, passed []string, err error) {
	list, broken := p.List(Runs, Snapshots)
	if len(broken) > 0 { // it may be the latest
		return nil, nil, hint.With(broken[0], "or name what to undo; see: asb runs --all")
	}
	list = slices.DeleteFunc(list, func(r *Run) bool {
		_, ever := r.ChangedProject()
		return !ever || r.Foreign()
	})
	slices.SortStableFunc(list, func(a, b *Run) int {
		first, _ := a.ChangedProject()
		second, _ := b.ChangedProject()
		return first.Compare(second)
	})
	for _, run := range slices.Backward(list) {
		if !run.isRoutine() {
			return run, passed, nil
		}
		if run.Applied {
			passed = append(passed, run.RunID)
		}
	}
	if len(passed) > 0 {
		err := fmt.Errorf("only ordinary commands have changed %s, and you may have edited it beside them: %s",
			p.Path, text.Some(passed))
		return nil, passed, hint.With(err, "see one: asb diff %s; revert it: asb undo %[1]s", passed[0])
	}
	err = fmt.Errorf("%s has no snapshot with changes and no applied run, so there is nothing to undo", p.Path)
	return nil, nil, hint.With(err, "agents and commands in a project get a snapshot by themselves; "+
		"for any other: asb exec --snapshot -- CMD")
}

// Current returns what is shown if no name is given: the latest run while it is unapplied, and
// otherwise the LastChange. The other of the two is nil if there is none.
func (p Project) Current() (shown, other *Run, err error) {
	run, err := p.Find(Latest)
	last, _, _ := p.LastChange() // with none, the run is all that there is to show
	switch {
	case last == nil || (run != nil && err != nil):
		return run, nil, err
	case run == nil || run.RunID == last.RunID:
		return last, nil, nil
	}
	changed, _ := last.ChangedProject()
	if !run.Applied && (run.UnappliedWork || !run.Ended() || run.LastActive().After(changed)) {
		return run, last, nil
	}
	return last, run, nil
}
