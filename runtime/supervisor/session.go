package supervisor

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"asb/internal/wire"
	"asb/internal/wire/protocol"
)

// hangUpGrace is how long a command may outlive its client.
const hangUpGrace = 2 * time.Second

type clientConn = wire.Conn[protocol.Event, protocol.Control]

// serveSession runs one command for one client.
func serveSession(children *children, socket *os.File) {
	client, err := wire.FromFile[protocol.Event, protocol.Control](socket)
	if err != nil {
		return
	}
	defer client.Close()
	control, files, err := client.Receive()
	if err != nil || control.Start == nil {
		wire.CloseAll(files)
		return
	}
	_ = client.Send(runSession(children, client, *control.Start, files))
}

func runSession(children *children, client *clientConn, start protocol.Start, files []*os.File) protocol.Event {
	defer wire.CloseAll(files)
	var tty *os.File
	if slices.Contains(start.Terminal[:], true) {
		var err error
		if tty, err = openTerminal(client); err != nil {
			return failed(protocol.StatusRefused, fmt.Errorf("open a terminal: %w", err))
		}
		defer tty.Close()
	}
	command, status, err := startCommand(children, start, files, tty)
	if err != nil {
		return failed(status, err)
	}
	wire.CloseAll(files) // or the far end of a pipe would not see the command close it
	_ = client.Send(protocol.Event{Kind: protocol.Started})
	go forwardSignals(client, command)
	status = command.wait(func() { _ = client.Send(protocol.Event{Kind: protocol.Stopped}) })
	if tty != nil {
		takeForeground(tty)
	}
	return protocol.Event{Kind: protocol.Exited, Status: status, Killed: command.killed}
}

// takeForeground does as a shell does after a job. When a leader exits, the kernel sends SIGHUP to
// the foreground group, which would still hold what the command left in the background.
func takeForeground(tty *os.File) {
	signal.Ignore(unix.SIGTTOU) // a leader starts no further command that could inherit this
	_ = unix.IoctlSetPointerInt(int(tty.Fd()), unix.TIOCSPGRP, unix.Getpgrp())
}

func failed(status int, err error) protocol.Event {
	return protocol.Event{Kind: protocol.Exited, Status: status, Failure: wire.Fail(err)}
}

// openTerminal makes a pty this session's terminal, and waits for the client to set it up.
func openTerminal(client *clientConn) (*os.File, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, err
	}
	defer master.Close()
	err = errors.Join(
		unix.IoctlSetInt(int(tty.Fd()), unix.TIOCSCTTY, 0),
		client.Send(protocol.Event{Kind: protocol.Opened}, master),
	)
	if err == nil {
		_, _, err = client.Receive()
	}
	if err != nil {
		tty.Close()
		return nil, err
	}
	return tty, nil
}

func forwardSignals(client *clientConn, command *child) {
	for {
		control, _, err := client.Receive()
		if err != nil {
			break
		}
		command.signal(control.Signal, control.Group)
	}
	command.signal(unix.SIGHUP, true)
	command.signal(unix.SIGCONT, true)
	select {
	case <-command.exited:
	case <-time.After(hangUpGrace):
		command.signal(unix.SIGKILL, true)
	}
}
