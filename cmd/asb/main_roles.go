package main

import (
	"errors"
	"os"
	"path/filepath"

	"asb/internal/plan"
	"asb/internal/sandbox/inside"
	"asb/internal/wire/protocol"
	"asb/runtime/supervisor"
)

// role returns the part that this copy of asb was started to play in a sandbox, or nil.
func role() func() error {
	var serve func(*os.File) error
	switch os.Getenv(protocol.RoleVariable) {
	case protocol.RoleKeeper:
		serve = keep
	case protocol.RoleSupervisor:
		serve = supervisor.Serve
	case protocol.RoleLeader:
		serve = supervisor.Lead
	default:
		if filepath.Base(os.Args[0]) == filepath.Base(plan.Opener) {
			return openURL
		}
		if len(os.Args) > 2 && os.Args[1] == plan.PasteImage {
			return func() error { return inside.Enclosing().Paste(os.Args[2:], os.Stdout) }
		}
		if len(os.Args) == 2 && os.Args[1] == plan.Uncover {
			return uncover
		}
		if len(os.Args) > 2 && os.Args[1] == plan.FinishRemoval {
			return func() error { return inside.Enclosing().FinishRemoval(os.Args[2:]) }
		}
		return nil
	}
	return func() error { return serve(os.NewFile(3, "socket")) }
}

func openURL() error {
	if len(os.Args) != 2 {
		return errors.New("usage: xdg-open URL")
	}
	return inside.Enclosing().Open(os.Args[1])
}

func uncover() error {
	_, err := inside.Enclosing().Ask(inside.Query{Uncover: true})
	return err
}
