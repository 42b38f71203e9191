package runtime

import (
	"asb/internal/plan"
	"asb/internal/wire"
)

// A spec is the part of a Plan that the keeper needs. It holds no secret.
type spec struct {
	Stage     string // an empty directory to mount the keeper's tmpfs on
	Scratch   string
	Self      string
	HostRoot  bool // the caller is the host's root, whom file modes do not hold back
	Linked    bool
	Memory    int64 // the cap, or 0
	User      plan.User
	Root      plan.Root
	Home      string
	HomeLayer string // to lay over HomeBase, if there is one; it is Home, or where parts of Home come from
	HomeBase  string
	Mounts    []plan.Mount
	Links     []plan.Link
	Files     []plan.File
	Guards    []plan.Guard
}

// A request goes to the keeper, and gets one reply. Only one with Lay may come before the one with Spec,
// which gets the pid. The next is empty, and gets the link.
type request struct {
	Spec     *spec         // with the supervisor's socket
	Lay      *plan.Overlay // mount this, for a mount of the Spec to show
	Family   int           // make a socket of this family in the sandbox's network
	Type     int           // and of this type
	Protocol int
	Listen   string // listen at this name in plan.SocketDir
	Change   *plan.Change
	Opened   bool // list the hidden files that were opened
}

// A reply answers a request, unless Restored is set.
type reply struct {
	Failure  *wire.Failure
	Pid      int // of the supervisor, with a pidfd
	Restored *Restored
	Opened   []string
}

// Restored reports that a guarded path was replaced or created, and has been covered again.
type Restored struct {
	Path   string
	Reason string // the guard's; empty for a generated file
}
