package terminal

import (
	"bytes"
	"time"

	"golang.org/x/sys/unix"
)

// Hold calls say, which writes to stderr, as soon as that cannot spoil the command's screen: at
// once, or when the command is back to plain lines, or when it has ended. A nil Relay holds nothing.
func (r *Relay) Hold(say func()) {
	if r == nil || !r.Streams[2] {
		say()
		return
	}
	r.output.Lock()
	defer r.output.Unlock()
	r.held = append(r.held, say)
	r.release()
	if len(r.held) == 1 {
		go r.awaitPlainLines()
	}
}

// awaitPlainLines is for a change of mode that no output follows.
func (r *Relay) awaitPlainLines() {
	for waiting := true; waiting; {
		time.Sleep(recheck)
		r.output.Lock()
		r.release()
		waiting = len(r.held) > 0
		r.output.Unlock()
	}
}

// release prints what is held, unless the command is on the alternate screen or reads single keys.
func (r *Relay) release() {
	if len(r.held) == 0 {
		return
	}
	if r.showing {
		mode, err := unix.IoctlGetTermios(r.pty, getTermios)
		if readsKeys := err == nil && mode.Lflag&unix.ICANON == 0; readsKeys || r.alternate {
			return
		}
	}
	for _, say := range r.held {
		say()
	}
	r.held = nil
}

// trackScreen notes whether the command's output has left the terminal on its alternate screen.
func (r *Relay) trackScreen(data []byte) {
	const toggle = "\x1b[?1049" // and then h or l
	seam := append(r.tail, data[:min(len(data), len(toggle))]...)
	for _, part := range [][]byte{seam, data} {
		for {
			_, rest, found := bytes.Cut(part, []byte(toggle))
			if !found || len(rest) == 0 {
				break
			}
			r.alternate, part = rest[0] == 'h', rest
		}
	}
	if len(data) > len(toggle) {
		seam = data
	}
	r.tail = append(r.tail[:0], seam[max(len(seam)-len(toggle), 0):]...)
}

func (r *Relay) setShowing(showing bool) {
	r.output.Lock()
	defer r.output.Unlock()
	r.showing = showing
	r.release()
}
