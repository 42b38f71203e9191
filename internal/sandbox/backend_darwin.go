package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"asb/darwin"
	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/store"
	"asb/internal/wire/protocol"
)

// supervisorGrace is how long the supervisor has to end its commands.
const supervisorGrace = 2 * time.Second

// seatbelt runs the supervisor under sandbox-exec.
type seatbelt struct {
	scratch string
	cmd     *exec.Cmd
	socket  net.Conn // the supervisor's own end, kept to hang up on it
	stderr  bytes.Buffer
	ended   chan struct{}
}

func newBackend() (backend, error) { return &seatbelt{ended: make(chan struct{})}, nil }

// begin can do nothing, since the profile comes before the supervisor.
func (b *seatbelt) begin(store.Dir, *os.File) {}

func (b *seatbelt) start(p plan.Plan, o backendOptions) (int, error) {
	policy, err := darwin.Profile(p)
	if err == nil {
		err = o.network.roots.write()
	}
	if err == nil {
		err = darwin.Prepare(p)
	}
	if err != nil {
		return 0, err
	}
	argv := policy.Command(plan.OnDarwin(o.scratch, plan.Self))
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = "/", []string{protocol.RoleVariable + "=" + protocol.RoleSupervisor}
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{o.supervisor}, &b.stderr, supervisorGrace
	// In a session of its own, /dev/tty is not the user's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if b.socket, err = net.FileConn(o.supervisor); err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		b.socket.Close()
		return 0, err
	}
	b.scratch, b.cmd = o.scratch, cmd
	go func() {
		_ = cmd.Wait()
		b.socket.Close()
		killSession(cmd.Process.Pid)
		close(b.ended)
	}()
	return cmd.Process.Pid, nil
}

// killSession ends what commands left in the background. With no PID namespace, a process that
// started a session of its own is not found.
func killSession(id int) {
	const rounds = 10 // a process may fork while the list is read
	for range rounds {
		processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
		found := false
		for _, p := range processes {
			if session, err := unix.Getsid(int(p.Proc.P_pid)); err == nil && session == id {
				found = unix.Kill(int(p.Proc.P_pid), unix.SIGKILL) == nil || found
			}
		}
		if !found {
			return
		}
	}
}

// ready has nothing to wait for: sandbox-exec applies the profile before the supervisor exists.
func (b *seatbelt) ready() error { return nil }

func (b *seatbelt) listenUnix(path string) (net.Listener, error) {
	path = plan.OnDarwin(b.scratch, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return net.Listen("unix", path)
}

func (b *seatbelt) Change(plan.Change) error {
	return fmt.Errorf("%w: on macOS a sandbox's profile is fixed", errors.ErrUnsupported)
}

func (b *seatbelt) Lay(plan.Overlay) error { return errors.ErrUnsupported }

// Loopback is the host's own, so no port is ever forwarded.

func (b *seatbelt) Dial(context.Context, uint16) (net.Conn, error) { return nil, errors.ErrUnsupported }
func (b *seatbelt) Listen(uint16) ([]net.Listener, error)          { return nil, errors.ErrUnsupported }
func (b *seatbelt) Listeners(ports.Side) (ports.Set, error)        { return nil, errors.ErrUnsupported }
func (b *seatbelt) Tap() ports.Tap                                 { return nil }

// watchExec is never called: the supervisor has no listener to send.
func (b *seatbelt) watchExec(*os.File, func(int, string, []string) bool) {}

func (b *seatbelt) root() string { return "/" }

func (b *seatbelt) Opened() []string { return nil }

func (b *seatbelt) commandLines() [][]string { return nil }

func (b *seatbelt) protections(int) []Protection {
	return []Protection{
		{Name: "seatbelt", Detail: "deny by default"},
		{Name: "exec watch", Skipped: "macOS does not show which programs a command starts"},
	}
}

// Reap has nothing to wait for: close does.
func (b *seatbelt) Reap() {}

func (b *seatbelt) done() <-chan struct{} { return b.ended }

func (b *seatbelt) lastWords() string {
	_ = b.close()
	return strings.TrimSpace(b.stderr.String())
}

// close hangs up first, because only the supervisor knows its commands' process groups.
func (b *seatbelt) close() error {
	if b.cmd == nil {
		return nil
	}
	_ = b.socket.(*net.UnixConn).CloseRead()
	select {
	case <-b.ended:
	case <-time.After(supervisorGrace):
		_ = unix.Kill(-b.cmd.Process.Pid, unix.SIGKILL)
		<-b.ended
	}
	return nil
}
