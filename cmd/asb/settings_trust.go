package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/store"
)

type trustOptions struct{ yes, local, revoke, dryRun, asJSON bool }

func trustCommand(con *console) *cobra.Command {
	var o trustOptions
	cmd := &cobra.Command{
		Use:   "trust [flags]",
		Short: "Show the project's " + config.ProjectFile + " and approve it",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "approve without asking")
	cmd.Flags().BoolVar(&o.revoke, "revoke", false, "withdraw the approval")
	cmd.Flags().BoolVarP(&o.dryRun, "dry-run", "n", false, "only show it")
	cmd.Flags().BoolVar(&o.asJSON, "json", false, "print JSON, and ask nothing")
	cmd.Flags().BoolVar(&o.local, "local", false,
		"your settings for this repository, if you keep them where a sandbox can write")
	cmd.MarkFlagsMutuallyExclusive("yes", "revoke")
	flags := addConfigFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		named := cmd.Flags().Changed("config")
		sources, err := findSources(flags, !named)
		if err != nil {
			return err
		}
		sources.LongLived = true // its caps are the lowest, so it holds back the most
		loaded, err := config.Load(sources)
		if err != nil {
			return err
		}
		file := loaded.File(config.LayerProject)
		if named {
			file = loaded.File(config.LayerUser)
		} else if o.local {
			file = loaded.File(config.LayerLocal)
		}
		return o.run(con, sources.State, file)
	}
	return cmd
}

func (o trustOptions) run(con *console, state store.Dir, file *config.File) (err error) {
	if !o.asJSON && !o.revoke {
		showConfig(con.out, state, file)
	}
	before, held := file.Approved, len(file.Held)
	switch {
	case o.dryRun:
	case o.revoke:
		err = file.Revoke(state)
	case !file.Pending() && held == 0:
	case o.yes:
		err = file.Approve(state)
	case o.asJSON:
	case !con.canAsk():
		err = hint.With(fmt.Errorf("%s is not approved, and there is no terminal to ask on", file.Name()),
			"to approve it: %s --yes", trustCommandFor(file))
	default:
		err = askApproval(con, state, file)
		if err == nil {
			err = file.Approve(state)
		}
	}
	if err == nil && (file.Approved != before || len(file.Held) != held) {
		err = newSite(con).Sandboxes().ReloadAll()
	}
	if err != nil {
		return err
	}
	if o.asJSON {
		return printJSON(con, file)
	}
	con.out.linef("%s: %s", file.Path, fileState(file))
	return nil
}

// showConfig ends with what needs approval, so that padding cannot push it off the screen.
func showConfig(out stream, state store.Dir, file *config.File) {
	widens := map[int]bool{}
	for _, value := range file.Widening {
		widens[value.Origin.Line] = true
	}
	for i, line := range slices.Collect(strings.Lines(strings.TrimPrefix(string(file.Content), "\ufeff"))) {
		line = strings.TrimRight(line, "\r\n")
		if widens[i+1] {
			fmt.Fprintln(out, out.paint(amber, fmt.Sprintf("%4d + %s", i+1, line)))
		} else {
			out.linef("%4d   %s", i+1, line)
		}
	}
	if file.Pending() || len(file.Held) > 0 {
		showWidening(out, state, file)
	}
}
