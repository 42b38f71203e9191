package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"asb/internal/launch"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/text"
)

// A shownRun is a record as --json prints it.
type shownRun struct {
	runs.Record
	RecordPath string `json:"recordPath"`
}

func runsCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "runs", Short: "List this project's runs", GroupID: groupReview, Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	all := cmd.Flags().Bool("all", false,
		"list snapshots too, and the unapplied work of projects that were moved or deleted")
	adopt := cmd.Flags().String("adopt", "", "first take over the runs of the project that was at `PATH`")
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "with --adopt: only list what it would take over")
	cmd.RunE = func(*cobra.Command, []string) error {
		l := newSite(con).Records()
		l.DryRun = *dryRun
		list, err := l.SelectRuns(*all, *adopt)
		if err != nil {
			return err
		}
		if !*asJSON {
			return printRuns(con, list, l.Project.Path)
		}
		shown := []shownRun{}
		for _, run := range list {
			shown = append(shown, shownRun{run.Record, run.RecordPath()})
		}
		return printJSON(con, shown)
	}
	return cmd
}

func printRuns(con *console, list []*runs.Run, project string) error {
	if len(list) == 0 {
		con.notef("no runs yet; start one: asb run -- CMD")
		return nil
	}
	t := newTable(con.out)
	// Every cell of the result column has a colour, so that they stay aligned.
	fmt.Fprintf(t, "RUN\tSTARTED\t%s\tFILES\tSTATE\tCOMMAND\n", con.out.paint("39", "RESULT"))
	for _, run := range list {
		if run.ProjectPath() != project {
			project = run.ProjectPath()
			t.heading(project + " is gone; where it is now: asb runs --adopt " + text.Quote(project))
		}
		fmt.Fprintf(t, "%s\t%s\t%s\t", run.RunID, run.StartedAt.Local().Format("2006-01-02 15:04"),
			resultOf(con.out, run.Record))
		t.row(fmt.Sprint(run.Changes.Files()), stateOf(run), shorten(run.Command))
	}
	return t.Flush()
}

func stateOf(r *runs.Run) string {
	switch {
	case r.Foreign():
		return "another directory's"
	case !r.Ended():
		return "-"
	case r.ApplyInterrupted:
		return "apply cut short"
	case r.UndoInterrupted:
		return "undo cut short"
	case r.IsSnapshot() && r.Applied:
		return "in place"
	case r.Applied && r.AppliedAt == nil:
		return "merged"
	case r.Applied:
		return "applied"
	case r.UndoneAt != nil && !r.PartlyApplied(), r.IsSnapshot() && r.UnappliedWork:
		return "undone"
	case r.PartlyApplied():
		return "partly applied"
	case r.UnappliedWork:
		return "unapplied"
	}
	return "empty"
}

func showCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [RUN]",
		Short:   "Show the record of a run or a snapshot",
		GroupID: groupReview,
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		s := &selection{Records: newSite(con).Records(), con: con}
		switch err := s.find(cmd, args); {
		case err != nil:
			return launch.ExplainFullDisk(err)
		case *asJSON:
			return printJSON(con, shownRun{s.run.Record, s.run.RecordPath()})
		}
		return printRun(con, s.run)
	}
	return cmd
}

func printRun(con *console, run *runs.Run) error {
	t := newTable(con.out)
	t.row("run", run.RunID)
	t.row("command", text.Command(run.Command))
	fmt.Fprintf(t, "result\t%s\n", resultOf(con.out, run.Record))
	t.row("started", run.StartedAt.Local().Format(time.DateTime))
	if run.Ended() {
		t.row("took", took(run.Record).String())
		t.row("changes", changesOf(run.Record))
		t.row("state", stateOf(run))
	}
	t.row("record", run.RecordPath())
	section(t, "Earlier commands", run.EarlierCommands, shorten)
	section(t, "Created", run.Changes.Created, review.QuotePath)
	section(t, "Modified", run.Changes.Modified, review.QuotePath)
	section(t, "Deleted", run.Changes.Deleted, review.QuotePath)
	section(t, "Ignored", run.Changes.Ignored, func(p review.IgnoredPath) string {
		return review.QuotePath(p.Path) + ": " + ignoredCounts(p)
	})
	section(t, "Writable in place, and not covered", run.Uncovered, review.QuotePath)
	section(t, "Never applied", run.Changes.Withheld, review.QuotePath)
	if !run.Applied {
		section(t, "Applied so far", run.AppliedPaths, review.QuotePath)
	}
	section(t, "Branches", run.Branches, func(a review.Arrival) string {
		return a.Branch + " in " + string(a.Repository)
	})
	section(t, "Left out", run.LeftOut, func(o copies.Omission) string {
		return review.QuotePath(o.Path) + ": " + string(o.Reason)
	})
	section(t, "Blocked", run.BlockedActions, func(a runs.BlockedAction) string { return a.Target + ": " + a.Reason })
	section(t, "Hosts contacted", run.HostsContacted, func(host string) string { return host })
	executed := "Commands executed"
	if run.CommandsSampled {
		executed += " (sampled; --trace records every one)"
	}
	section(t, executed, run.ExecutedCommands, shorten)
	section(t, "Protections", run.Protections, func(p runs.Protection) string {
		if p.Skipped != "" {
			return p.Name + ": skipped (" + p.Skipped + ")"
		}
		return p.Name + ": " + cmp.Or(p.Detail, "ok")
	})
	return t.Flush()
}

func section[T any](t table, title string, items []T, line func(T) string) {
	const most = 50
	if len(items) > 0 {
		t.heading(title)
	}
	for _, item := range items[:min(len(items), most)] {
		t.row("  " + line(item))
	}
	if len(items) > most {
		t.row(fmt.Sprintf("  and %d more, in the record", len(items)-most))
	}
}
