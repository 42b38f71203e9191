package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/text"
)

// cleaning is `asb clean` at the console.
type cleaning struct {
	launch.Records
	con  *console
	json bool
}

func cleanCommand(con *console) *cobra.Command {
	var what launch.Cleaning
	var olderThan, project string
	l := &cleaning{Records: newSite(con).Records(), con: con}
	cmd := &cobra.Command{
		Use:     "clean [RUN]",
		Short:   "Remove old snapshots, and applied and empty runs",
		Example: "  asb clean --older-than 7d\n  asb clean run_003 --yes",
		GroupID: groupReview,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if cmd.Flags().Changed("project") {
				if err := cobra.NoArgs(cmd, args); err != nil {
					return hint.With(err, "--project takes one directory, and no run")
				}
				return l.forget(project, what.Unapplied)
			}
			if what.Before, err = parseSince(olderThan, time.Now()); err != nil {
				return hint.With(fmt.Errorf("--older-than: %q is not a duration", olderThan), "write 30m, 12h or 7d")
			}
			what.Only = args
			removed, err := l.Clean(what)
			if err != nil {
				return err
			}
			return l.reportCleaned(removed, what.Gone)
		},
	}
	f := cmd.Flags()
	f.StringVar(&olderThan, "older-than", "", "only what was last used more than `DURATION` ago, such as 12h or 7d")
	f.BoolVar(&what.All, "all", false, "remove the spare copies too, of every project")
	f.BoolVar(&what.Homes, "homes", false, "remove this project's private home too; with --all, every project's")
	f.BoolVar(&what.Gone, "gone", false, "remove the homes, copies and runs of projects that no longer exist too")
	f.StringVar(&project, "project", "", "forget the project in `DIR`: its homes, approvals, snapshots and marks")
	f.BoolVarP(&what.Unapplied, "yes", "y", false, "remove runs that hold unapplied work too")
	f.BoolVarP(&l.DryRun, "dry-run", "n", false, "say what would be removed")
	f.BoolVar(&l.json, "json", false, "print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("older-than", "homes")
	cmd.MarkFlagsMutuallyExclusive("older-than", "gone")
	for _, other := range []string{"older-than", "all", "homes", "gone"} {
		cmd.MarkFlagsMutuallyExclusive("project", other)
	}
	return cmd
}

func (l *cleaning) reportCleaned(removed launch.Cleaned, withGone bool) error {
	if l.json {
		return printJSON(l.con, removed)
	}
	verb := "removed"
	if l.DryRun {
		verb = "would remove"
	}
	var total int64
	for i, names := range [][]string{removed.Runs, removed.Copies, removed.Homes} {
		for _, name := range names {
			l.con.out.linef("%s %s%s", verb, []string{"", "the spare copy ", "the private home "}[i], name)
			total += removed.Sizes[name]
		}
	}
	if len(removed.Sizes) == 0 {
		l.con.notef("nothing to remove")
	} else {
		l.con.notef("%s %s in all", verb, text.Size(total))
	}
	for _, p := range removed.Gone {
		n := hint.Notice{
			Text: fmt.Sprintf("%s is gone, and asb keeps %s for it", p.Path, text.Size(p.Bytes)),
			Hint: "to remove that: asb clean --gone",
		}
		if p.Unapplied > 0 {
			n.Text += fmt.Sprintf(", with the unapplied work of %s", text.Count(p.Unapplied, "run"))
			n.Hint = "see them: asb runs --all; to throw them away too: asb clean --gone --yes"
		}
		if !withGone || p.Unapplied > 0 {
			l.con.notice(n)
		}
	}
	if kept := removed.Kept; len(kept) > 0 {
		l.con.notice(hint.Notice{
			Text: fmt.Sprintf("kept %s with unapplied work, or for an undo: %s",
				text.Count(len(kept), "run"), text.Some(kept)),
			Hint: "to throw one away: asb clean " + kept[0] + " --yes",
		})
	}
	return nil
}
