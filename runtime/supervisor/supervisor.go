// Package supervisor is the first process of a sandbox. It confines itself, starts every command,
// reaps orphans, and ends the sandbox when asb on the host hangs up.
package supervisor

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// Serve plays the supervisor's part on the socket from the host.
func Serve(socket *os.File) error {
	host, err := wire.FromFile[protocol.Report, protocol.Order](socket)
	if err != nil {
		return err
	}
	order, streams, err := host.Receive()
	if err != nil {
		return err
	}
	if order.Setup == nil {
		return errors.New("the first order must be the set-up")
	}
	report, files := confine(*order.Setup, streams)
	wire.CloseAll(streams)
	err = host.Send(report, files...)
	wire.CloseAll(files)
	if err != nil || report.Failure != nil {
		return err
	}
	idle := func(int) {}
	if order.Setup.ReportIdle {
		idle = func(sessions int) { _ = host.Send(protocol.Report{IdleAfter: sessions}) }
	}
	children := newChildren(idle)
	defer children.killAll()
	for {
		order, files, err := host.Receive()
		if err != nil || len(files) != 1 {
			return nil
		}
		serve := serveSession
		if order.Terminal {
			serve = startLeader
		}
		children.session(func() { serve(children, files[0]) })
	}
}

// Lead serves one session that has a terminal.
//
// Job control needs a parent in the terminal's session and outside the command's process group:
// without one the kernel discards Ctrl-Z. A session has one terminal, so each gets a leader.
func Lead(socket *os.File) error {
	if err := hide(); err != nil {
		return err
	}
	serveSession(newChildren(func(int) {}), socket)
	return nil
}

func startLeader(children *children, socket *os.File) {
	self, err := os.Executable()
	if err == nil {
		var leader *child
		leader, err = children.start(self, []string{"asb"}, protocol.Start{}, &syscall.ProcAttr{
			Env:   []string{protocol.RoleVariable + "=" + protocol.RoleLeader, "GOMAXPROCS=1"},
			Files: []uintptr{0, 1, 2, socket.Fd()},
			Sys:   &syscall.SysProcAttr{Setsid: true},
		})
		if err == nil {
			socket.Close()
			leader.wait(func() {})
			return
		}
	}
	client, connErr := wire.FromFile[protocol.Event, protocol.Control](socket)
	if connErr == nil {
		_ = client.Send(failed(protocol.StatusRefused, err))
		client.Close()
	}
}

// surviveSignals keeps a command's "kill 1" or "pkill asb" from ending the sandbox. The signals
// are caught, not ignored, because commands would inherit ignoring.
func surviveSignals() {
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT,
		unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSYS,
		syscall.Signal(16)) // SIGSTKFLT on Linux
}
