package main

import (
	"github.com/spf13/cobra"

	"asb/internal/hint"
)

// Groups of commands, in the order of the help screen.
const (
	groupEveryday = "everyday"
	groupReview   = "review"
	groupLive     = "live"
	groupPolicy   = "policy"
	groupSetup    = "setup"
)

func rootCommand(con *console) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "asb [flags] CMD…",
		Short: "Run a command with the project in reach and the rest of your account out of it",
		Example: "  asb claude\n  asb exec -- npm install\n  asb run -- codex    # on a copy; " +
			"then asb diff and asb apply",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if !cmd.HasParent() { // its help has only the everyday flags
			return hint.With(err, "see: asb exec --help")
		}
		return hint.With(err, "see: %s --help", cmd.CommandPath())
	})
	root.AddGroup(&cobra.Group{ID: groupEveryday, Title: "Everyday:"},
		&cobra.Group{ID: groupReview, Title: "Review a run:"},
		&cobra.Group{ID: groupLive, Title: "Long-lived sandboxes:"},
		&cobra.Group{ID: groupPolicy, Title: "Settings and policy:"}, &cobra.Group{ID: groupSetup, Title: "Set-up:"})
	root.SetHelpCommandGroupID(groupSetup)
	root.SetCompletionCommandGroupID(groupSetup)
	root.AddCommand(execCommand(con), shimCommand(con))
	root.AddCommand(reviewCommands(con)...)
	root.AddCommand(acceptCommand(con))
	root.AddCommand(liveCommands(con)...)
	root.AddCommand(logsCommand(con))
	root.AddCommand(settingsCommands(con)...)
	root.AddCommand(imageCommands(con)...)
	root.AddCommand(setupCommands(con)...)
	addShorthand(con, root)
	addPlaceFlags(root)
	addHelp(root)
	return root
}
