package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/text"
)

func reviewCommands(con *console) []*cobra.Command {
	diff, apply, undo := diffCommand(con), applyCommand(con), undoCommand(con)
	show, clean := showCommand(con), cleanCommand(con)
	complete := func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return completeRun(newSite(con).Records(), args), cobra.ShellCompDirectiveDefault
	}
	for _, cmd := range []*cobra.Command{diff, apply, undo, show, clean} {
		cmd.ValidArgsFunction = complete
	}
	return []*cobra.Command{runCommand(con), diff, apply, undo, runsCommand(con), show, clean}
}

func completeRun(l launch.Records, args []string) []cobra.Completion {
	if len(args) > 0 || l.Locate() != nil {
		return nil
	}
	ids, _ := l.Runs().IDs(runs.Runs)
	snapshots, _ := l.Runs().IDs(runs.Snapshots)
	return append(ids, snapshots...)
}

// A selection is what "[RUN] [-- PATH…]" names.
type selection struct {
	launch.Records
	con   *console
	run   *runs.Run
	set   *review.Set
	paths []string // relative to the project
}

// withRun makes the body of a command that takes [RUN] [-- PATH…].
func withRun(con *console, do func(*selection) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := selectRun(con, cmd, args)
		if err != nil {
			return err
		}
		return launch.ExplainFullDisk(do(s))
	}
}

func selectRun(con *console, cmd *cobra.Command, args []string) (*selection, error) {
	var paths []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, paths = args[:dash], args[dash:]
	}
	s := &selection{Records: newSite(con).Records(), con: con}
	if err := s.find(cmd, args); err != nil {
		return nil, launch.ExplainFullDisk(err)
	}
	if err := s.open(cmd.Name() == "diff"); err != nil {
		return nil, launch.ExplainFullDisk(err)
	}
	for _, path := range paths {
		if err := s.choose(path); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// find sets the run that args name, or the one that the command means if they name none.
func (s *selection) find(cmd *cobra.Command, args []string) (err error) {
	if len(args) > 1 {
		return hint.With(errors.New("more than one run given"), "paths go after --: %s RUN -- PATH…", cmd.CommandPath())
	}
	if err := s.LocateRuns(); err != nil {
		return err
	}
	if len(args) == 0 {
		return s.findUnnamed(cmd.Name())
	}
	if strings.HasPrefix(args[0], string(runs.Snapshots)) {
		s.AwaitSnapshots()
	}
	s.run, err = s.Runs().Find(args[0])
	if _, statErr := os.Lstat(args[0]); statErr == nil {
		err = hint.With(err, "paths go after --: %s -- %s", cmd.CommandPath(), text.Quote(args[0]))
	}
	return err
}

// findUnnamed names what else the user may have meant.
func (s *selection) findUnnamed(verb string) (err error) {
	if verb == "apply" {
		s.run, err = s.Runs().Find(runs.Latest)
		return err
	}
	s.AwaitSnapshots()
	if verb == "undo" {
		var passed []string
		if s.run, passed, err = s.Runs().LastChange(); err == nil && len(passed) > 0 {
			s.con.notice(hint.Notice{
				Text: "passing over the later snapshots of ordinary commands: " + text.Some(passed),
				Hint: "to revert one: asb undo " + passed[0],
			})
		}
		return err
	}
	var other *runs.Run
	if s.run, other, err = s.Runs().Current(); other != nil {
		what := "the latest run"
		if _, ever := other.ChangedProject(); ever && !s.run.IsSnapshot() && !s.run.Applied {
			what = "what asb undo would revert"
		}
		s.con.notef("this is %s (%s); for %s: asb %s %s", s.run.RunID, shorten(s.run.Command), what, verb, other.RunID)
	}
	return err
}

// open loads the changes. If the command is still at work, it may take those so far.
func (s *selection) open(soFar bool) (err error) {
	if s.run.Ended() || !soFar {
		s.set, err = s.run.Set()
		return err
	}
	var done func()
	if s.set, done, err = s.run.Peek(); err == nil {
		cobra.OnFinalize(done)
		s.con.notef("%s is still running; these are its changes to files so far", s.run.RunID)
	}
	return err
}

func (s *selection) choose(arg string) error {
	path := arg
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Project.Cwd, path)
	}
	rel, err := filepath.Rel(s.Project.Path, path)
	if err != nil || !filepath.IsLocal(rel) || arg == "" {
		return fmt.Errorf("%s is not in the project", text.Quote(arg))
	}
	inGit := s.run.IsSnapshot() && slices.Contains(strings.Split(rel, "/"), ".git")
	if rel != "." && !inGit && !slices.ContainsFunc(s.set.Changes, review.Choice{Paths: []string{rel}}.Covers) {
		return hint.With(fmt.Errorf("%s did not change %s", s.run.RunID, text.Quote(arg)),
			"see what it changed: asb diff %s --name-status", s.run.RunID)
	}
	s.paths = append(s.paths, rel)
	return nil
}
