// Package protocol holds the messages between asb on the host and the supervisor inside.
//
// The host sends one Order with a Setup and gets one Report. Each later Order carries the socket
// of a new session. On a session the client sends Controls and gets Events. The supervisor ends
// the sandbox when the host hangs up.
package protocol

import (
	"syscall"

	"asb/internal/wire"
	"asb/landlock"
)

// RoleVariable names the part that a copy of asb plays. Commands never inherit it.
const RoleVariable = "_ASB_ROLE"

// The roles. Each finds its socket on descriptor 3.
const (
	RoleKeeper     = "keeper"
	RoleSupervisor = "supervisor"
	RoleLeader     = "leader"
)

// An Order goes to the supervisor.
type Order struct {
	Setup    *Setup // with the first command's standard streams, which may be opened again by name
	Terminal bool   // the new session needs a terminal
}

// Setup is the confinement that the supervisor puts on itself and so on every command.
type Setup struct {
	Landlock   []landlock.Rule
	WatchExec  bool
	WatchPaths bool
	FakeOwners bool
	ReportIdle bool
	CPUs       []int
	FixedCPUs  bool   // commands cannot change CPUs
	Processes  uint64 // 0 means no cap
}

// A Report answers the Setup. With WatchExec it carries the listener for executions.
type Report struct {
	Failure     *wire.Failure
	LandlockABI int // 0 if the layer is not in force
	IdleAfter   int // in each later Report: so many sessions have begun, and nothing of them is left
}

// A Control goes from a client to its session. The first has Start; the rest have Signal.
type Control struct {
	Start  *Start // with the streams that are not the terminal, in order
	Signal syscall.Signal
	Group  bool // signal the command's process group
}

// Start is a command to run.
type Start struct {
	Args, Env  []string
	Dir        string
	Umask      int
	Processes  uint64
	Expendable bool    // when memory runs out, the kernel kills it before the supervisor
	Terminal   [3]bool // which standard streams are the session's terminal
	Pipes      []int   // the descriptors at which it gets the files that follow the streams
}

// MaxPipes is how many Pipes a command can have.
const MaxPipes = 60

// EventKind is what happened in a session.
type EventKind int

// The kinds of event.
const (
	Opened  EventKind = iota + 1 // with the terminal's master; the command starts on the next Control
	Started                      // the command runs
	Stopped                      // by job control
	Exited
)

// An Event goes from a session to its client.
type Event struct {
	Kind    EventKind
	Status  int           // of Exited, as a shell reports it
	Killed  bool          // of Exited: a signal ended the command
	Failure *wire.Failure // of Exited, if the command did not start
}

// Exit statuses of a command that did not start.
const (
	StatusRefused       = 125
	StatusNotExecutable = 126
	StatusNotFound      = 127
)
