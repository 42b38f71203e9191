package main

import (
	"fmt"
	"strings"
	"time"

	"asb/internal/hint"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/rule"
	"asb/internal/text"
)

// ShowRun says how a run ended, and what to do next.
func (l *launcher) ShowRun(run *runs.Run, set *review.Set) {
	con := l.con
	warnOfExecuted(con, run.Record)
	if !con.quiet {
		con.say(con.err.paint(bold, run.RunID)+" "+resultOf(con.err, run.Record),
			fmt.Sprintf(" in %s: %s", took(run.Record), shorten(run.Command)))
	}
	con.notef("%s", changesOf(run.Record))
	sayNotes(con, reviewNotes(set, review.Choice{}), run.RunID)
	sayUncovered(con, run)
	if run.ReadOnly {
		return
	}
	if len(set.Pick(review.Choice{}))+len(set.Commits) > 0 {
		con.notef("review: asb diff %s", run.RunID)
		con.notef("apply:  asb apply %s", run.RunID)
	} else if len(run.Changes.Ignored) > 0 {
		con.notef("to apply the ignored files: asb apply %s --ignored", run.RunID)
	}
}

// warnOfExecuted names the destructive commands that the command line did not already show.
func warnOfExecuted(con *console, r runs.Record) {
	seen := rule.Destructive(r.Command)
	warned := len(seen)
	for _, argv := range r.ExecutedCommands {
		for _, kind := range rule.Destructive(argv) {
			seen = appendNew(seen, kind)
		}
	}
	if len(seen) > warned {
		con.warnf("destructive commands were run: %s", strings.Join(seen[warned:], ", "))
	}
}

func resultOf(to stream, r runs.Record) string {
	switch {
	case !r.Ended():
		return to.paint(cyan, "running")
	case r.Interrupted:
		return to.paint(red, "failed (asb was killed)")
	case r.ReadOnlyViolation:
		return to.paint(red, "failed (changed a read-only project)")
	case r.Result == runs.Blocked:
		return to.paint(red, fmt.Sprintf("blocked (exit %d)", *r.ExitCode))
	}
	return to.result(*r.ExitCode)
}

func changesOf(r runs.Record) string {
	if r.IsSnapshot() {
		return totals(r.Changes) + r.Besides()
	}
	if r.Commits == 0 {
		return totals(r.Changes)
	}
	return totals(r.Changes) + "; " + text.Count(r.Commits, "commit")
}

func took(r runs.Record) time.Duration {
	d := time.Duration(r.DurationMs) * time.Millisecond
	if d > 10*time.Second {
		return d.Round(time.Second)
	}
	return d
}

// shorten returns a command, cut to fit a line.
func shorten(argv []string) string {
	const most = 80
	line := []rune(text.Safe(text.Command(argv)))
	if len(line) > most {
		line = append(line[:most-1], '…')
	}
	return string(line)
}

// sayUncovered names the directories that the command could write besides the project.
func sayUncovered(con *console, run *runs.Run) {
	for _, n := range uncoveredNotes(run) {
		con.notice(n)
	}
}

func uncoveredNotes(run *runs.Run) []hint.Notice {
	if len(run.Uncovered) == 0 {
		return nil
	}
	return []hint.Notice{{
		Text: fmt.Sprintf("not covered by %s, and writable in place: %s", run.RunID, review.Some(run.Uncovered)),
	}}
}
