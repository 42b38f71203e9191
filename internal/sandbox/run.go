package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/plan"
	"asb/internal/sandbox/terminal"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// StatusTimeout is the exit status when the timeout ended the command.
const StatusTimeout = 124

// Run runs the Plan's command, and returns its exit status. It calls started, if not nil, once the
// command runs. With no command it waits until the sandbox is stopped.
func (s *Sandbox) Run(started func()) (int, error) {
	if len(s.plan.Command) == 0 {
		return s.idle(started)
	}
	var relay *terminal.Relay
	if s.options.Origin == nil {
		relay = terminal.New()
	}
	socket, err := s.openSession(relay != nil)
	if err != nil {
		return protocol.StatusRefused, err
	}
	if relay != nil {
		relay.OnPaste = s.users.paste.Open
		defer s.users.add(&user{ask: relay.Ask, own: relay})()
	}
	start := s.template()
	start.Args = s.plan.Command
	session := session{
		streams:   s.options.Streams,
		relay:     relay,
		stopping:  s.stopping,
		started:   started,
		continued: s.catchUp,
	}
	status, err := session.run(socket, start)
	select {
	case <-s.stopping:
		if s.timedOut {
			return StatusTimeout, nil
		}
	default:
	}
	return status, err
}

func (s *Sandbox) idle(started func()) (int, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	defer signal.Stop(signals)
	if started != nil {
		started()
	}
	select {
	case <-signals:
	case <-s.stopping:
		if s.timedOut {
			return StatusTimeout, nil
		}
	case <-s.backend.done():
		return protocol.StatusRefused, errEnded
	}
	return 0, nil
}

var errEnded = errors.New("the sandbox ended")

// template returns how every command of this sandbox starts.
func (s *Sandbox) template() protocol.Start {
	processes, _ := s.limiter.Fallback()
	return protocol.Start{
		Env:        s.plan.Env,
		Dir:        s.plan.Dir,
		Processes:  processes,
		Expendable: s.plan.Limits.Memory.Value > 0,
	}
}

// openSession returns the client's end of a new session.
func (s *Sandbox) openSession(withTerminal bool) (*os.File, error) {
	near, far, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	s.lent.Busy()
	if err := s.supervisor.Send(protocol.Order{Terminal: withTerminal}, far); err != nil {
		near.Close()
		return nil, errEnded
	}
	return near, nil
}

// workingDir returns where a directory of the project is for commands. On macOS a copy is not
// shown at the project's path.
func (s *Sandbox) workingDir(dir string) string {
	if s.plan.Platform == plan.Darwin {
		return s.plan.Project.Source + strings.TrimPrefix(dir, s.plan.Project.Path)
	}
	return dir
}
