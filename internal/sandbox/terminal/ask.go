package terminal

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/text"
)

// Patience is how long a question waits. No answer means no.
const Patience = time.Minute

// settle is how long the keyboard must be still before keys count as an answer. That drops what
// was being typed, and the terminal's replies to queries that the command sent.
const settle = 700 * time.Millisecond

const (
	// takeScreen ends a sequence that the command left open, undoes colours and character sets
	// that could disguise the question, and asks for plain keys.
	takeScreen = "\x18\x1b\\\x1b[0m\x0f\x1b(B\x1b[>0u\r\n\x1b[J"
	giveScreen = "\r\n\x1b[<u"
	clearLine  = "\r\x1b[K"
)

// A Question is answered with one of its keys, and Enter.
type Question struct {
	Lines  []string
	Prompt string
	Keys   string
}

// Ask pauses the command's input and output, and returns the key that the user chose. It returns
// 0 if asb is in the background, the user cancels, or ctx ends first.
func (r *Relay) Ask(ctx context.Context, q Question) byte {
	r.input.Lock()
	defer r.input.Unlock()
	if r.master == nil || r.closed || !r.foreground() {
		return 0
	}
	r.output.Lock()
	defer r.output.Unlock()
	r.makeRaw()
	r.write([]byte(takeScreen))
	for _, line := range q.Lines {
		r.write([]byte("asb: " + text.Safe(line) + "\r\n"))
	}
	key := r.readAnswer(ctx, q)
	r.write([]byte(giveScreen))
	r.adjust()
	r.redraw()
	return key
}

func (r *Relay) readAnswer(ctx context.Context, q Question) byte {
	var chosen byte
	buf := make([]byte, 256)
	woken := int(r.woken.Fd())
	for open, still := false, time.Now(); ctx.Err() == nil; {
		if !open && time.Since(still) >= settle {
			open = true
			r.write([]byte(clearLine + "asb: " + text.Safe(q.Prompt) + " "))
		}
		switch readable(recheck, woken, r.in) {
		case woken:
			return 0
		case -1:
			continue
		}
		n, _ := unix.Read(r.in, buf)
		if n <= 0 {
			return 0
		}
		for _, key := range buf[:n] {
			switch {
			case key == 'C'&0x1f || key == 'D'&0x1f:
				return 0
			case open && (key == '\r' || key == '\n'):
				return chosen
			case open && chosen == 0 && strings.IndexByte(q.Keys, key) >= 0:
				chosen = key
				r.write([]byte{key})
			default: // not an answer, so whatever follows at once is not one either
				chosen, open, still = 0, false, time.Now()
				r.write([]byte(clearLine))
			}
		}
	}
	return 0
}

// redraw has a full-screen program paint itself again. Many do so only if the size really changes.
func (r *Relay) redraw() {
	size, err := unix.IoctlGetWinsize(r.pty, unix.TIOCGWINSZ)
	if err != nil || size.Col < 2 {
		return
	}
	size.Col--
	_ = unix.IoctlSetWinsize(r.pty, unix.TIOCSWINSZ, size)
	time.Sleep(recheck)
	r.Resize()
}
