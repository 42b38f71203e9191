package sandbox

import (
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/wire/protocol"
)

// owedInterrupt names, as kill(2) does, who has yet to get the Ctrl-C that killed the command.
var owedInterrupt *int

func (s *session) noteInterrupt(exit protocol.Event) {
	switch {
	case !exit.Killed || exit.Status != 128+int(unix.SIGINT):
	case s.relay != nil && s.relay.Interrupted():
		owedInterrupt = new(0) // it went to the pty alone, so the whole job
	case s.interrupted:
		owedInterrupt = new(os.Getpid())
	}
}

// PassOnInterrupt ends this process by SIGINT if Ctrl-C killed its command, and must come last.
// A shell shows 130 either way, but leaves a loop or a script only if the signal was fatal.
func PassOnInterrupt() {
	if owedInterrupt == nil || signal.Ignored(unix.SIGINT) || !inForegroundJob() {
		return
	}
	signal.Reset(unix.SIGINT)
	if unix.Kill(*owedInterrupt, unix.SIGINT) == nil {
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}

func inForegroundJob() bool {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(tty)
	group, err := unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	leader, _ := unix.Getsid(0)
	return err == nil && group == unix.Getpgrp() && leader != os.Getpid()
}
