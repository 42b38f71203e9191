package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/review/runs"
)

func runCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "run [flags] [--] CMD…",
		Short:   "Run a command on a private copy of the project, to review before you apply it",
		Example: "  asb run -- claude\n  asb diff\n  asb run --continue -- npm test\n  asb apply",
		GroupID: groupEveryday,
	}
	l := newLauncher(con, cmd)
	// The empty quotes keep the help from showing a value after a space.
	continued := cmd.Flags().
		String("continue", "", "``go on in the latest run, with its files and commits; --continue=RUN names another")
	cmd.Flags().Lookup("continue").NoOptDefVal = runs.Latest
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return hint.With(errors.New("no command given"), "for example: asb run -- npm install")
		}
		runAsCommand := strings.HasPrefix(args[0], string(runs.Runs)) && cmd.ArgsLenAtDash() != 0
		if cmd.Flags().Changed("continue") && (*continued == "" || runAsCommand) {
			return hint.With(errors.New("--continue takes its run after an equals sign"),
				"for example: asb run --continue=run_001 -- bash")
		}
		return launch.ExplainFullDisk(exitWith(l.OnCopy(args, *continued)))
	}
	return cmd
}
