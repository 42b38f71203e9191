package stream

import (
	"bufio"
	"bytes"
	"errors"
)

// A Protocol is what a client speaks, as far as its first bytes tell.
type Protocol int

// The protocols.
const (
	undecided Protocol = iota
	Opaque
	TLS
	HTTP
)

const (
	tlsAlert     = 0x15 // servers put up with warnings before the hello
	tlsHandshake = 0x16
	tlsMajor     = 0x03
	longestVerb  = 24
)

// Identify reads ahead no further than it must to tell the protocol.
func Identify(r *bufio.Reader) Protocol {
	for {
		seen, _ := r.Peek(r.Buffered())
		if p := identify(seen); p != undecided {
			return p
		}
		if _, err := r.Peek(len(seen) + 1); errors.Is(err, bufio.ErrBufferFull) {
			return identifyLong(seen)
		} else if err != nil {
			return Opaque
		}
	}
}

func identify(b []byte) Protocol {
	switch {
	case !startsLikeTLS(b):
		return identifyLine(bytes.TrimLeft(b, "\r\n"))
	case len(b) == 1:
		return undecided
	case b[1] == tlsMajor:
		return TLS
	}
	return Opaque
}

func startsLikeTLS(b []byte) bool { return len(b) > 0 && (b[0] == tlsHandshake || b[0] == tlsAlert) }

// identifyLine looks for METHOD TARGET HTTP/1.x, as loosely as a server might.
func identifyLine(b []byte) Protocol {
	line, _, whole := bytes.Cut(b, []byte("\n"))
	verb, _, _ := bytes.Cut(line, []byte(" "))
	notLetter := func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && r != '-' && r != '_' }
	if len(verb) > longestVerb || bytes.ContainsFunc(verb, notLetter) {
		return Opaque
	}
	if !whole {
		return undecided
	}
	if words := bytes.Fields(line); len(words) >= 3 && bytes.HasPrefix(words[len(words)-1], []byte("HTTP/1.")) {
		return HTTP
	}
	return Opaque
}

// identifyLong judges a line that is longer than the buffer by its second word.
func identifyLong(b []byte) Protocol {
	_, target, spaced := bytes.Cut(b, []byte(" "))
	if !spaced || bytes.HasPrefix(target, []byte("/")) || bytes.HasPrefix(target, []byte("http")) {
		return HTTP
	}
	return Opaque
}
