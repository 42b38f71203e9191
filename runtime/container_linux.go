package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// A Container is the host's handle on one sandbox.
type Container struct {
	conn     *wire.Conn[request, reply] // to the keeper
	stderr   *os.File                   // of the keeper and the supervisor
	heard    sync.Once
	words    []byte // from stderr
	restored func(Restored)
	created  func() (answer, error) // nil until the keeper has been told to create the container

	calls   sync.Mutex
	answers chan answer
	done    chan struct{}
	reaped  chan struct{}
	err     error // why the keeper gave up; set before done is closed
}

type answer struct {
	reply
	files []*os.File
}

// New starts the keeper. It needs no Plan yet, so its start-up overlaps with making one.
func New() (*Container, error) {
	conn, far, err := wire.Open[request, reply]()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	stderr, stderrFar, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stderrFar.Close()
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{"asb"}, Dir: "/",
		Env:    []string{protocol.RoleVariable + "=" + protocol.RoleKeeper, "GOMAXPROCS=1"},
		Stderr: stderrFar, ExtraFiles: []*os.File{far},
		SysProcAttr: &syscall.SysProcAttr{
			Setsid:      true, // the terminal's signals are asb's to pass on
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		},
	}
	if err := cmd.Start(); err != nil {
		conn.Close()
		stderr.Close()
		return nil, fmt.Errorf("create a user namespace: %w", errors.Unwrap(err))
	}
	c := &Container{
		conn:    conn,
		stderr:  stderr,
		answers: make(chan answer, 2),
		done:    make(chan struct{}),
		reaped:  make(chan struct{}),
	}
	go func() {
		c.receive()
		_ = cmd.Wait()
		close(c.reaped)
	}()
	return c, nil
}

// Lay mounts an overlay where only the sandbox's mounts can show it. It comes before Start, at most once.
func (c *Container) Lay(o plan.Overlay) error {
	_, err := c.call(request{Lay: &o})
	return err
}

// Options are what Start needs beside the Plan.
type Options struct {
	Stage      string   // an empty directory that sandboxes may share
	Scratch    string   // this sandbox's own directory
	Supervisor *os.File // the socket for the supervisor
	Linked     bool     // give the sandbox a link to the guardian
	Restored   func(Restored)
}

// Begin creates the container in the background, with nothing of the host's in view. It is for a Plan
// that will have no image and the caller's own ids, and needs only Stage and Supervisor.
func (c *Container) Begin(o Options) {
	c.create(spec{Stage: o.Stage, User: plan.User{UID: os.Getuid(), GID: os.Getgid()}}, o.Supervisor)
	go c.created() //nolint:errcheck // Start gets the same result
}

func (c *Container) create(s spec, supervisor *os.File) {
	c.created = sync.OnceValues(func() (_ answer, err error) {
		if s.Self, err = os.Executable(); err != nil {
			return answer{}, err
		}
		return c.call(request{Create: &s}, supervisor)
	})
}

// Start gives the sandbox its mounts, and returns the pid of its supervisor. No command may start before
// Ready has returned.
func (c *Container) Start(p plan.Plan, o Options) (pid int, err error) {
	for _, m := range p.Mounts {
		if !utf8.ValidString(m.Path) || !utf8.ValidString(m.Source) { // libcontainer and asb's records use JSON
			return 0, hint.With(fmt.Errorf("cannot mount %s: the path is not valid UTF-8", m.Path), "rename it")
		}
	}
	s := specOf(p, o)
	if c.created == nil {
		c.create(s, o.Supervisor)
	}
	a, err := c.created()
	if err != nil {
		return 0, err
	}
	c.restored = o.Restored
	_, err = c.call(request{Furnish: &s})
	return a.Pid, err
}

// Ready waits until the covers are in place. It returns the far end of the network link, if there is one.
// The sources of the Plan's files need not exist before this call.
func (c *Container) Ready() (*os.File, error) {
	a, err := c.call(request{})
	if len(a.files) == 0 {
		return nil, err
	}
	return a.files[0], err
}

// Done is closed when every process of the sandbox is dead.
func (c *Container) Done() <-chan struct{} { return c.done }

// Close kills the sandbox and waits for Done. The error is why the keeper ended it first, if it did.
func (c *Container) Close() error {
	_ = c.conn.CloseWrite()
	<-c.done
	return c.err
}

// Reap waits for the keeper after Close, if asb is in a container, whose PID 1 may not reap orphans.
// Elsewhere that is left to init: the kernel takes some 10 ms to free what the keeper holds.
func (c *Container) Reap() {
	const initialPIDNamespace = 0xEFFFFFFC
	var ns unix.Stat_t
	err := unix.Stat("/proc/self/ns/pid", &ns)
	if err != nil || ns.Ino != initialPIDNamespace {
		<-c.reaped
	}
}

// LastWords ends the sandbox, and returns what the keeper and the supervisor printed as they failed.
func (c *Container) LastWords() string {
	_ = c.Close()
	c.heard.Do(func() { c.words, _ = io.ReadAll(io.LimitReader(c.stderr, 1024)) })
	return cmp.Or(strings.TrimSpace(string(c.words)), "one of asb's own processes was killed")
}

func (c *Container) call(r request, files ...*os.File) (answer, error) {
	c.calls.Lock()
	defer c.calls.Unlock()
	_ = c.conn.Send(r, files...) // await explains a keeper that is gone
	return c.await()
}

func (c *Container) await() (answer, error) {
	a, ok := <-c.answers
	if !ok {
		return a, fmt.Errorf("the sandbox ended: %s", c.LastWords())
	}
	return a, a.Failure.Err()
}

func (c *Container) receive() {
	defer close(c.done)
	defer close(c.answers)
	defer c.conn.Close()
	for {
		r, files, err := c.conn.Receive()
		switch {
		case err != nil:
			return
		case r.Pid != 0 && len(files) == 1:
			defer killAndWait(files[0]) // with the keeper gone, nothing would put covers back
			c.answers <- answer{reply: r}
		case r.Restored == nil:
			c.answers <- answer{r, files}
		case r.Failure != nil:
			c.err = r.Failure.Err()
		default:
			c.restored(*r.Restored)
		}
	}
}

// killAndWait ends the supervisor. The kernel reports that only when the rest of its PID
// namespace is dead.
func killAndWait(pidfd *os.File) {
	defer pidfd.Close()
	_ = unix.PidfdSendSignal(int(pidfd.Fd()), unix.SIGKILL, nil, 0) // fails if it has ended
	for {
		_, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd.Fd()), Events: unix.POLLIN}}, -1)
		if !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
