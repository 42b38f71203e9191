package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/terminal"
	"asb/internal/store"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// callTimeout bounds a request, as a sandbox may be suspended while it is asked.
const callTimeout = 10 * time.Second

// timeout is longer for a grant, which searches the whole of a new directory before it answers.
func (r request) timeout() time.Duration {
	if r.Verb == verbGrant {
		return 10 * time.Minute
	}
	return callTimeout
}

// ErrNotRunning means that no sandbox has the name.
var ErrNotRunning = errors.New("not running")

// A Remote is a sandbox that another asb process runs.
type Remote struct {
	State store.Dir
	Name  string
}

type clientConn = wire.Conn[request, response]

// withControlAddr calls use with the address of the control socket in dir.
func withControlAddr(dir string, use func(*net.UnixAddr) error) error {
	if runtime.GOOS == "linux" { // by descriptor, as the whole path may be too long for a socket
		f, err := os.Open(dir)
		if err != nil {
			return err
		}
		defer f.Close()
		dir = fmt.Sprint("/proc/self/fd/", f.Fd())
	} else {
		dir = plan.OnDarwin(dir, "/")
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(dir, "control")})
}

// open sends a request, and returns the connection with the response. It waits out a sandbox that
// has its name and no socket, as that one is starting or ending.
func (r Remote) open(req request) (*clientConn, response, []*os.File, error) {
	for deadline := time.Now().Add(callTimeout); ; time.Sleep(10 * time.Millisecond) {
		conn, resp, files, err := r.openNow(req)
		if !errors.Is(err, ErrNotRunning) || time.Now().After(deadline) || !claimed(r.State, r.Name) {
			return conn, resp, files, err
		}
	}
}

func (r Remote) openNow(req request) (*clientConn, response, []*os.File, error) {
	var socket *net.UnixConn
	err := withControlAddr(r.State.Sandbox(r.Name), func(addr *net.UnixAddr) (err error) {
		socket, err = net.DialUnix("unix", nil, addr)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ECONNREFUSED) {
		err = ErrNotRunning
	}
	if err != nil {
		return nil, response{}, nil, fmt.Errorf("sandbox %s: %w", r.Name, err)
	}
	conn := wire.New[request, response](socket)
	if pid := suspendedPeer(socket); pid != 0 {
		resp, err := r.answerSuspended(conn, req, pid)
		if err != nil {
			conn.Close()
		}
		return conn, resp, nil, err
	}
	_ = socket.SetDeadline(time.Now().Add(req.timeout()))
	_ = conn.Send(req) // receiving says why not
	resp, files, err := conn.Receive()
	_ = socket.SetDeadline(time.Time{})
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = hint.With(fmt.Errorf("sandbox %s does not answer", r.Name), "if it is a stopped job, continue it: fg")
	case err != nil:
		err = fmt.Errorf("sandbox %s: %w", r.Name, ErrNotRunning)
	default:
		err = resp.Failure.Err()
	}
	if err != nil {
		conn.Close()
	}
	return conn, resp, files, err
}

func (r Remote) call(req request) (Status, error) {
	conn, resp, _, err := r.open(req)
	if err != nil {
		return Status{Name: r.Name}, err
	}
	return *resp.Status, conn.Close()
}

// Status asks the sandbox how it is.
func (r Remote) Status() (Status, error) { return r.call(request{Verb: verbStatus}) }

// Look has the sandbox check now for changes that are worth a notice. One that an older asb started refuses.
func (r Remote) Look() { _, _ = r.call(request{Verb: verbLook}) }

// Reload has the sandbox read its network rules again.
func (r Remote) Reload() error {
	_, err := r.call(request{Verb: verbReload})
	return err
}

// Publish publishes more ports.
func (r Remote) Publish(ports []plan.Port) (Status, error) {
	return r.call(request{Verb: verbPublish, Ports: ports})
}

// Stop ends the sandbox, and returns when its name is free.
func (r Remote) Stop() error {
	status, err := r.Status()
	if err != nil {
		return err
	}
	deadline := time.Now().Add(stopGrace + callTimeout)
	for ; time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		// The pid tells it from a sandbox that has taken the name since.
		now, err := r.call(request{Verb: verbStop, Pid: status.Pid})
		if replaced := err == nil && now.Pid != status.Pid; replaced || errors.Is(err, ErrNotRunning) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("sandbox %s has not stopped", r.Name)
}

// A Joiner is a command for a running sandbox.
type Joiner struct {
	Args      []string // empty for the sandbox's shell
	Sender    policy.Sender
	Use       plan.Use
	Variables *Variables
}

// Join runs a command in the sandbox. It returns the exit status, and the files that the sandbox has held.
// It calls admitted just before the command starts, with the variables that it does not get.
func (r Remote) Join(j Joiner, admitted func([]plan.Omission), notify func(hint.Notice)) (int, []string, error) {
	ended, err := r.join(j, admitted, notify)
	if ended.Began.IsZero() {
		return protocol.StatusRefused, nil, err
	}
	return ended.Status, r.tellAftermath(ended, notify), err
}

func (r Remote) join(j Joiner, admitted func([]plan.Omission), notify func(hint.Notice)) (ended request, err error) {
	dir, _ := unix.Getwd() // where no project is, the command starts where the sandbox did
	streams := [3]*os.File{os.Stdin, os.Stdout, os.Stderr}
	relay := terminal.New(streams)
	join := request{Verb: verbJoin, Args: j.Args, Dir: dir, Terminal: relay != nil, Sender: j.Sender, Use: j.Use}
	join.Variables = j.Variables
	conn, resp, files, err := r.open(join)
	if err != nil {
		return ended, err
	}
	defer conn.Close()
	if resp.Start == nil || len(files) != 1 {
		return ended, errEnded
	}
	surviveClosedPipes()
	admitted(resp.Omitted)
	if relay != nil {
		resp.Start.Env = withOwnTerminal(resp.Start.Env)
		relay.OnPaste = func() { _, _ = r.call(request{Verb: verbPaste}) } // one that an older asb started refuses
		defer ruleClipboard(relay, resp.Terminal.Clipboard, j.Use, notify)()
		go answerQuestions(conn, relay, notify)
	}
	session := session{streams: streams, relay: relay, notify: notify}
	ended = request{Verb: verbAftermath, Args: resp.Start.Args, Dir: resp.Start.Dir, Began: time.Now()}
	ended.Status, err = session.run(files[0], *resp.Start)
	return ended, err
}

// withOwnTerminal describes this terminal in place of the one that the sandbox was started from.
func withOwnTerminal(env []string) []string {
	for _, name := range []string{"TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"} {
		env = slices.DeleteFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func answerQuestions(conn *clientConn, relay *terminal.Relay, notify func(hint.Notice)) {
	for {
		resp, _, err := conn.Receive()
		switch {
		case err != nil:
			return
		case resp.Notice != nil:
			relay.Hold(func() { notify(*resp.Notice) })
		case resp.Question != nil:
			// It ends before the sandbox gives up.
			ctx, cancel := context.WithTimeout(context.Background(), terminal.Patience-time.Second)
			_ = conn.Send(request{Verb: verbAnswer, Key: relay.Ask(ctx, *resp.Question)})
			cancel()
		}
	}
}

// dialSandbox connects to a port in another sandbox, for a rule such as web.asb:3000.
func (s *Sandbox) dialSandbox(_ context.Context, name string, port uint16) (net.Conn, error) {
	if _, err := config.SandboxName(name); err != nil {
		return nil, err
	}
	other := Remote{s.options.State, name}
	conn, _, files, err := other.open(request{Verb: verbDial, Ports: []plan.Port{{Inside: port}}})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer wire.CloseAll(files)
	if len(files) != 1 {
		return nil, unix.EMFILE
	}
	return net.FileConn(files[0])
}
