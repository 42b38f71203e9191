package sandbox

import (
	"net"
	"os"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/store"
)

// A backend confines a supervisor as a Plan says. Each platform has one, made by newBackend.
type backend interface {
	ports.Loopback

	// begin may come first, for a Plan with no image and the caller's own ids. It does not wait.
	begin(state store.Dir, supervisor *os.File)
	// Lay mounts an overlay for the Plan to show. It comes before start.
	Lay(plan.Overlay) error
	// start starts the supervisor, and returns its pid.
	start(p plan.Plan, o backendOptions) (pid int, err error)
	// ready returns once every protection that is the backend's is in place.
	ready() error
	// Change makes the mounts and guards of a grant while commands run.
	Change(plan.Change) error
	// root returns a path of the host's under which each path inside is found, while the sandbox runs.
	root() string
	// Opened returns the hidden files that were opened since the last call, where that does not fail.
	Opened() []string
	// listenUnix listens at a path in plan.SocketDir, of which only the last name counts.
	listenUnix(path string) (net.Listener, error)
	// watchExec answers the listener that the supervisor sent, until the sandbox ends.
	watchExec(listener *os.File, admit func(pid int, path string, argv []string) bool)
	// commandLines returns the arguments of the processes that are in the sandbox now.
	commandLines() [][]string
	// protections lists the layers, given the supervisor's Landlock ABI.
	protections(landlockABI int) []Protection
	// done is closed when the sandbox has ended.
	done() <-chan struct{}
	// lastWords ends a sandbox that failed, and returns what its own processes printed.
	lastWords() string
	// close ends every process. It may be called more than once, and before start.
	close() error
	// Reap waits, if it must, for what close has ended.
	Reap()
}

type backendOptions struct {
	state      store.Dir
	scratch    string
	supervisor *os.File // the supervisor's descriptor 3
	network    *network
	notify     func(hint.Notice)
	looked     func(path string) // told of each lookup, under --trace
}

// A Protection is one layer of a sandbox.
type Protection struct {
	Name    string `json:"name"`
	Detail  string `json:"detail,omitempty"`
	Skipped string `json:"skipped,omitempty"` // why it is not in force
}
