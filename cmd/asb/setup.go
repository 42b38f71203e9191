package main

import "github.com/spf13/cobra"

func setupCommands(con *console) []*cobra.Command {
	return []*cobra.Command{doctorCommand(con), updateCommand(con), versionCommand(con), doctorProbeCommand(con)}
}
