package runtime

import (
	"cmp"
	"os"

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
	HomeLayer string // to lay over HomeBase, if there is one; it is the home's source, or that of its parts
	HomeBase  string
	Mounts    []plan.Mount
	Links     []plan.Link
	Files     []plan.File
	Guards    []plan.Guard
}

func specOf(p plan.Plan, o Options) spec {
	return spec{
		Stage:     o.Stage,
		Scratch:   o.Scratch,
		HostRoot:  os.Getuid() == 0,
		Linked:    o.Linked,
		Memory:    p.Limits.Memory.Value,
		User:      p.User,
		Root:      p.Root,
		Mounts:    p.Mounts,
		Links:     p.Links,
		Files:     p.Files,
		Guards:    p.Guards,
		HomeLayer: cmp.Or(p.Home.Apart.Common, p.Home.Source),
		HomeBase:  p.Home.Layer.Base,
	}
}

// A request goes to the keeper, and gets one reply. A start is Create, which gets the pid, then Furnish, and
// then an empty one, which gets the link. Lay may come at any time before Furnish.
type request struct {
	Create   *spec // with the supervisor's socket; without an image, only Stage, Self and the user's ids count
	Furnish  *spec
	Lay      *plan.Overlay // mount this, for a mount of the Plan to show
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
