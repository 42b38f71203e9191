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
	diff, apply, undo, show, clean := diffCommand(
		con,
	), applyCommand(
		con,
	), undoCommand(
		con,
	), showCommand(
		con,
	), cleanCommand(
		con,
	)
	for _, cmd := range []*cobra.Command{diff, apply, undo, show, clean} {
		cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return completeRun(newSite(con).Records(), args), cobra.ShellCompDirectiveDefault
		}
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
	name, paths := runs.Latest, []string(nil)
	s := &selection{Records: newSite(con).Records(), con: con}
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, paths = args[:dash], args[dash:]
	}
	if len(args) > 1 {
		return nil, hint.With(
			errors.New("more than one run given"),
			"paths go after --: %s RUN -- PATH…",
			cmd.CommandPath(),
		)
	} else if len(args) == 1 {
		name = args[0]
	}
	err := s.LocateRuns()
	if err != nil {
		return nil, err
	}
	if cmd.Name() == "undo" || strings.HasPrefix(name, string(runs.Snapshots)) {
		s.AwaitSnapshots()
	}
	if cmd.Name() == "undo" && len(args) == 0 {
		s.run, err = s.Runs().LastChange()
	} else {
		s.run, err = s.Runs().Find(name)
	}
	if err != nil {
		if _, statErr := os.Lstat(name); statErr == nil && len(args) == 1 {
			err = hint.With(err, "paths go after --: %s -- %s", cmd.CommandPath(), text.Quote(name))
		}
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
		return hint.With(
			fmt.Errorf("%s did not change %s", s.run.RunID, text.Quote(arg)),
			"see what it changed: asb diff %s --name-status",
			s.run.RunID,
		)
	}
	s.paths = append(s.paths, rel)
	return nil
}
