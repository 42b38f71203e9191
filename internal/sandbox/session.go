package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/sandbox/terminal"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// stopGrace is how long a command has between SIGTERM and SIGKILL.
const stopGrace = 5 * time.Second

// A session is the client's side of one command: its streams, terminal and signals.
type session struct {
	streams   [3]*os.File
	relay     *terminal.Relay // nil without a terminal
	stopping  <-chan struct{}
	started   func()
	notify    func(hint.Notice)
	continued func() // called after a suspension, before the command goes on

	conn        *wire.Conn[protocol.Control, protocol.Event]
	signals     chan os.Signal
	suspended   bool // asb itself was told to stop
	interrupted bool // asb itself got SIGINT
}

type event struct {
	protocol.Event
	files []*os.File
}

func (s *session) run(socket *os.File, start protocol.Start) (status int, err error) {
	if s.conn, err = wire.FromFile[protocol.Control, protocol.Event](socket); err != nil {
		return protocol.StatusRefused, err
	}
	defer s.conn.Close()
	s.catchSignals()
	if s.relay != nil {
		start.Terminal = s.relay.Streams
		defer s.relay.Close()
	}
	if err := s.begin(start); err != nil {
		return protocol.StatusRefused, err
	}
	return s.follow()
}

// surviveClosedPipes keeps a notice written to a closed pipe from ending asb before its checks.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) }

// catchSignals is not undone: a second Ctrl-C must not cut short the checks that follow the command.
func (s *session) catchSignals() {
	s.signals = make(chan os.Signal, 16)
	for _, sig := range []os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2,
		unix.SIGTSTP, unix.SIGCONT, unix.SIGWINCH,
	} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(s.signals, sig)
		}
	}
}

func (s *session) begin(start protocol.Start) error {
	var files []*os.File
	for i, f := range s.streams {
		// Through a directory the command could reach the host's own tree.
		if info, err := f.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a directory", f.Name())
		}
		if !start.Terminal[i] {
			files = append(files, f)
		}
	}
	fds, err := namedPipes(start.Args, s.notify)
	if err != nil {
		return err
	}
	pipes := pipeFiles(fds)
	defer wire.CloseAll(pipes)
	start.Umask, start.Pipes = callersUmask, fds
	if s.conn.Send(protocol.Control{Start: &start}, append(files, pipes...)...) != nil {
		return errEnded
	}
	return nil
}

// handOver leaves the command as the only holder of a pipe on stdin or stdout, so that the far end
// learns when it closes it. asb keeps stderr for its own words.
func (s *session) handOver() {
	for fd, own := range []*os.File{os.Stdin, os.Stdout} {
		info, err := own.Stat()
		if s.streams[fd] != own || err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
			continue
		}
		if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
			_ = unix.Dup2(null, fd)
			unix.Close(null)
		}
	}
}

func (s *session) follow() (int, error) {
	events, over := make(chan event), make(chan struct{})
	defer close(over)
	go s.receive(events, over)
	var signals <-chan os.Signal // held back until there is a command to take them
	var stopping <-chan struct{}
	var kill <-chan time.Time
	for {
		select {
		case sig := <-signals:
			s.forward(sig.(syscall.Signal))
		case <-stopping:
			s.signal(unix.SIGTERM, true)
			s.signal(unix.SIGCONT, true)
			stopping, kill = nil, time.After(stopGrace)
		case <-kill:
			return 128 + int(unix.SIGKILL), nil // closing the sandbox does it
		case e, ok := <-events:
			switch {
			case !ok:
				return 128 + int(unix.SIGKILL), errEnded
			case e.Kind == protocol.Exited:
				s.noteInterrupt(e.Event)
				return e.Status, e.Failure.Err()
			case e.Kind == protocol.Stopped:
				s.suspend()
			case e.Kind == protocol.Started && signals == nil:
				signals, stopping = s.signals, s.stopping
				s.handOver()
				if s.started != nil {
					s.started()
				}
			case e.Kind == protocol.Opened && signals == nil && s.relay != nil && len(e.files) == 1:
				if err := s.relay.Attach(e.files[0]); err != nil {
					return protocol.StatusRefused, fmt.Errorf("set up the terminal: %w", err)
				}
				_ = s.conn.Send(protocol.Control{})
			default:
				wire.CloseAll(e.files)
			}
		}
	}
}

func (s *session) receive(events chan<- event, over <-chan struct{}) {
	defer close(events)
	for {
		e, files, err := s.conn.Receive()
		if err != nil {
			return
		}
		select {
		case events <- event{e, files}:
		case <-over:
			return
		}
	}
}

func (s *session) signal(sig syscall.Signal, group bool) {
	_ = s.conn.Send(protocol.Control{Signal: sig, Group: group}) // a hang-up shows as an event
}

// forward passes on a signal that asb got. Those that a terminal sends go to the whole group.
func (s *session) forward(sig syscall.Signal) {
	switch {
	case sig == unix.SIGWINCH && s.relay != nil:
		s.relay.Resize()
		return
	case sig == unix.SIGCONT && s.relay != nil:
		s.relay.Resume()
		return
	case sig == unix.SIGTSTP:
		s.suspended = true
	case sig == unix.SIGINT:
		s.interrupted = true
	}
	s.signal(sig, sig != unix.SIGTERM && sig != unix.SIGUSR1 && sig != unix.SIGUSR2)
}

// suspend stops asb along with its command, so that the user's shell sees a stopped job.
func (s *session) suspend() {
	switch {
	case s.relay != nil:
		s.relay.Suspend(s.stopJob)
	case s.suspended:
		s.stopJob()
	default:
		return // something inside stopped it, and may continue it
	}
	s.suspended = false
	if s.continued != nil {
		s.continued()
	}
	s.signal(unix.SIGCONT, true)
}

func (s *session) stopJob() {
	if leader, _ := unix.Getsid(0); leader == unix.Getpgrp() {
		return // no shell made this a job, so none would continue it
	}
	if !s.suspended { // Ctrl-Z went to the pty alone, and the rest of the job has yet to hear of it
		signal.Ignore(unix.SIGTSTP)
		defer signal.Notify(s.signals, unix.SIGTSTP)
		_ = unix.Kill(0, unix.SIGTSTP)
	}
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
	<-continued
}
