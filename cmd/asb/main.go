// Command asb runs a command with the project in reach and the rest of the account out of it.
package main

import (
	"errors"
	"os"

	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/sandbox"
	"asb/internal/sandbox/inside"
	"asb/internal/store"
	"asb/internal/wire/protocol"
)

// statusRefused is the exit status when asb itself refused or failed.
const statusRefused = protocol.StatusRefused

// exitStatus is returned by a command that has said all it has to say and only sets the status.
type exitStatus = launch.Reported

func main() {
	continueContainer()
	if play := role(); play != nil {
		os.Exit(report(newConsole(), play()))
	}
	sandbox.KeepOwnerAccess()
	status := run(newConsole(), os.Args[1:])
	sandbox.PassOnInterrupt()
	os.Exit(status)
}

func run(con *console, args []string) int {
	root := rootCommand(con)
	if here := inside.Enclosing(); here != "" {
		turnInward(con, here, root)
	}
	root.SetArgs(args)
	return report(con, root.Execute())
}

// report prints err with its hints, and returns the exit status for it.
func report(con *console, err error) int {
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		explainArchitecture(con, int(status))
		return int(status)
	}
	if errors.Is(err, store.ErrDamaged) && len(hint.Of(err)) == 0 {
		err = hint.With(err, "to go on without what that file held, move it aside")
	}
	con.errorf("%s", err)
	for _, h := range hint.Of(err) {
		con.hintf("%s", h)
	}
	return statusRefused
}
