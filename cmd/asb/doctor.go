package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/doctor"
	"asb/internal/text"
)

func doctorCommand(con *console) *cobra.Command {
	var asJSON, profile bool
	flags := new(config.Flags)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine, then prove each protection in a real sandbox",
		Long: `Try each feature of the kernel that asb needs, then prove the protections in a real sandbox,
against planted secrets and a server on loopback. Exits 1 if a check fails.`,
		GroupID: groupSetup,
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if profile {
				_, err := fmt.Fprint(con.out, doctor.SeccompProfile)
				return err
			}
			report := doctor.Run(flags)
			if !asJSON {
				printChecks(con.out, report.Checks)
			} else if err := printJSON(con, report); err != nil {
				return err
			}
			if !report.OK {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&profile, "seccomp-profile", false,
		"check nothing, and print a seccomp profile for a container that runs asb")
	flags.RegisterConfig(cmd.Flags())
	return cmd
}

func printChecks(out stream, results []doctor.Result) {
	colours := map[doctor.Status]colour{
		doctor.OK:      green,
		doctor.Warning: amber,
		doctor.Skipped: dim,
		doctor.Failed:  red,
	}
	for _, r := range results {
		fmt.Fprintf(out, "%s %-22s %s\n", out.paint(colours[r.Status], fmt.Sprintf("%-8s", r.Status)), r.Name,
			text.Safe(r.Detail))
		if r.Fix != "" {
			fmt.Fprintf(out, "%32s%s %s\n", "", out.paint(cyan, "fix:"), text.Safe(r.Fix))
		}
		// Not indented: a here-document has to be pasted as it stands.
		if r.Script != "" {
			for line := range strings.SplitSeq("\n"+r.Script+"\n", "\n") {
				out.linef("%s", line)
			}
		}
	}
}

func doctorProbeCommand(con *console) *cobra.Command {
	return &cobra.Command{
		Use:    doctor.ProbeCommand,
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			answer, err := doctor.Probe(args[0])
			if err == nil {
				_, err = con.out.Write(answer)
			}
			return err
		},
	}
}
