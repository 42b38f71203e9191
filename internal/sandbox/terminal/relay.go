// Package terminal relays between the user's terminal and a command's private pty, and asks the
// user questions that the command can neither see nor answer.
package terminal

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

const (
	// maxDrain bounds the output read once the command ends or stops, as its children may go on.
	maxDrain = 1 << 20
	// recheck is how often a relay that does not hold the terminal looks whether it should.
	recheck = 50 * time.Millisecond
)

// A Relay joins the user's terminal to a pty.
//
// With both stdin and stdout on the terminal it holds it in raw mode and passes every byte. In a
// pipeline the terminal is shared, with a pager perhaps, so it passes whole lines and goes raw
// only while the command has changed its own pty's mode.
type Relay struct {
	Streams [3]bool // which standard streams are the terminal

	// MayCopy, if set before Attach, lets the command set the clipboard.
	MayCopy bool
	OnPaste func() // if set before Attach, is called when the user presses the paste key, before the command gets it

	in, out     int
	exclusive   bool
	master      *os.File
	pty         int
	wake, woken *os.File
	outputDone  chan struct{}
	closing     sync.Once
	interrupted atomic.Bool

	input   sync.Mutex // held while reading the terminal or changing its mode
	initial unix.Termios
	saved   *unix.Termios // the user's mode, while the terminal is raw
	closed  bool

	output    sync.Mutex // held while writing to the terminal
	echo      []byte     // a line that the terminal has shown, and that the pty is about to echo
	clipboard clipboardFilter

	showing   bool     // the pty's output is being relayed
	alternate bool     // it is on the alternate screen
	tail      []byte   // its last bytes
	held      []func() // see Hold
}

// New returns a Relay for a command's standard streams, or nil if none is a terminal. The command
// must not be given those that are.
func New(streams [3]*os.File) *Relay {
	r := &Relay{}
	for i, f := range streams {
		r.Streams[i] = term.IsTerminal(int(f.Fd()))
	}
	in := slices.Index(r.Streams[:], true)
	if in < 0 {
		return nil
	}
	out := slices.Index(r.Streams[1:], true) + 1 // else stdin, which is as a rule writable
	r.in, r.out = int(streams[in].Fd()), int(streams[out].Fd())
	r.exclusive = r.Streams[0] && r.Streams[1]
	return r
}

// Attach sets up the pty and starts relaying. Close undoes it.
func (r *Relay) Attach(master *os.File) (err error) {
	r.input.Lock()
	defer r.input.Unlock()
	r.pty = int(master.Fd())
	if err := errors.Join(r.setUpPty(), unix.SetNonblock(r.pty, true)); err != nil {
		return err
	}
	if r.woken, r.wake, err = os.Pipe(); err != nil {
		return err
	}
	r.master, r.outputDone = master, make(chan struct{})
	r.Resize()
	r.adjust()
	r.setShowing(true)
	go r.relayInput(int(r.woken.Fd()))
	go r.relayOutput(int(r.woken.Fd()))
	return nil
}

// Close shows the last of the output and gives the terminal back as it was.
func (r *Relay) Close() {
	if r.master != nil {
		r.closing.Do(r.close)
	}
}

func (r *Relay) close() {
	r.wake.Close()
	<-r.outputDone
	r.output.Lock()
	r.write(r.clipboard.finish())
	r.output.Unlock()
	r.input.Lock()
	defer r.input.Unlock()
	r.closed = true
	r.restore()
	r.setShowing(false)
	r.master.Close()
	r.woken.Close()
}

// Interrupted reports whether Ctrl-C was typed while the terminal was raw, and so sent no signal.
func (r *Relay) Interrupted() bool { return r.interrupted.Load() }

// RefusedCopy reports whether the command has tried to reach the clipboard, and was kept from it.
func (r *Relay) RefusedCopy() bool {
	r.output.Lock()
	defer r.output.Unlock()
	return r.clipboard.dropped
}

// Resize copies the terminal's size to the pty.
func (r *Relay) Resize() {
	if size, err := unix.IoctlGetWinsize(r.in, unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(r.pty, unix.TIOCSWINSZ, size)
	}
}

// Suspend gives the terminal back for as long as stop runs.
func (r *Relay) Suspend(stop func()) {
	r.input.Lock()
	defer r.input.Unlock()
	if r.master != nil && !r.closed {
		r.drain() // a full-screen program has just left its screen
	}
	r.restore()
	stop()
	r.adjust()
	r.Resize()
}

// Resume takes the terminal again after asb was stopped from outside, and a shell reset its mode.
func (r *Relay) Resume() { r.Suspend(func() {}) }

func (r *Relay) relayInput(woken int) {
	buf := make([]byte, 4096)
	for wait := recheck; ; {
		ready := readable(wait, r.in, woken)
		n, mode := r.read(buf, ready == r.in)
		wait = recheck
		if mode == raw && r.exclusive {
			wait = time.Hour // only a key can change that
		}
		switch {
		case ready == r.in && n <= 0 && r.hungUp():
			r.Close() // which hangs up the pty too
			return
		case ready == woken || n < 0:
			return
		case mode == idle && ready == r.in:
			time.Sleep(recheck) // the keys are another program's
		}
		if r.OnPaste != nil && isPasteKey(buf[:n]) {
			r.OnPaste()
		}
		for keys := buf[:n]; len(keys) > 0; {
			n, err := r.writePty(keys)
			if errors.Is(err, unix.EAGAIN) {
				time.Sleep(time.Millisecond)
			} else if err != nil {
				return
			}
			keys = keys[max(n, 0):]
		}
	}
}

func (r *Relay) writePty(keys []byte) (int, error) {
	r.input.Lock()
	defer r.input.Unlock()
	if r.closed {
		return 0, os.ErrClosed
	}
	return unix.Write(r.pty, keys)
}

// read takes what is typed, if it is the command's. It returns -1 when there will be no more.
func (r *Relay) read(buf []byte, ready bool) (int, mode) {
	r.input.Lock()
	defer r.input.Unlock()
	if r.closed {
		return -1, idle
	}
	mode := r.adjust()
	if mode == idle || !ready || readable(0, r.in) < 0 { // a question may have taken the keys
		return 0, mode
	}
	if mode == lines && !r.lineIsTheCommands() {
		return 0, idle
	}
	n, err := unix.Read(r.in, buf[:len(buf)-1])
	switch {
	case errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN):
		return 0, mode
	case err != nil, n == 0 && mode == raw:
		return -1, mode
	case mode == lines:
		r.output.Lock()
		r.echo = append(r.echo, buf[:n]...)
		r.output.Unlock()
		if n == 0 || buf[n-1] != '\n' { // the user ended it with Ctrl-D
			buf[n] = r.initial.Cc[unix.VEOF]
			n++
		}
	case r.saved != nil && bytes.IndexByte(buf[:n], r.saved.Cc[unix.VINTR]) >= 0:
		r.interrupted.Store(true)
	}
	return n, mode
}
