package main

import (
	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/upgrade"
)

func settingsCommands(con *console) []*cobra.Command {
	commands := []*cobra.Command{whyCommand(con)}
	for _, e := range listEditors() {
		commands = append(commands, e.command(con))
	}
	commands = append(commands, initCommand(con), configCommand(con), trustCommand(con))
	for _, cmd := range commands {
		cmd.GroupID = groupPolicy
	}
	return append(commands, sshConnectCommand())
}

// addConfigFlag registers --config alone.
func addConfigFlag(cmd *cobra.Command) *config.Flags {
	flags := new(config.Flags)
	flags.RegisterConfig(cmd.Flags())
	return flags
}

// findSources locates the layers. Where no project can be, as in the home directory, the user's own
// settings are still there to see and edit.
func findSources(flags *config.Flags, needProject bool) (config.Sources, error) {
	state, err := upgrade.Open()
	if err != nil {
		return config.Sources{}, err
	}
	project, err := host.FindProject(state)
	if err != nil && needProject {
		return config.Sources{}, err
	}
	return project.Sources(state, flags), nil
}

// layerFlags choose the file that a command writes.
type layerFlags struct{ project, local bool }

func addLayerFlags(cmd *cobra.Command, verb string) *layerFlags {
	f := new(layerFlags)
	cmd.Flags().
		BoolVar(&f.project, "project", false, verb+" the project's "+config.ProjectFile+" instead of your own config")
	cmd.Flags().BoolVar(&f.local, "local", false, verb+" your own settings for this repository alone")
	cmd.MarkFlagsMutuallyExclusive("project", "local")
	return f
}

func (f *layerFlags) layer() config.Layer {
	switch {
	case f.project:
		return config.LayerProject
	case f.local:
		return config.LayerLocal
	}
	return config.LayerUser
}

func warnPending(con *console, loaded *config.Loaded) {
	for _, n := range loaded.Notices {
		con.notice(n)
	}
	for _, file := range loaded.Files {
		if file.Pending() {
			con.warnf("%s is not approved, so only what it takes away counts here", file.Name())
			con.hintf("to read and approve it: %s", trustCommandFor(file))
		}
	}
}
