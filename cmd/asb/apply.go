package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/review"
	"asb/internal/review/apply"
	"asb/internal/review/runs"
	"asb/internal/text"
)

type applyOptions struct {
	runs.Request
	yes, patch, dryRun, asJSON bool
}

func applyCommand(con *console) *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:     "apply [RUN] [-- PATH…]",
		Short:   "Bring a run's changes into the project",
		Example: "  asb apply\n  asb apply run_002 --yes -- src README.md",
		GroupID: groupReview,
		RunE: withRun(con, func(s *selection) error {
			o.Paths = s.paths
			if o.OnlyCommits && len(o.Paths) > 0 {
				return errors.New("--commits takes no paths")
			}
			return s.apply(o)
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	f.BoolVar(&o.Ignored, "ignored", false, "apply the files that git ignores too")
	f.BoolVar(&o.OnlyCommits, "commits", false, "bring back only the commits, as a branch, and change no file")
	f.BoolVar(&o.SkipConflicts, "skip-conflicts", false, "apply the paths that do not conflict, and leave the others")
	f.BoolVar(&o.Merge, "merge", false, "merge the run's edits with your own, in text files that both changed")
	f.BoolVarP(&o.patch, "patch", "p", false, "choose hunks on the terminal; the rest stays in the run")
	f.BoolVarP(&o.dryRun, "dry-run", "n", false, "check for conflicts, list the changes and write nothing")
	f.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("commits", "ignored", "patch")
	cmd.MarkFlagsMutuallyExclusive("commits", "merge")
	cmd.MarkFlagsMutuallyExclusive("patch", "yes")
	return cmd
}

func (s *selection) apply(o applyOptions) error {
	if s.run.IsSnapshot() {
		return s.applyAgain(o)
	}
	if err := s.WithholdDenied(s.set); err != nil {
		return err
	}
	report, err := s.run.Preview(s.set, o.Request)
	if err != nil {
		return err
	}
	if describe(report) != "" {
		s.nameRun()
	}
	notes := reviewNotes(s.set, o.Choice)
	if o.OnlyCommits { // the commits hold the same files, so their warnings stand
		notes = slices.DeleteFunc(notes, func(n hint.Notice) bool { return !n.Warning })
	}
	sayNotes(s.con, notes, s.run.RunID)
	if o, report, err = s.narrow(o, report); err != nil {
		return err
	}
	s.listConflicts(report.Skipped, "skipped")
	if !o.dryRun && len(report.Conflicts) == 0 {
		if err := s.consent(o, report); err != nil {
			return err
		}
		if report, err = s.run.Apply(s.set, o.Request); err != nil {
			return err
		}
	}
	if o.asJSON {
		if err := printJSON(s.con, report); err != nil {
			return err
		}
	}
	if len(report.Conflicts) > 0 {
		return s.conflicts(report.Conflicts)
	}
	return s.reportApplied(o, report)
}

// nameRun says which run is about to be applied, unless it is the one that the user last looked at.
func (s *selection) nameRun() {
	about := fmt.Sprintf("about to apply %s (%s)", s.run.RunID, shorten(s.run.Command))
	switch id, same := s.run.LastShown(); {
	case same:
	case id == "":
		s.con.notef("%s, whose diff was not shown", about)
	case id == s.run.RunID:
		s.con.warnf("%s, which has changed since its diff was shown", about)
	default:
		s.con.warnf("%s, but the last diff shown was that of %s", about, id)
	}
}

// narrow asks which hunks are wanted, and offers a merge if that would end every conflict.
func (s *selection) narrow(o applyOptions, report runs.Report) (_ applyOptions, _ runs.Report, err error) {
	if o.patch {
		if !s.con.canAsk() {
			return o, report, hint.With(errors.New("--patch needs a terminal to ask on"),
				"to apply whole files: asb apply %s -- PATH…", s.run.RunID)
		}
		if o.Chosen, err = s.chooseHunks(report.Changes); err != nil {
			return o, report, err
		}
		if report, err = s.run.Preview(s.set, o.Request); err != nil {
			return o, report, err
		}
	}
	if o.yes || o.dryRun || len(report.Conflicts) == 0 || !allMergeable(report.Conflicts) || !s.con.canAsk() {
		return o, report, nil
	}
	for _, c := range report.Conflicts {
		s.con.warnf("%s: %s", review.QuotePath(c.Path), c.Reason)
	}
	o.Merge = s.con.confirm("Your edits and the run's do not overlap. Merge them?")
	report, err = s.run.Preview(s.set, o.Request)
	return o, report, err
}

func allMergeable(conflicts []apply.Conflict) bool {
	return !slices.ContainsFunc(conflicts, func(c apply.Conflict) bool { return c.Merging != review.Mergeable })
}

// describe counts what a report holds, or returns "" if that is nothing.
func describe(report runs.Report) string {
	files := 0
	for _, c := range report.Changes {
		if c.Status() != 0 {
			files++
		}
	}
	var parts []string
	count := func(n int, noun string) {
		if n > 0 {
			parts = append(parts, text.Count(n, noun))
		}
	}
	count(files, "file")
	if files == 0 {
		count(len(report.Changes), "directory change")
	}
	count(report.Commits, "commit")
	count(report.Tags, "tag")
	return strings.Join(parts, " and ")
}

func (s *selection) consent(o applyOptions, report runs.Report) error {
	what := describe(report)
	if o.yes || o.patch || what == "" {
		return nil
	}
	if !s.con.canAsk() {
		return hint.With(fmt.Errorf("there is no terminal on which to ask before applying %s", what),
			"to apply without asking, add --yes")
	}
	listed := slices.DeleteFunc(slices.Clone(report.Changes), func(c review.Change) bool { return c.IgnoredAs != "" })
	if err := writeNameStatus(s.con.err, listed); err != nil {
		return err
	}
	if !s.con.confirm(fmt.Sprintf("Apply %s from %s?", what, s.run.RunID)) {
		return errors.New("nothing was applied")
	}
	return nil
}

func (s *selection) listConflicts(conflicts []apply.Conflict, word string) {
	for _, c := range conflicts[:min(len(conflicts), 5*maxListed)] {
		s.con.warnf("%s: %s: %s", word, review.QuotePath(c.Path), c.Reason)
		switch ours := s.Project.Path + "/" + string(c.Path); {
		case c.New.Kind != review.File:
		case c.EditsText():
			merge := []string{"git", "merge-file", ours, s.set.OldVersion(c.Change), s.set.NewVersion(c.Change)}
			s.con.hintf("to merge the two: %s", text.Command(merge))
		default:
			s.con.hintf("the run's version is %s", text.Quote(s.set.NewVersion(c.Change)))
		}
	}
}

func (s *selection) conflicts(conflicts []apply.Conflict) error {
	s.listConflicts(conflicts, "conflict")
	err := fmt.Errorf("%s, so nothing was written; your versions and the run's are both kept",
		text.Count(len(conflicts), "conflict"))
	if slices.ContainsFunc(conflicts, func(c apply.Conflict) bool { return c.Merging == review.Mergeable }) {
		err = hint.With(err, "to merge the files in which the edits do not overlap: asb apply %s --merge", s.run.RunID)
	}
	err = hint.With(err, "to apply the other paths: asb apply %s --skip-conflicts", s.run.RunID)
	if s.run.Commits > 0 && len(s.run.Branches) == 0 {
		return hint.With(err, "to merge its commits with git: asb apply %s --commits", s.run.RunID)
	}
	return err
}

func (s *selection) reportApplied(o applyOptions, report runs.Report) error {
	switch what := describe(report); {
	case what == "" && s.run.Applied:
		s.con.notef("%s is already applied", s.run.RunID)
	case what == "":
		s.con.notef("nothing to apply")
	case o.dryRun:
		s.con.notef("would apply %s from %s", what, s.run.RunID)
		if !o.asJSON {
			return writeNameStatus(s.con.out, report.Changes)
		}
	default:
		s.con.notef("applied %s from %s", what, s.run.RunID)
	}
	for _, c := range report.Changes {
		if c.Merging == review.Merged {
			s.con.notef("merged with your edits: %s", review.QuotePath(c.Path))
		}
	}
	if o.patch && !o.dryRun && !s.run.Applied {
		s.con.hintf("the rest stays in the run: asb apply %s", s.run.RunID)
	}
	for _, a := range report.Branches {
		switch {
		case a.Withheld != "":
			s.con.warnf("commits are withheld as %s in %s: %s", a.Branch, a.Repository, a.Withheld)
			s.con.hintf("read them first: git log -p ..%s; git takes that name wherever it takes a branch's", a.Branch)
		case a.Tag:
			s.con.notef("a tag arrived as %s in %s", a.Branch, a.Repository)
		default:
			s.con.notef("commits are on the branch %s in %s", a.Branch, a.Repository)
		}
	}
	if !o.Ignored && !o.OnlyCommits && len(s.run.Changes.Ignored) > len(s.run.AppliedIgnored) {
		s.con.hintf("ignored files are applied only by: asb apply %s --ignored", s.run.RunID)
	}
	return nil
}
