package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/review/undo"
	"asb/internal/text"
)

type undoOptions struct {
	runs.Undo
	yes, dryRun, asJSON bool
}

func undoCommand(con *console) *cobra.Command {
	var o undoOptions
	cmd := &cobra.Command{
		Use:     "undo [ID] [-- PATH…]",
		Short:   "Revert what a command did in place, or an apply",
		Example: "  asb undo\n  asb undo snap_002 -- src\n  asb apply snap_002    # brings back what the undo took",
		GroupID: groupReview,
		RunE: withRun(con, func(s *selection) error {
			o.Paths = s.paths
			return s.undo(o)
		}),
	}
	f := cmd.Flags()
	f.BoolVarP(&o.yes, "yes", "y", false, "do not ask")
	f.BoolVar(&o.Ignored, "ignored", false, "also revert the files that git ignores and that were changed")
	f.BoolVar(&o.SkipConflicts, "skip-conflicts", false, "revert the paths that do not conflict, and leave the others")
	f.BoolVarP(&o.dryRun, "dry-run", "n", false, "check for conflicts, list what would be reverted and write nothing")
	f.BoolVar(&o.asJSON, "json", false, "print the result as JSON")
	return cmd
}

// applyAgain is apply for a snapshot: it brings back what an undo took away.
func (s *selection) applyAgain(o applyOptions) error {
	if o.Merge || o.patch || o.OnlyCommits {
		return hint.With(errors.New("--merge, --patch and --commits are for runs"),
			"a snapshot takes paths, and .git for its commits: asb apply %s -- PATH…", s.run.RunID)
	}
	again := runs.Undo{Choice: o.Choice, Again: true, SkipConflicts: o.SkipConflicts}
	return s.undo(undoOptions{again, o.yes, o.dryRun, o.asJSON})
}

// verbs returns the command's name, and its past tense.
func (o undoOptions) verbs() (do, done string) {
	if o.Again {
		return "apply", "applied"
	}
	return "undo", "undone"
}

func (s *selection) undo(o undoOptions) error {
	set, err := s.run.Undoable()
	if err == nil {
		err = s.WithholdDenied(set)
	}
	if err != nil {
		return err
	}
	if o.Again {
		set.Inspect(nil)
	}
	report, err := s.run.Undo(set, o.Undo, true)
	if err != nil {
		return err
	}
	s.sayLeft(report)
	if !o.dryRun && len(report.Conflicts) == 0 {
		if err := s.consentToUndo(o, report); err != nil {
			return err
		}
		if report, err = s.run.Undo(set, o.Undo, false); err != nil {
			return err
		}
	}
	if o.asJSON {
		if err := printJSON(s.con, report); err != nil {
			return err
		}
	}
	return s.reportUndone(o, report)
}

// sayLeft names what is not written, and what the host would run of that which is.
func (s *selection) sayLeft(report undo.Restored) {
	var notes []hint.Notice
	warn := func(line string, kept review.Name) {
		if kept != "" {
			line += "; the other version is " + text.Quote(string(kept))
		}
		notes = append(notes, hint.Notice{Text: line, Warning: true})
	}
	for _, c := range report.Changes {
		if c.Runs != "" {
			warn(fmt.Sprintf("%s is run on the host by %s", review.QuotePath(c.Path), c.Runs), "")
		}
	}
	for _, c := range report.Conflicts {
		warn(fmt.Sprintf("conflict: %s: %s", review.QuotePath(c.Path), c.Reason), c.From)
	}
	for _, c := range report.Skipped {
		warn(fmt.Sprintf("skipped: %s: %s", review.QuotePath(c.Path), c.Reason), c.From)
	}
	for _, left := range report.Left {
		warn(fmt.Sprintf("%s is left as it is: %s", review.QuotePath(left.Path), left.Reason), left.From)
	}
	sayNotes(s.con, notes, s.run.RunID)
	if len(report.Ignored) > 0 {
		s.con.notice(hint.Notice{
			Text: "ignored files that the command changed stay as they are: " + review.Some(report.Ignored),
			Hint: fmt.Sprintf("to revert them too: asb undo %s --ignored", s.run.RunID),
		})
	}
	sayUncovered(s.con, s.run)
}

// countRestored returns "" for nothing.
func countRestored(report undo.Restored) string {
	parts := []string{describe(runs.Report{Changes: report.Changes})}
	if len(report.Refs) > 0 {
		parts = append(parts, text.Count(len(report.Refs), "git ref"))
	}
	if report.GitFiles > 0 {
		parts = append(parts, text.Count(report.GitFiles, "file")+" of git's")
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

func writeRestored(w io.Writer, report undo.Restored) error {
	for _, ref := range report.Refs {
		fmt.Fprintf(w, "ref\t%s: %.12s -> %.12s\n", review.QuotePath(ref.Repository+"/"+ref.Name),
			cmp.Or(ref.Old, "none"), cmp.Or(ref.New, "none"))
	}
	return writeNameStatus(w, report.Changes)
}

func (s *selection) consentToUndo(o undoOptions, report undo.Restored) error {
	what := countRestored(report)
	do, done := o.verbs()
	if what != "" && s.run.IsSnapshot() && !o.Again {
		s.con.notef("%s covers %s to %s; asb cannot tell your own edits in that time from the command's", s.run.RunID,
			s.run.StartedAt.Local().Format(time.DateTime), s.run.EndedAt.Local().Format(time.DateTime))
	}
	if o.yes || what == "" {
		return nil
	}
	if !s.con.canAsk() {
		return hint.With(fmt.Errorf("there is no terminal on which to ask before changing %s", what),
			"to %s without asking, add --yes", do)
	}
	if err := writeRestored(s.con.err, report); err != nil {
		return err
	}
	verb := strings.ToUpper(do[:1]) + do[1:]
	if !s.con.confirm(fmt.Sprintf("%s %s (%s), which changes %s?", verb, s.run.RunID, shorten(s.run.Command), what)) {
		return errors.New("nothing was " + done)
	}
	return nil
}

func (s *selection) reportUndone(o undoOptions, report undo.Restored) error {
	id, what := s.run.RunID, countRestored(report)
	do, done := o.verbs()
	_, changed := s.run.ChangedProject()
	switch {
	case len(report.Conflicts) > 0:
		return hint.With(fmt.Errorf("%s, so nothing was written", text.Count(len(report.Conflicts), "conflict")),
			"to %s the rest: asb %[1]s %s --skip-conflicts", do, id)
	case !changed:
		s.con.notef("%s has changed nothing in the project, so there is nothing to %s", id, do)
	case what == "" && len(report.Skipped)+len(o.Paths)+len(report.Ignored) > 0:
		s.con.notef("nothing to %s", do)
	case what == "":
		s.con.notice(hint.Notice{Text: id + " is already " + done, Hint: "see the others: asb runs --all"})
	case o.dryRun:
		s.con.notef("would %s %s: %s", do, id, what)
		if !o.asJSON {
			return writeRestored(s.con.out, report)
		}
	case o.Again:
		s.con.notef("applied %s again: %s", id, what)
	default:
		s.con.notice(hint.Notice{
			Text: fmt.Sprintf("undid %s: %s", id, what),
			Hint: "what it took away is kept; to bring that back: asb apply " + id,
		})
	}
	return nil
}
