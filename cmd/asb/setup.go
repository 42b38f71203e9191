package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"asb/darwin"
	"asb/internal/plan"
)

func setupCommands(con *console) []*cobra.Command {
	return []*cobra.Command{doctorCommand(con), updateCommand(con), versionCommand(con), doctorProbeCommand(con)}
}

// printProfile prints the Seatbelt profile of a plan for macOS, and its parameters as comments.
func printProfile(con *console, p plan.Plan) error {
	policy, err := darwin.Profile(p)
	if err != nil {
		return err
	}
	fmt.Fprint(con.out, policy.Text, "\n; The parameters, as sandbox-exec is given them with -D.\n")
	for _, param := range policy.Params {
		con.out.linef("; %s", param)
	}
	return nil
}
