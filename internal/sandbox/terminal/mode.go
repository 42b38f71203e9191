package terminal

import (
	"golang.org/x/sys/unix"
)

// A mode is how much of the terminal's input is the command's.
type mode int

const (
	idle  mode = iota // none: asb is in the background, or another program is reading keys
	lines             // whole lines, which the terminal edits and echoes
	raw               // every byte
)

// setUpPty gives the pty the user's mode, unless a shell or a pager may have its own in place.
func (r *Relay) setUpPty() error {
	from := r.pty
	if r.exclusive && r.foreground() {
		from = r.in
	}
	termios, err := unix.IoctlGetTermios(from, getTermios)
	if err != nil {
		return err
	}
	if !r.exclusive {
		termios.Oflag &^= unix.OPOST // the terminal still does this
	}
	r.initial = *termios
	return unix.IoctlSetTermios(r.pty, setTermios, termios)
}

// foreground is also true of a terminal that is not the controlling one, as it has no jobs.
func (r *Relay) foreground() bool {
	group, err := unix.IoctlGetInt(r.in, unix.TIOCGPGRP)
	return err != nil || group == unix.Getpgrp()
}

// adjust puts the terminal in the mode that the command needs now.
func (r *Relay) adjust() mode {
	if !r.foreground() {
		return idle
	}
	if r.exclusive || r.commandChangedMode() {
		r.makeRaw()
		return raw
	}
	r.restore()
	if outer, err := unix.IoctlGetTermios(r.in, getTermios); err == nil && outer.Lflag&unix.ICANON != 0 {
		return lines
	}
	return idle
}

// lineIsTheCommands reports whether a typed line is for the command, and not for another program of
// the pipeline: one that feeds it, or that has turned echo off to ask for a password.
func (r *Relay) lineIsTheCommands() bool {
	outer, err := unix.IoctlGetTermios(r.in, getTermios)
	typedInTheOpen := err == nil && r.Streams[0] && outer.Lflag&unix.ECHO != 0
	return typedInTheOpen || beingRead(r.pty)
}

// hungUp asks in two ways, as Linux wakes a terminal's readers a moment before it hangs it up.
func (r *Relay) hungUp() bool {
	polls := []unix.PollFd{{Fd: int32(r.in)}}
	_, _ = unix.Poll(polls, 0)
	_, err := unix.IoctlGetTermios(r.in, getTermios)
	return err != nil || polls[0].Revents&unix.POLLHUP != 0
}

func (r *Relay) commandChangedMode() bool {
	now, err := unix.IoctlGetTermios(r.pty, getTermios)
	return err == nil && (now.Lflag != r.initial.Lflag || now.Iflag != r.initial.Iflag)
}

func (r *Relay) makeRaw() {
	if r.saved != nil {
		return
	}
	saved, err := unix.IoctlGetTermios(r.in, getTermios)
	if err != nil {
		return
	}
	t := *saved
	t.Iflag &^= unix.IGNBRK | unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	t.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	if r.exclusive { // otherwise the rest of the pipeline needs its newlines translated
		t.Oflag &^= unix.OPOST
	}
	t.Cc[unix.VMIN], t.Cc[unix.VTIME] = 1, 0
	if unix.IoctlSetTermios(r.in, setTermios, &t) == nil {
		r.saved = saved
	}
}

func (r *Relay) restore() {
	if r.saved != nil && r.foreground() {
		_ = unix.IoctlSetTermios(r.in, setTermios, r.saved)
	}
	r.saved = nil
}
