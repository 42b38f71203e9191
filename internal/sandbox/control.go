package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/sandbox/limits"
	"asb/internal/sandbox/terminal"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// Status describes a running sandbox.
type Status struct {
	Name        string          `json:"name"`
	Running     bool            `json:"running"`
	Suspended   bool            `json:"suspended"` // its asb is stopped, as by Ctrl-Z
	Pid         int             `json:"pid"`       // of asb on the host
	Project     string          `json:"project"`
	Command     []string        `json:"command"`
	LongLived   bool            `json:"longLived"`
	StartedAt   time.Time       `json:"startedAt"`
	UptimeMs    int64           `json:"uptimeMs"`
	Ports       []plan.Port     `json:"ports"`
	Limits      []limits.Status `json:"limits"`
	Protections []Protection    `json:"protections"`
	Uploads     policy.Uploads  `json:"uploads,omitempty"` // empty with no network
	Granted     config.Grants   `json:"granted,omitempty"`
	Lent        []string        `json:"-"` // the directories of the host that it can write
	Writes      plan.Project    `json:"-"` // what becomes of a joined command's writes
	Terms       *Terms          `json:"-"`
	Origin      *Origin         `json:"-"`
	Hides       []string        `json:"-"` // its filesystem.deny_read, which may come from a flag
}

// Origin is how a long-lived sandbox was started, so that it can be started again.
type Origin struct {
	Args []string
	Dir  string
	Env  []string // the ASB_ variables
}

// A verb is what a client wants. The numbers are shared with sandboxes that an older asb started.
type verb int

const (
	verbStatus verb = iota + 1
	verbJoin
	verbAnswer
	verbStop
	verbReload
	verbPublish
	verbDial
	verbLook
	verbGrant
	verbPaste
	verbAftermath
)

// A request opens a connection to the control socket. After a join, answers follow.
type request struct {
	Verb      verb
	Args      []string
	Dir       string
	Terminal  bool
	Sender    policy.Sender
	Use       plan.Use
	Variables *Variables
	Began     time.Time // with Status: of the command that has ended
	Status    int
	Key       byte
	Pid       int // of the sandbox to stop
	Ports     []plan.Port
	Grant     GrantRequest
}

// A response answers the request. After a join, questions and notices follow.
type response struct {
	Failure  *wire.Failure
	Status   *Status
	Start    *protocol.Start // with the session's socket
	Terminal plan.Terminal   // with Start
	Omitted  []plan.Omission // with Start
	Question *terminal.Question
	Notice   *hint.Notice
	Change   plan.Change
	Held     []string
	Notices  []hint.Notice
}

type controlConn = wire.Conn[response, request]

// listenControl listens in the state directory, which is the user's alone and in no sandbox.
func (s *Sandbox) listenControl() (listener *net.UnixListener, err error) {
	err = withControlAddr(s.scratch, func(addr *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", addr)
		return err
	})
	if err == nil {
		s.project, _ = os.Stat(s.plan.Project.Path)
		s.saveStatus()
		listener.SetUnlinkOnClose(false)
		s.closers = append(s.closers, listener.Close)
	}
	return listener, err
}

func (s *Sandbox) serveControl(listener *net.UnixListener) {
	for conn := range wire.Clients(listener) {
		go s.serveClient(wire.New[response, request](conn.(*net.UnixConn)))
	}
}

func (s *Sandbox) serveClient(conn *controlConn) {
	defer conn.Close()
	r, _, err := conn.Receive()
	if err != nil {
		return
	}
	var change plan.Change
	switch r.Verb {
	case verbStatus:
	case verbAftermath:
		_ = conn.Send(response{Notices: aftermath{s}.ofJoined(r), Held: s.lent.Ended()})
		return
	case verbPaste:
		s.users.paste.Open()
	case verbLook:
		s.lent.Look()
	case verbStop:
		if r.Pid == os.Getpid() {
			s.stop(false)
		}
	case verbReload:
		err = s.reload()
	case verbPublish:
		err = s.network.ports.Publish(r.Ports)
		s.saveStatus()
	case verbGrant:
		change, err = s.grant(r.Grant)
		s.saveStatus()
	case verbJoin:
		if err = s.serveJoin(conn, r); err == nil {
			return
		}
	case verbDial:
		if err = s.serveDial(conn, r); err == nil {
			return
		}
	default:
		err = hint.With(errors.New("the sandbox was started by an older asb"), "asb restart --name %s", s.plan.Name)
	}
	_ = conn.Send(response{Failure: wire.Fail(err), Status: s.status(), Change: change})
}

func (s *Sandbox) status() *Status {
	status := s.describe()
	status.Limits, status.Protections = s.limiter.Status(), s.layers
	status.Terms = s.options.Terms
	now, granted := s.current()
	status.Granted, status.Lent = granted, now.Lent.Roots
	return status
}

func (s *Sandbox) describe() *Status {
	return &Status{
		Name: s.plan.Name, Running: true, Pid: os.Getpid(), Project: s.plan.Project.Path, Command: s.plan.Command,
		LongLived: s.options.Origin != nil, Origin: s.options.Origin, Writes: s.plan.Project, Hides: s.options.Hides,
		StartedAt: s.started, UptimeMs: time.Since(s.started).Milliseconds(),
		Ports: s.network.ports.Published(), Uploads: s.plan.Network.Policy.Uploads,
	}
}

func (s *Sandbox) serveDial(conn *controlConn, r request) error {
	if len(r.Ports) != 1 {
		return errors.New("no port")
	}
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	inside, err := s.backend.Dial(ctx, r.Ports[0].Inside)
	if err != nil {
		return err
	}
	defer inside.Close()
	f, err := inside.(*net.TCPConn).File()
	if err != nil {
		return err
	}
	defer f.Close()
	_ = conn.Send(response{}, f)
	return nil
}
