package main

import (
	"errors"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/wire/protocol"
)

func execCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exec [flags] [--] CMD…",
		Short:   "Run a command in place: the project is writable",
		Example: "  asb exec -- npm install\n  asb exec --allow api.example.com --publish 3000 -- npm run dev",
		GroupID: groupEveryday,
	}
	l := newLauncher(con, cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return hint.With(errors.New("no command given"), "for example: asb exec -- npm install")
		}
		return exitWith(l.Exec(args))
	}
	return cmd
}

// addShorthand makes "asb CMD…" mean "asb exec CMD…".
func addShorthand(con *console, root *cobra.Command) {
	l := newLauncher(con, root)
	root.Args = cobra.ArbitraryArgs
	root.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return root.Help()
		}
		err := exitWith(l.Exec(args))
		root.SuggestionsMinimumDistance = 2
		if near := root.SuggestionsFor(args[0]); errors.Is(err, exitStatus(protocol.StatusNotFound)) && len(near) > 0 {
			con.hintf("did you mean \"asb %s\"?", near[0])
		}
		return err
	}
}
