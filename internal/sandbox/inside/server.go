package inside

import (
	"context"
	"time"

	"asb/guardian/audit"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/sandbox/terminal"
	"asb/internal/store"
)

// A sandbox may come to the user this many times at once, and then once in every interval.
const (
	userBurst    = 5
	userInterval = 10 * time.Second
)

// clientTimeout is how long a client has to send its request, and again to take the answer.
const clientTimeout = time.Second

// A Server answers on the sockets that commands can reach. It takes whatever arrives there as hostile.
type Server struct {
	State    store.Dir
	Plan     func() plan.Plan // with every grant so far
	Status   func() any       // what asb status reports
	Grant    func(config.Grants) (plan.Change, error)
	Uncover  func() error              // lets git replace the files that have a private copy
	Remove   func(dirs []string) error // those of which only hidden files are left
	Knows    Knower
	Users    Users
	Paste    *PasteWindow
	Notify   func(hint.Notice)
	Log      *audit.Log
	Ports    *ports.Forwarder
	Stopping <-chan struct{}
}

// A Knower answers from what asb holds in memory. It looks at no file, so a command learns nothing
// of the host from an answer, or from the time that one takes.
type Knower interface {
	// Explain answers `asb why` from a Plan alone.
	Explain(now plan.Plan, subject string) (Explanation, error)
	// Danger says what the user should know before a path is read or written, or returns "".
	Danger(path string, write bool) string
}

// Users are the terminals that the sandbox's commands run on.
type Users interface {
	Present() bool
	// Ask returns the key that was chosen, or 0 for no answer.
	Ask(context.Context, terminal.Question) byte
}
