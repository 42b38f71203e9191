package sandbox

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
)

// A sandbox whose asb is stopped, as by Ctrl-Z, answers nothing. These files in its directory speak
// for it, and to it.
const (
	statusName = "status"
	staleName  = "stale-rules"
)

// saveStatus ignores errors: without the file, less is known of the sandbox while it is suspended.
func (s *Sandbox) saveStatus() {
	var data bytes.Buffer
	status, redact := s.describe(), Redactor(s.plan)
	status.Command = redact(status.Command)
	if o := status.Origin; o != nil && !slices.Equal(redact(o.Args), o.Args) {
		status.Origin = nil // so it is restarted only once it runs again
	}
	_ = gob.NewEncoder(&data).Encode(status)
	_ = nofollow.WriteFile(filepath.Join(s.scratch, statusName), data.Bytes(), 0o600)
}

// catchUp makes the rules that changed while the sandbox was suspended hold. It comes before the
// command continues, and before each connection is judged.
func (s *Sandbox) catchUp() {
	s.catchingUp.Lock()
	defer s.catchingUp.Unlock()
	if unix.Unlink(filepath.Join(s.scratch, staleName)) != nil {
		return
	}
	if err := s.reload(); err != nil {
		go s.notify(hint.Notice{Warning: true, Text: fmt.Sprintf("%s keeps its old rules: %s", s.plan.Name, err)})
	}
}

// suspendedPeer returns the pid of the asb behind a control socket, if it is stopped.
func suspendedPeer(socket *net.UnixConn) (pid int) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peerPid(int(fd)) })
	}
	if pid <= 0 || !stopped(pid) {
		return 0
	}
	return pid
}

// answerSuspended stands in for a suspended sandbox. A request that is sent waits in the socket
// until it continues.
func (r Remote) answerSuspended(conn *clientConn, req request, pid int) (resp response, err error) {
	dir := r.State.Sandbox(r.Name)
	status := &Status{Name: r.Name, Running: true, Pid: pid, StartedAt: time.Now()}
	if data, err := os.ReadFile(filepath.Join(dir, statusName)); err == nil {
		_ = gob.NewDecoder(bytes.NewReader(data)).Decode(status)
	}
	status.Suspended, status.UptimeMs = true, time.Since(status.StartedAt).Milliseconds()
	switch req.Verb {
	case verbStatus, verbLook:
	case verbReload:
		err = errors.Join(os.WriteFile(filepath.Join(dir, staleName), nil, 0o600), conn.Send(req))
	case verbStop:
		if req.Pid == pid {
			err = errors.Join(conn.Send(req), unix.Kill(pid, unix.SIGCONT))
		}
	default:
		err = hint.With(fmt.Errorf("sandbox %s is suspended", r.Name),
			"continue it with fg in its shell, or: kill -CONT %d", pid)
	}
	return response{Status: status}, err
}
