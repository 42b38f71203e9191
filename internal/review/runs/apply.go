package runs

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// A Request is what to apply.
type Request struct {
	review.Choice
	OnlyCommits   bool
	SkipConflicts bool
	Merge         bool
	Chosen        map[review.Name][]byte // if not nil, the only paths to apply; see apply.Blend
}

// A Report is what an apply did, or would do.
type Report struct {
	Changes   []review.Change  `json:"changes"` // that the project did not have yet
	Commits   int              `json:"commits"`
	Tags      int              `json:"tags"`
	Branches  []review.Arrival `json:"branches"`
	Conflicts []apply.Conflict `json:"conflicts"`
	Skipped   []apply.Conflict `json:"skipped"`
}

// Inspect judges the run's changes and branches, by what it hid and by the project as it is now.
func (r *Run) Inspect(set *review.Set) (err error) {
	var hidden func(string) bool
	if len(set.Commits) > 0 {
		hidden, err = r.project.Hidden(r.Hiding)
	}
	if err == nil {
		set.Inspect(hidden)
	}
	return err
}

// version names the run as it is now, which changes when it is continued.
func (r *Run) version() string {
	return fmt.Sprint(r.RunID, " ", r.StartedAt.UnixNano(), " ", r.DurationMs)
}

// MarkShown notes that the user has been shown the run's diff. If that fails, apply names the run.
func (r *Run) MarkShown() {
	_ = nofollow.WriteFile(r.project.dir().LastShown(), []byte(r.version()), 0o600)
}

// LastShown returns the run whose diff was shown last, or "", and whether that was this one as it is now.
func (r *Run) LastShown() (id string, same bool) {
	version, _ := os.ReadFile(r.project.dir().LastShown())
	id, _, _ = strings.Cut(string(version), " ")
	return id, string(version) == r.version()
}

// Preview checks a request against the project, and writes nothing.
func (r *Run) Preview(set *review.Set, req Request) (Report, error) {
	applied, err := r.readLedger()
	if err != nil {
		return Report{}, err
	}
	application, report, err := r.check(set, req, applied)
	if err == nil {
		application.Close()
	}
	return report, err
}

// whole reports whether the request is for all the paths.
func (req Request) whole() bool { return len(req.Paths) == 0 && req.Chosen == nil }

// check adds to the ledger's parts what merged files will hold.
func (r *Run) check(set *review.Set, req Request, applied *ledger) (*apply.Application, Report, error) {
	var report Report
	if r.ReadOnly {
		return nil, report, hint.With(fmt.Errorf("%s was read-only, and cannot be applied", r.RunID),
			"run the command again without --read-only")
	}
	if err := r.Inspect(set); err != nil {
		return nil, report, err
	}
	if req.whole() && (len(r.Branches) == 0 || r.cutShort()) {
		if err := apply.CheckCommits(set); err != nil {
			return nil, report, hint.With(err, "apply the files without the commits: asb apply %s -- .", r.RunID)
		}
		report.Commits, report.Tags = r.Commits, set.Tags()
	}
	// What was applied is the user's now: their later edits to it are no conflict.
	changes := set.PickFunc(func(c review.Change) bool {
		_, chosen := req.Chosen[c.Path]
		return !req.OnlyCommits && !r.has(c.Path, applied) && req.Takes(c) && (chosen || req.Chosen == nil)
	})
	changes, err := apply.Adapt(set, changes, apply.Blend{Merge: req.Merge, Chosen: req.Chosen, Parts: applied.parts})
	if err != nil {
		return nil, report, err
	}
	application, err := apply.Check(set, changes)
	if err != nil {
		return nil, report, err
	}
	if req.SkipConflicts {
		report.Skipped = application.SkipConflicts()
	}
	report.Changes, report.Conflicts = application.Pending(), application.Conflicts
	empty(&report.Changes)
	empty(&report.Branches)
	empty(&report.Conflicts)
	empty(&report.Skipped)
	return application, report, nil
}

// has reports whether the project is known to have got the run's version of a path.
func (r *Run) has(path review.Name, applied *ledger) bool {
	return applied.surely(path, true) || r.merged[path]
}

// Apply brings a request into the project, unless the report has conflicts.
func (r *Run) Apply(set *review.Set, req Request) (Report, error) {
	lock, err := r.lockAndReread()
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	applied, err := r.readLedger()
	if err != nil {
		return Report{}, err
	}
	application, report, err := r.check(set, req, applied)
	if err != nil {
		return report, err
	}
	defer application.Close()
	idle := application.Empty() && report.Commits+report.Tags == 0 && !r.cutShort()
	if idle || len(report.Conflicts) > 0 {
		return report, nil
	}
	if err := r.beginApply(application, applied); err != nil {
		return report, err
	}
	written, err := application.Write()
	if err == nil && report.Commits+report.Tags > 0 {
		if report.Branches, err = apply.ImportCommits(set, "asb/"+r.RunID); err == nil {
			r.Branches = report.Branches
		}
	}
	applied.enterWritten(written, req)
	if err == nil {
		r.finished(applied, req.whole() && !req.OnlyCommits)
	}
	err = cmp.Or(err, r.saveApplied(set, applied))
	return report, hint.With(err, "nothing is lost; to finish, repeat the command")
}

// beginApply saves what an apply is about to replace, for an undo, and that it is under way. It also
// stores what merged files will hold, so that an apply that is cut short merges none twice.
func (r *Run) beginApply(application *apply.Application, applied *ledger) error {
	if !r.Ended() {
		return fmt.Errorf("%s has been continued meanwhile", r.RunID)
	}
	if err := application.KeepReplaced(r.replacedDir()); err != nil {
		return err
	}
	var paths []review.Name
	for _, st := range application.Steps {
		paths = append(paths, st.Path)
	}
	if err := applied.intend(paths); err != nil {
		return err
	}
	r.UndoneAt, r.ApplyStartedAt = nil, new(time.Now().UTC())
	r.ApplyInterrupted, r.UndoInterrupted, r.UnappliedWork = true, false, true
	return r.save()
}

// enterWritten counts a text as applied unless only some of its hunks were chosen.
func (l *ledger) enterWritten(written []review.Name, req Request) {
	for _, path := range written {
		part, blended := l.parts[path]
		whole := !blended || req.Chosen[path] == nil
		if l.enter(path, whole); whole {
			delete(l.parts, path)
		} else {
			l.parts[path] = apply.Part{Taken: part.Next}
		}
	}
}

// saveApplied stores what is applied, and all that follows from it in the record.
func (r *Run) saveApplied(set *review.Set, applied *ledger) error {
	changes := slices.DeleteFunc(slices.Clone(set.Changes), func(c review.Change) bool { return !applied.in[c.Path] })
	summary := review.Summarize(changes)
	r.AppliedPaths, r.AppliedIgnored = slices.Concat(summary.Created, summary.Modified, summary.Deleted), nil
	slices.Sort(r.AppliedPaths)
	for _, ignored := range summary.Ignored {
		r.AppliedIgnored = append(r.AppliedIgnored, ignored.Path)
	}
	r.AppliedAt, r.merged = nil, nil // a merge can be taken back, so it is never stored
	if r.assess(set, applied); r.Applied {
		r.AppliedAt = new(time.Now().UTC())
	}
	if err := applied.save(); err != nil {
		return err
	}
	return r.save()
}

// assess sets whether the run is applied, and whether it holds anything that exists nowhere else.
func (r *Run) assess(set *review.Set, applied *ledger) {
	due := func(c review.Change) bool { return !r.has(c.Path, applied) }
	imported := len(set.Commits) == 0 || len(r.Branches) > 0
	r.Applied = !r.cutShort() && imported && !slices.ContainsFunc(set.Pick(review.Choice{}), due)
	r.UnappliedWork = !r.Applied || holdsBack(set) ||
		slices.ContainsFunc(set.Output(), func(path review.Name) bool { return !r.has(path, applied) })
}

// reconsider updates what an applied run's record says, without storing that: its branch may have
// been merged since, and it may hold ignored files that the record does not count as work.
func (r *Run) reconsider() error {
	mayBeMerged := len(r.Branches) > 0 && !r.Applied
	mayHoldOutput := r.Applied && !r.UnappliedWork && slices.ContainsFunc(r.Changes.Ignored, r.mayBeOutput)
	if r.IsSnapshot() || !r.Ended() || (!mayBeMerged && !mayHoldOutput) {
		return nil
	}
	set, err := r.Set()
	if err != nil {
		return err
	}
	applied, err := r.readLedger()
	if err != nil {
		return err
	}
	if mayBeMerged {
		r.merged = set.Merged()
	}
	r.assess(set, applied)
	return nil
}

// mayBeOutput spares reconsider the reading of every change in a dependency tree.
func (r *Run) mayBeOutput(group review.IgnoredPath) bool {
	isCache := review.IsCache(path.Base(string(group.Path)), func(string) bool { return false })
	return !isCache && !slices.Contains(r.AppliedIgnored, group.Path)
}
