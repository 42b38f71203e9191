package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/store"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// A fake is a backend with no kernel. It plays the supervisor's part too, and fails where it is told to.
type fake struct {
	fail map[string]error // by the name of a step

	mu     sync.Mutex
	calls  []string
	ended  chan struct{}
	end    func()
	opened []net.Listener
}

// The supervisor's steps, beside the backend's own methods.
const (
	stepConfine = "confine" // it reports a failure
	stepCrash   = "crash"   // it dies with no report
	stepCommand = "command" // it dies while the command runs
)

func newFake(fail map[string]error) *fake {
	f := &fake{fail: fail, ended: make(chan struct{})}
	f.end = sync.OnceFunc(func() { close(f.ended) })
	return f
}

func (f *fake) called(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls = append(f.calls, name)
	return f.fail[name]
}

func (f *fake) begin(store.Dir, *os.File) {}

func (f *fake) start(_ plan.Plan, o backendOptions) (int, error) {
	if err := f.called("start"); err != nil {
		return 0, err
	}
	fd, err := unix.Dup(int(o.supervisor.Fd()))
	if err != nil {
		return 0, err
	}
	host, err := wire.FromFile[protocol.Report, protocol.Order](os.NewFile(uintptr(fd), "socket"))
	if err == nil {
		go f.supervise(host)
	}
	return os.Getpid(), err
}

func (f *fake) supervise(host *wire.Conn[protocol.Report, protocol.Order]) {
	defer f.end()
	defer host.Close()
	_, _, err := host.Receive()
	if err != nil || f.fail[stepCrash] != nil {
		return
	}
	if host.Send(protocol.Report{Failure: wire.Fail(f.fail[stepConfine])}) != nil || f.fail[stepConfine] != nil {
		return
	}
	for {
		_, files, err := host.Receive()
		if err != nil {
			return
		}
		f.runCommand(files[0])
	}
}

// runCommand has every command exit with the number of its arguments.
func (f *fake) runCommand(socket *os.File) {
	session, err := wire.FromFile[protocol.Event, protocol.Control](socket)
	if err != nil {
		return
	}
	defer session.Close()
	control, files, err := session.Receive()
	wire.CloseAll(files)
	if err == nil && f.called(stepCommand) == nil {
		_ = session.Send(protocol.Event{Kind: protocol.Exited, Status: len(control.Start.Args)})
	}
}

func (f *fake) listen(step string) (net.Listener, error) {
	if err := f.called(step); err != nil {
		return nil, err
	}
	l, err := net.Listen("unix", "@asb-fake-"+rand.Text())
	f.opened = append(f.opened, l)
	return l, err
}

func (f *fake) Listen(uint16) ([]net.Listener, error) {
	l, err := f.listen("Listen")
	if err != nil {
		return nil, err
	}
	return []net.Listener{l}, nil
}

func (f *fake) listenUnix(string) (net.Listener, error)              { return f.listen("listenUnix") }
func (f *fake) Change(plan.Change) error                             { return f.called("Change") }
func (f *fake) Lay(plan.Overlay) error                               { return f.called("Lay") }
func (f *fake) ready() error                                         { return f.called("ready") }
func (f *fake) close() error                                         { return f.called("close") }
func (f *fake) Reap()                                                { _ = f.called("Reap") }
func (f *fake) done() <-chan struct{}                                { return f.ended }
func (f *fake) lastWords() string                                    { return fmt.Sprint(f.fail[stepCrash]) }
func (f *fake) Dial(context.Context, uint16) (net.Conn, error)       { return nil, errors.ErrUnsupported }
func (f *fake) commandLines() [][]string                             { return nil }
func (f *fake) watchExec(*os.File, func(int, string, []string) bool) {}
func (f *fake) Listeners(ports.Side) (ports.Set, error)              { return nil, nil }
func (f *fake) root() string                                         { return "" }
func (f *fake) Opened() []string                                     { return nil }
func (f *fake) Tap() ports.Tap                                       { return nil }
func (f *fake) protections(int) []Protection                         { return []Protection{{Name: "fake"}} }
