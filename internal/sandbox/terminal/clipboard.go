package terminal

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	bell       = 0x07
	cancel     = 0x18
	substitute = 0x1a
	escape     = 0x1b
	endString  = 0x9c // ST and OSC as single bytes. In UTF-8 each follows c1Lead
	beginOSC   = 0x9d
	c1Lead     = 0xc2

	maxUndecided = 4096
)

// clipboardCommands are how the operating system commands begin that write or read the clipboard:
// xterm's, kitty's, and iTerm2's under its two numbers.
func clipboardCommands() []string { return []string{"52", "5522", "1337;Copy", "50;Copy"} }

type filterState uint8

const (
	passing     filterState = iota
	afterLead               // of a character that may be beginOSC
	afterEscape             // and what a terminal passes over before the next byte counts
	inNumber                // of an OSC
	inName                  // that follows the number
	dropping
	droppingEscape
)

// A clipboardFilter takes the clipboard's sequences out of a stream, and passes every other byte.
//
// It guarantees that its output holds no such sequence, however the input is cut into reads, and
// whatever is left on both sides of one that it drops. For that it keeps back the start of each
// sequence until it is known to be another, and what it has kept goes with one that it drops.
type clipboardFilter struct {
	state     filterState
	undecided []byte
	number    uint16 // it wraps around, as it does in some terminals
	command   []byte // the OSC so far, less what terminals pass over
	last      []byte // the end of the output
	out       []byte
	dropped   bool
}

// filter returns what the terminal gets for data. It is valid until the next call.
func (f *clipboardFilter) filter(data []byte) []byte {
	f.out = append(f.out[:0], f.last...)
	start := len(f.out)
	for _, c := range data {
		if f.state == passing && c != escape && c != c1Lead && c != beginOSC {
			f.out = append(f.out, c)
		} else {
			f.take(c)
		}
	}
	f.last = append(f.last[:0], f.out[max(0, len(f.out)-utf8.UTFMax):]...)
	return f.out[start:]
}

// finish returns what is still kept back. It cancels an unfinished sequence, which the output of a
// later command could complete.
func (f *clipboardFilter) finish() []byte {
	rest := f.undecided
	if len(rest) > 0 && f.state != afterLead {
		rest = append(rest, cancel)
	}
	f.state, f.undecided = passing, nil
	return rest
}

func (f *clipboardFilter) take(c byte) {
	switch f.state {
	case passing:
		f.inText(c)
	case afterLead:
		switch c {
		case beginOSC:
			f.keep(c, inNumber)
		case escape, c1Lead:
			f.release()
			f.take(c)
		default:
			f.pass(c)
		}
	case afterEscape:
		f.inEscape(c)
	case inNumber, inName:
		f.inCommand(c)
	case dropping, droppingEscape:
		f.inDropped(c)
	}
}

func (f *clipboardFilter) inText(c byte) {
	switch {
	case c == escape:
		f.keep(c, afterEscape)
	case c == c1Lead:
		f.keep(c, afterLead)
	case c == beginOSC && !f.endsCharacter(c):
		f.keep(c, inNumber)
	default:
		f.out = append(f.out, c)
	}
}

// endsCharacter reports whether c is the last byte of a printable character, as it is of ”.
func (f *clipboardFilter) endsCharacter(c byte) bool {
	r, size := utf8.DecodeLastRune(slices.Concat(f.out[max(0, len(f.out)-utf8.UTFMax):], f.undecided, []byte{c}))
	return size > 1 && r != beginOSC
}

func (f *clipboardFilter) inEscape(c byte) {
	switch {
	case c == ']' || c == beginOSC:
		f.keep(c, inNumber)
	case c == escape || c == bell || c >= utf8.RuneSelf || passedOver(c):
		f.keep(c, afterEscape)
	case c == '\\':
		// tmux sends one ESC on for each two. A string that ended in one would leave it to be completed.
		if n := len(f.undecided) - len(bytes.TrimRight(f.undecided, "\x1b")); n%2 == 1 {
			f.undecided = f.undecided[:len(f.undecided)-n+1]
		}
		f.pass(c)
	default:
		f.pass(c)
	}
}

// passedOver reports whether a terminal stays in a sequence at c, and does not take c for a part of it.
func passedOver(c byte) bool {
	return c == 0x7f || (c < ' ' && c != bell && c != cancel && c != substitute && c != escape)
}

func (f *clipboardFilter) inCommand(c byte) {
	isPadding := len(f.command) == 0 && strings.IndexByte("0+ ", c) >= 0
	switch {
	case len(f.undecided) >= maxUndecided:
		f.drop(c)
	case passedOver(c) || isPadding:
		f.undecided = append(f.undecided, c)
	case f.state == inNumber && '0' <= c && c <= '9':
		f.number = 10*f.number + uint16(c-'0')
		f.undecided, f.command = append(f.undecided, c), append(f.command, c)
	default:
		f.decide(c)
	}
}

// decide takes a byte that follows an OSC's number.
func (f *clipboardFilter) decide(c byte) {
	if f.state == inNumber && len(f.command) > 0 {
		f.command = fmt.Append(f.command[:0], f.number)
	}
	before, with := string(f.command), string(append(f.command, c))
	begins := func(start string) bool {
		return slices.ContainsFunc(clipboardCommands(), func(s string) bool { return strings.HasPrefix(s, start) })
	}
	kept := func(c byte) bool { return bytes.IndexByte(f.undecided, c) >= 0 }
	switch {
	case slices.Contains(clipboardCommands(), before):
		f.drop(c)
	case c == escape && begins(before) && kept(']'):
		f.drop(c) // a multiplexer could join it to a rest that comes in another string
	case before == "" && kept(escape) && kept(beginOSC):
		f.inEscape(c) // a terminal that knows no beginOSC may have passed over it
	case c == beginOSC && !f.endsCharacter(c):
		f.keep(c, inNumber)
	case c == escape || c == c1Lead:
		f.keep(c, afterEscape)
	case begins(with):
		f.state, f.undecided, f.command = inName, append(f.undecided, c), append(f.command, c)
	default:
		f.pass(c)
	}
}

// inDropped looks for the end of the sequence. Any ESC ends it, and may begin the next.
func (f *clipboardFilter) inDropped(c byte) {
	switch {
	case c == escape:
		f.state = droppingEscape
	case f.state == droppingEscape && c != '\\':
		f.keep(escape, afterEscape)
		f.take(c)
	case f.state == droppingEscape, c == bell, c == cancel, c == substitute, c == endString:
		f.state = passing
	}
}

func (f *clipboardFilter) keep(c byte, next filterState) {
	if len(f.undecided) < maxUndecided || next == inNumber {
		f.undecided = append(f.undecided, c)
	}
	f.state, f.number, f.command = next, 0, f.command[:0]
}

// pass lets through what was kept back, and c, which has shown it to be harmless.
func (f *clipboardFilter) pass(c byte) {
	f.release()
	f.out = append(f.out, c)
}

func (f *clipboardFilter) release() {
	f.state, f.out, f.undecided = passing, append(f.out, f.undecided...), f.undecided[:0]
}

func (f *clipboardFilter) drop(c byte) {
	f.state, f.undecided, f.dropped = dropping, f.undecided[:0], true
	f.inDropped(c)
}
