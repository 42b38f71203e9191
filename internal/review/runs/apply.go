package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
	"asb/internal/store"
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

	parts apply.Parts
}

// applied lists every path that was applied. The record leaves out directories and ignored files.
type applied struct {
	SchemaVersion int           `json:"schemaVersion"`
	Paths         []review.Name `json:"paths"`
	Parts         apply.Parts   `json:"parts,omitempty"` // of texts that are merged, or applied in part
}

func (r *Run) appliedPath() string { return filepath.Join(r.dir(), "applied.json") }

func (r *Run) readApplied() (applied, map[review.Name]bool, error) {
	list, err := store.Read[applied](r.appliedPath(), recordVersion)
	list.SchemaVersion = recordVersion
	done := map[review.Name]bool{}
	for _, path := range list.Paths {
		done[path] = true
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return list, done, err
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
	application, report, err := r.check(set, req)
	if err == nil {
		application.Close()
	}
	return report, err
}

func (r *Run) check(set *review.Set, req Request) (*apply.Application, Report, error) {
	var report Report
	if r.ReadOnly {
		return nil, report, hint.With(
			fmt.Errorf("%s was read-only, and cannot be applied", r.RunID),
			"run the command again without --read-only",
		)
	}
	list, done, err := r.readApplied()
	if err == nil {
		err = r.Inspect(set)
	}
	if err != nil {
		return nil, report, err
	}
	if len(req.Paths) == 0 && req.Chosen == nil && len(r.Branches) == 0 {
		if err := apply.CheckCommits(set); err != nil {
			return nil, report, hint.With(err, "apply the files without the commits: asb apply %s -- .", r.RunID)
		}
		report.Commits, report.Tags = r.Commits, set.Tags()
	}
	// What was applied is the user's now: their later edits to it are no conflict.
	changes := set.PickFunc(func(c review.Change) bool {
		_, chosen := req.Chosen[c.Path]
		return !req.OnlyCommits && !done[c.Path] && req.Takes(c) && (chosen || req.Chosen == nil)
	})
	report.parts = apply.Parts{}
	maps.Copy(report.parts, list.Parts)
	if changes, err = apply.Adapt(set,
		changes,
		apply.Blend{Merge: req.Merge, Chosen: req.Chosen, Parts: report.parts},
	); err != nil {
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

// Apply brings a request into the project, unless the report has conflicts.
func (r *Run) Apply(set *review.Set, req Request) (Report, error) {
	lock, err := r.project.lock()
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	now, err := r.project.read(r.RunID) // another apply may have come first
	if err != nil {
		return Report{}, err
	}
	r.Record = now.Record
	application, report, err := r.check(set, req)
	if err != nil {
		return report, err
	}
	defer application.Close()
	if len(report.Conflicts) > 0 || application.Empty() && report.Commits+report.Tags == 0 && !r.ApplyInterrupted {
		return report, nil
	}
	if err := r.keepForUndo(application); err != nil {
		return report, err
	}
	r.ApplyInterrupted = true
	if err := r.save(); err != nil {
		return report, err
	}
	if err := r.intend(report.parts); err != nil {
		return report, err
	}
	written, err := application.Write()
	if err == nil && report.Commits+report.Tags > 0 {
		if report.Branches, err = apply.ImportCommits(set, "asb/"+r.RunID); err == nil {
			r.Branches = report.Branches
		}
	}
	r.ApplyInterrupted = err != nil
	if noteErr := r.note(set, written, req); err == nil {
		err = noteErr
	}
	return report, hint.With(err, "nothing is lost; to finish, repeat the command")
}

// intend stores what merged files will hold, so that an apply that is cut short merges none twice.
func (r *Run) intend(parts apply.Parts) error {
	list, _, err := r.readApplied()
	if err != nil || len(parts) == 0 {
		return err
	}
	list.Parts = parts
	return store.WriteCompact(r.appliedPath(), list)
}

// note records the paths that are now applied.
func (r *Run) note(set *review.Set, written []review.Name, req Request) error {
	list, done, err := r.readApplied()
	if err != nil {
		return err
	}
	for _, path := range written {
		part, ok := list.Parts[path]
		done[path] = !ok || req.Chosen[path] == nil
		if done[path] {
			delete(list.Parts, path)
		} else {
			list.Parts[path] = apply.Part{Taken: part.Next}
		}
	}
	return r.saveApplied(set, list, done)
}

// forget records that paths are no longer applied. The caller holds the project's lock.
func (r *Run) forget(set *review.Set, paths []review.Name) error {
	list, done, err := r.readApplied()
	if err != nil {
		return err
	}
	for _, path := range paths {
		delete(done, path)
		delete(list.Parts, path)
	}
	return r.saveApplied(set, list, done)
}

// saveApplied stores what is applied, and all that follows from it in the record.
func (r *Run) saveApplied(set *review.Set, list applied, done map[review.Name]bool) error {
	list.Paths = nil
	var changes []review.Change
	for _, c := range set.Changes {
		if done[c.Path] {
			list.Paths, changes = append(list.Paths, c.Path), append(changes, c)
		}
	}
	summary := review.Summarize(changes)
	r.AppliedPaths, r.AppliedIgnored = slices.Concat(summary.Created, summary.Modified, summary.Deleted), nil
	slices.Sort(r.AppliedPaths)
	for _, ignored := range summary.Ignored {
		r.AppliedIgnored = append(r.AppliedIgnored, ignored.Path)
	}
	r.Applied = !r.ApplyInterrupted && (len(set.Commits) == 0 || len(r.Branches) > 0) &&
		!slices.ContainsFunc(set.Pick(review.Choice{}), func(c review.Change) bool { return !done[c.Path] })
	r.AppliedAt = nil
	if r.Applied {
		r.AppliedAt = new(time.Now().UTC())
	}
	r.UnappliedWork = !r.Applied || holdsBack(set)
	if err := store.WriteCompact(r.appliedPath(), list); err != nil {
		return err
	}
	return r.save()
}
