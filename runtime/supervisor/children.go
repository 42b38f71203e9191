package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/wire/protocol"
)

// children starts processes, and reaps them along with any orphans.
type children struct {
	mu   sync.Mutex
	live map[int]*child

	begun, ended int                // sessions
	idle         func(sessions int) // called when no session and no process is left
}

type child struct {
	pid     int
	stopped chan struct{}
	exited  chan struct{}
	status  int  // as a shell reports it; set before exited is closed
	killed  bool // likewise
}

func newChildren(idle func(sessions int)) *children {
	surviveSignals()
	c := &children{live: map[int]*child{}, idle: idle}
	changed := make(chan os.Signal, 1)
	signal.Notify(changed, unix.SIGCHLD)
	go func() {
		for range changed {
			c.reap()
		}
	}()
	return c
}

// session runs serve, which may start children, in a goroutine.
func (c *children) session(serve func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.begun++
	go func() {
		serve()
		c.mu.Lock()
		c.ended++
		c.mu.Unlock()
		c.reap()
	}()
}

// start holds the lock throughout, so that a child that dies at once is known when it is reaped,
// and because the umask and limits belong to the whole process.
func (c *children) start(path string, args []string, start protocol.Start, attr *syscall.ProcAttr) (*child, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	unix.Umask(start.Umask)
	pid, err := limited(start, func() (int, error) { return syscall.ForkExec(path, args, attr) })
	if err != nil {
		return nil, err
	}
	c.live[pid] = &child{pid: pid, stopped: make(chan struct{}, 1), exited: make(chan struct{})}
	return c.live[pid], nil
}

func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if errors.Is(err, unix.ECHILD) && c.begun == c.ended {
			c.idle(c.begun)
		}
		if pid <= 0 {
			return
		}
		ch := c.live[pid]
		exited := ch != nil && ch.update(status)
		if exited {
			delete(c.live, pid)
		}
	}
}

// killAll matters on macOS. On Linux the kernel ends everything along with PID 1.
func (c *children) killAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for pid := range c.live {
		_ = unix.Kill(-pid, unix.SIGKILL)
	}
}

func (ch *child) update(status unix.WaitStatus) (exited bool) {
	switch {
	case status.Exited():
		ch.status = status.ExitStatus()
	case status.Signaled():
		ch.status, ch.killed = 128+int(status.Signal()), true
	default:
		select {
		case ch.stopped <- struct{}{}:
		default:
		}
		return false
	}
	close(ch.exited)
	return true
}

// wait returns the exit status, and calls onStop each time the child is stopped.
func (ch *child) wait(onStop func()) int {
	for {
		select {
		case <-ch.stopped:
			onStop()
		case <-ch.exited:
			return ch.status
		}
	}
}

func (ch *child) signal(sig syscall.Signal, group bool) {
	select {
	case <-ch.exited: // the number may be another process's by now
	default:
		// A shell moves to a group of its own, and then only its pid finds it.
		if !group || unix.Kill(-ch.pid, sig) != nil {
			_ = unix.Kill(ch.pid, sig)
		}
	}
}
