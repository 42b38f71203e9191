package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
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
	aftermath{s}.salvageAtClose()
	status, err := s.run(started)
	if len(s.plan.Command) > 0 {
		s.notifyAll(aftermath{s}.openedHidden(s.plan.Command, status))
	}
	if reason := s.endedFor.Load(); reason != nil {
		return protocol.StatusRefused, *reason
	}
	return status, err
}

// End kills every process of the sandbox at once, with no time to clean up. Run then returns the reason.
func (s *Sandbox) End(reason error) {
	if !s.endedFor.CompareAndSwap(nil, &reason) {
		return
	}
	if s.options.Origin != nil { // nobody sees what Run returns
		s.notify(hint.Notice{Warning: true, Text: reason.Error(), Hint: strings.Join(hint.Of(reason), "; ")})
	}
	_ = s.supervisor.CloseWrite() // which it takes for the order to end
}

func (s *Sandbox) run(started func()) (int, error) {
	if len(s.plan.Command) == 0 {
		return s.idle(started)
	}
	var relay *terminal.Relay
	if s.options.Origin == nil {
		relay = terminal.New(s.options.Streams)
	}
	socket, err := s.openSession(relay != nil, s.plan.Use)
	if err != nil {
		return protocol.StatusRefused, err
	}
	if relay != nil {
		relay.OnPaste = s.users.paste.Open
		defer ruleClipboard(relay, s.plan.Terminal.Clipboard, s.plan.Use, s.options.Notify)()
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
		notify:    s.options.Notify,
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

// ruleClipboard decides whether a command can set the clipboard. Call explain when it has ended.
func ruleClipboard(r *terminal.Relay, rule plan.ClipboardRule, use plan.Use, say func(hint.Notice)) (explain func()) {
	r.MayCopy = rule.Admits(use, r.Streams[0])
	return func() {
		if r.RefusedCopy() {
			say(hint.Notice{
				Text: "the command tried to use the clipboard through the terminal, and was kept from it",
				Hint: "to let every command do that, set terminal.clipboard to allow in asb's config",
			})
		}
	}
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
func (s *Sandbox) openSession(withTerminal bool, use plan.Use) (*os.File, error) {
	near, far, err := wire.Pair()
	if err != nil {
		return nil, err
	}
	defer far.Close()
	s.lent.Busy()
	use.Agent = use.Agent || s.plan.Use.Agent
	if err := s.lent.Admit(use); err != nil {
		near.Close()
		return nil, err
	}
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
