package main

import (
	"errors"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/plan"
	"asb/internal/sandbox"
)

func liveCommands(con *console) []*cobra.Command {
	commands := []*cobra.Command{
		startCommand(con), shCommand(con), statusCommand(con), listCommand(con),
		grantCommand(con), publishCommand(con), stopCommand(con), restartCommand(con),
	}
	for _, cmd := range commands {
		cmd.GroupID = groupLive
	}
	return commands
}

// A target is the sandbox that a command is about.
type target struct {
	launch.Sandboxes
	con  *console
	json bool
	name string
}

func addTarget(con *console, cmd *cobra.Command) *target {
	t := &target{Sandboxes: newSite(con).Sandboxes(), con: con}
	cmd.Flags().StringVar(&t.name, "name", "", "the sandbox's `NAME` (default: the project's)")
	return t
}

func orStartIt(err error) error {
	if errors.Is(err, sandbox.ErrNotRunning) {
		return hint.With(err, "`asb list` shows what runs, and `asb start` starts a sandbox")
	}
	return err
}

func stopCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "stop", Short: "End a sandbox and everything in it", Args: cobra.NoArgs}
	t := addTarget(con, cmd)
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "say what would stop")
	cmd.RunE = func(*cobra.Command, []string) error {
		remote, err := t.Running(t.name)
		if err != nil {
			return err
		}
		if !*dryRun {
			defer t.TellUnread(remote)
		}
		switch _, err := remote.Status(); {
		case errors.Is(err, sandbox.ErrNotRunning):
			con.notef("%s is not running", remote.Name)
			return nil
		case err != nil:
			return err
		case *dryRun:
			con.notef("would stop %s", remote.Name)
			return nil
		}
		if err := remote.Stop(); err != nil {
			return err
		}
		con.notef("stopped %s", remote.Name)
		return nil
	}
	return cmd
}

func publishCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish [HOSTPORT:]PORT…",
		Short: "Publish more ports of a running sandbox on this machine's loopback",
		Args:  cobra.MinimumNArgs(1),
	}
	t := addTarget(con, cmd)
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "say what would be published")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		var ports []plan.Port
		for _, arg := range args {
			more, err := config.ParsePorts(arg)
			if err != nil {
				return err
			}
			ports = append(ports, more...)
		}
		remote, err := t.Running(t.name)
		if err != nil {
			return err
		}
		did := "would publish"
		if *dryRun {
			_, err = remote.Status()
		} else {
			did = "published"
			_, err = remote.Publish(ports)
		}
		if err == nil {
			con.notef("%s %s of %s", did, portList(ports), remote.Name)
		}
		return orStartIt(err)
	}
	return cmd
}
