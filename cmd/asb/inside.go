package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asb/internal/doctor"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/inside"
	"asb/internal/text"
	"asb/internal/wire/protocol"
)

// turnInward is for an asb that runs in a sandbox, where the settings and the state that it would
// find are not the user's. Each command does its job there, or refuses; a new one refuses.
func turnInward(con *console, here inside.Here, root *cobra.Command) {
	root.RunE = execHere(con)
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help", "version", "doctor", doctor.ProbeCommand, plan.SSHConnect:
		case "why", "logs", "status", "grant": // these ask the asb outside
		case "allow":
			cmd.RunE = allowHere(con, here)
		case "exec":
			cmd.RunE = execHere(con)
		default:
			refuseInside(cmd)
		}
	}
}

func refuseInside(cmd *cobra.Command) {
	if cmd.CommandPath() == "asb shim env" { // a start-up file may run it
		return
	}
	for _, sub := range cmd.Commands() {
		refuseInside(sub)
	}
	cmd.Args, cmd.PreRunE, cmd.DisableFlagParsing = cobra.ArbitraryArgs, nil, true
	cmd.RunE = func(*cobra.Command, []string) error { return onlyOutside(cmd.CommandPath()) }
}

func onlyOutside(what string) error {
	return hint.With(fmt.Errorf("%s does not work inside a sandbox", what), "the user can run this outside: %s",
		text.Command(append([]string{"asb"}, os.Args[1:]...)))
}

// flagsBeyond returns the flags that were given and are not among those allowed.
func flagsBeyond(cmd *cobra.Command, allowed ...string) string {
	var given []string
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(allowed, f.Name) {
			given = append(given, "--"+f.Name)
		}
	})
	return strings.Join(given, ", ")
}

// execHere becomes the command, which so stays in the present sandbox.
func execHere(con *console) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if flags := flagsBeyond(cmd, "quiet"); flags != "" {
			return hint.With(
				fmt.Errorf("%s cannot be honoured: this is a sandbox already, and sandboxes do not nest", flags),
				"without flags the command runs in this one; to ask for more: asb grant --help",
			)
		}
		if len(args) == 0 && !cmd.HasParent() {
			return cmd.Help()
		}
		if len(args) == 0 {
			return errors.New("no command given")
		}
		if err := countPass(args[0]); err != nil {
			return err
		}
		path, err := exec.LookPath(args[0])
		if err == nil || errors.Is(err, exec.ErrDot) {
			err = syscall.Exec(path, args, os.Environ())
		}
		if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
			err = syscall.Exec("/bin/sh", append([]string{"sh", path}, args[1:]...), os.Environ())
		}
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			con.errorf("%s: command not found", args[0])
			return exitStatus(protocol.StatusNotFound)
		}
		con.errorf("%s: cannot execute: %s", args[0], err)
		return exitStatus(protocol.StatusNotExecutable)
	}
}
