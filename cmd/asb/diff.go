package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/patch"
	"asb/internal/text"
)

type diffOptions struct{ stat, nameStatus, ignored, asJSON bool }

func diffCommand(con *console) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:     "diff [RUN] [-- PATH…]",
		Short:   "Show the changes of a run or a snapshot as a patch",
		Example: "  asb diff --stat\n  asb diff run_002 -- src\n  asb diff | git apply",
		GroupID: groupReview,
		RunE: withRun(con, func(s *selection) error {
			return s.diff(o)
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&o.stat, "stat", false, "count the changed lines of each file")
	f.BoolVar(&o.nameStatus, "name-status", false, "list each file after A, M, D or T")
	f.BoolVar(&o.ignored, "ignored", false, "show the files that git ignores too")
	f.BoolVar(&o.asJSON, "json", false, "list the changes as JSON")
	cmd.MarkFlagsMutuallyExclusive("stat", "name-status", "json")
	return cmd
}

func (s *selection) diff(o diffOptions) error {
	choice := review.Choice{Paths: s.paths, Ignored: o.ignored}
	if o.ignored && !o.nameStatus && len(s.set.Changes) > 0 {
		if err := copies.PrepareIgnored(s.set, choice); err != nil {
			return err
		}
	}
	if err := s.run.Inspect(s.set); err != nil {
		return err
	}
	if !s.run.IsSnapshot() {
		s.run.MarkShown()
	}
	changes := s.set.Pick(choice)
	notes := slices.Concat(reviewNotes(s.set, choice), s.beyondPatch(changes), uncoveredNotes(s.run))
	switch out := s.con.out; {
	case o.asJSON:
		return printDiff(s.con, changes, notes, s.set.Tips)
	case o.nameStatus:
		sayNotes(s.con, notes, s.run.RunID)
		return writeNameStatus(out, changes)
	case o.stat:
		return paged(out, func(w io.Writer) error { writeNotes(w, out, notes); return writeStat(w, out, changes) })
	case out.terminal:
		return paged(out, func(w io.Writer) error {
			writeNotes(w, out, notes)
			s.writeTips(w, out, choice)
			return patch.Write(&patchPainter{to: w, style: out}, s.set, changes, false)
		})
	}
	// git apply skips the notes, and nothing may alter the bytes of the patch.
	writeNotes(s.con.out, stream{}, notes)
	s.writeTips(s.con.out, stream{}, choice)
	return patch.Write(s.con.out, s.set, changes, true)
}

// writeTips shows what only a branch has. Each line begins with #, so that git apply skips it.
func (s *selection) writeTips(w io.Writer, style stream, choice review.Choice) {
	for _, tip := range s.set.Tips {
		painter := patchPainter{style: style}
		for i, c := range tip.Changes {
			if !choice.Covers(c) {
				continue
			}
			fmt.Fprintln(w, style.paint(bold, "# only on "+placeOnTip(tip, c)+":"))
			for line := range strings.Lines(string(patch.OfTip(tip, i))) {
				fmt.Fprintln(w, "#   "+painter.paint(strings.TrimSuffix(line, "\n")))
			}
		}
	}
}

// beyondPatch names what apply would do although the patch does not show it.
func (s *selection) beyondPatch(changes []review.Change) []hint.Notice {
	var notes []hint.Notice
	note := func(format string, args ...any) {
		notes = append(notes, hint.Notice{Text: fmt.Sprintf(format, args...)})
	}
	if s.run.Commits > 0 && len(s.paths) == 0 &&
		!slices.ContainsFunc(s.set.Tips, func(t review.Tip) bool { return t.Suffix == "" && t.Withheld != "" }) {
		note("%s, which apply brings back as the branch asb/%s", text.Count(s.run.Commits, "commit"), s.run.RunID)
	}
	if tags := s.set.Tags(); tags > 0 && len(s.paths) == 0 {
		note("%s, which apply brings back under asb/%s/", text.Count(tags, "tag"), s.run.RunID)
	}
	for i, c := range changes {
		name := review.QuotePath(c.Path)
		holdsMore := i+1 < len(changes) && strings.HasPrefix(string(changes[i+1].Path), string(c.Path)+"/")
		switch differs := c.Old.Perm ^ c.New.Perm; {
		case c.Old.Kind == c.New.Kind && differs != 0 && (differs&^0o111 != 0 || !c.InPatch()):
			note("the mode of %s changes from %03o to %03o", name, c.Old.Perm, c.New.Perm)
		case c.Old.Kind != c.New.Kind && c.New.Perm&0o002 != 0:
			note("%s is writable by everyone", name)
		case c.Old.Kind == c.New.Kind || holdsMore:
		case c.New.Kind == review.Directory:
			note("the directory %s is created", name)
		case c.Old.Kind == review.Directory:
			note("the directory %s is removed", name)
		}
	}
	return notes
}

func writeNotes(w io.Writer, style stream, notes []hint.Notice) {
	for _, n := range notes {
		if n.Warning {
			fmt.Fprintln(w, style.paint(amber, "# warning: "+n.Text))
		} else {
			fmt.Fprintln(w, style.paint(dim, "# "+n.Text))
		}
	}
}

func writeNameStatus(w io.Writer, changes []review.Change) error {
	out := bufio.NewWriter(w)
	for _, c := range changes {
		if c.Status() != 0 {
			fmt.Fprintf(out, "%c\t%s\n", c.Status(), review.QuotePath(c.Path))
		}
	}
	return out.Flush()
}

func writeStat(w io.Writer, style stream, changes []review.Change) error {
	const barWidth = 40
	most, counted := barWidth, make([]review.Change, len(changes))
	for i, c := range changes {
		most, c.IgnoredAs = max(most, c.Insertions+c.Deletions), ""
		counted[i] = c
	}
	bar := func(c colour, sign string, n int) string {
		return style.paint(c, strings.Repeat(sign, (n*barWidth+most-1)/most))
	}
	t := newTable(style)
	t.Init(w, 0, 0, 1, ' ', 0)
	for _, c := range changes {
		if c.Binary {
			fmt.Fprintf(t, " %s\t| Bin\n", review.QuotePath(c.Path))
		} else if c.Status() != 0 {
			fmt.Fprintf(t, " %s\t| %d %s%s\n", review.QuotePath(c.Path), c.Insertions+c.Deletions,
				bar(green, "+", c.Insertions), bar(red, "-", c.Deletions))
		}
	}
	_, err := fmt.Fprintln(t, " "+totals(review.Summarize(counted)))
	return errors.Join(err, t.Flush())
}

// printDiff prints each list as [] if it is empty.
func printDiff(con *console, changes []review.Change, notes []hint.Notice, tips []review.Tip) error {
	return printJSON(con, struct {
		Changes []review.Change `json:"changes"`
		Notes   []hint.Notice   `json:"notes"`
		Tips    []review.Tip    `json:"tips"`
	}{append([]review.Change{}, changes...), append([]hint.Notice{}, notes...), append([]review.Tip{}, tips...)})
}
