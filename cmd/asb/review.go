package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/review"
	"asb/internal/runs"
	"asb/internal/text"
)

func reviewCommands(con *console) []*cobra.Command {
	diff, apply, show, clean := diffCommand(con), applyCommand(con), showCommand(con), cleanCommand(con)
	for _, cmd := range []*cobra.Command{diff, apply, show, clean} {
		cmd.ValidArgsFunction = completeRun
	}
	return []*cobra.Command{runCommand(con), diff, apply, runsCommand(con), show, clean}
}

func completeRun(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	l := &launch{}
	if len(args) > 0 || l.locate() != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return l.runs().IDs(), cobra.ShellCompDirectiveDefault
}

// runs returns the records of the project, which locate has found.
func (l *launch) runs() runs.Project {
	return runs.Project{State: l.state, Path: l.project.Path, Hidden: func(h runs.Hiding) (func(string) bool, error) {
		facts, err := host.Gather(l.state, l.project, config.Settings{Filesystem: config.Filesystem{DenyRead: h.DenyRead, AllowRead: h.AllowRead}}, nil)
		return facts.WouldHide, err
	}}
}

// A selection is what "[RUN] [-- PATH…]" names.
type selection struct {
	*launch
	run   *runs.Run
	set   *review.Set
	paths []string // relative to the project
}

func selectRun(con *console, cmd *cobra.Command, args []string) (*selection, error) {
	s, name, paths := &selection{launch: newLaunch(con, nil)}, runs.Latest, []string(nil)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, paths = args[:dash], args[dash:]
	}
	if len(args) > 1 {
		return nil, hint.With(errors.New("more than one run given"), "paths go after --: %s RUN -- PATH…", cmd.CommandPath())
	} else if len(args) == 1 {
		name = args[0]
	}
	err := s.locate()
	if err != nil {
		return nil, err
	}
	if s.run, err = s.runs().Find(name); err != nil {
		if _, statErr := os.Lstat(name); statErr == nil && len(args) == 1 {
			err = hint.With(err, "paths go after --: %s -- %s", cmd.CommandPath(), text.Quote(name))
		}
		return nil, explainFullDisk(err)
	}
	if s.set, err = s.run.Set(); err != nil {
		return nil, err
	}
	for _, path := range paths {
		if err := s.choose(path); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *selection) choose(arg string) error {
	path := arg
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.project.Cwd, path)
	}
	rel, err := filepath.Rel(s.project.Path, path)
	if err != nil || !filepath.IsLocal(rel) || arg == "" {
		return fmt.Errorf("%s is not in the project", text.Quote(arg))
	}
	if rel != "." && !slices.ContainsFunc(s.set.Changes, review.Choice{Paths: []string{rel}}.Covers) {
		return hint.With(fmt.Errorf("%s did not change %s", s.run.RunID, text.Quote(arg)), "see what it changed: asb diff %s --name-status", s.run.RunID)
	}
	s.paths = append(s.paths, rel)
	return nil
}

func explainFullDisk(err error) error {
	if review.DiskFull(err) {
		return hint.With(err, "free some space; asb's own old runs and spare copies go with: asb clean --all")
	}
	return err
}
