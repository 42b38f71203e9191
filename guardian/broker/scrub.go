package broker

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

func (x *exchange) scrub(s string) string {
	for _, secret := range x.swaps(shortestInHeader) {
		s = strings.ReplaceAll(s, secret.real, secret.standIn)
	}
	return s
}

func (x *exchange) scrubHeader(header http.Header) {
	if len(x.secrets)+len(x.encoded)+len(x.masks) == 0 {
		return
	}
	for name, values := range header {
		for i, value := range values {
			values[i] = x.scrub(value)
		}
		inName := func(s swap) bool { return strings.Contains(strings.ToLower(name), strings.ToLower(s.real)) }
		if slices.ContainsFunc(x.swaps(shortestInBody), inName) {
			delete(header, name)
		}
	}
}

// A scrubbingWriter scrubs every header block, those of 1xx responses too.
type scrubbingWriter struct {
	http.ResponseWriter
	x *exchange
}

func (w scrubbingWriter) WriteHeader(status int) {
	w.x.scrubHeader(w.Header())
	w.ResponseWriter.WriteHeader(status)
}

func (w scrubbingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// scrubBody leaves out streams: holding back what may be the start of a secret could stall them.
func (x *exchange) scrubBody(r *http.Response) error {
	if r.StatusCode == http.StatusSwitchingProtocols {
		x.scrubHeader(r.Header) // it is written without WriteHeader
		r.Status = ""
		return nil
	}
	swaps := slices.DeleteFunc(x.swaps(shortestInBody), func(s swap) bool { return len(s.real) != len(s.standIn) })
	whole := r.ContentLength >= 0 || r.StatusCode >= http.StatusBadRequest ||
		strings.HasPrefix(r.Header.Get("Content-Type"), "application/json")
	if whole && len(swaps) > 0 {
		r.Body = &scrubbingBody{ReadCloser: r.Body, swaps: swaps, buffer: make([]byte, 0, 32<<10)}
	}
	return nil
}

// A scrubbingBody overwrites secrets with stand-ins of the same length, however they are split.
type scrubbingBody struct {
	io.ReadCloser
	swaps  []swap
	buffer []byte
	ready  []byte // scrubbed, and not yet given out
	held   []byte // what follows, which may be the start of a secret
	err    error
}

func (b *scrubbingBody) Read(p []byte) (int, error) {
	for len(b.ready) == 0 {
		if b.err != nil {
			return 0, b.err
		}
		b.refill()
	}
	n := copy(p, b.ready)
	b.ready = b.ready[n:]
	return n, nil
}

func (b *scrubbingBody) refill() {
	data := slices.Grow(append(b.buffer[:0], b.held...), 1)
	n, err := b.ReadCloser.Read(data[len(data):cap(data)])
	data, b.err = data[:len(data)+n], err
	for _, s := range b.swaps {
		for rest := data; ; {
			i := bytes.Index(rest, []byte(s.real))
			if i < 0 {
				break
			}
			rest = rest[i+copy(rest[i:], s.standIn):]
		}
	}
	cut := len(data)
	if err == nil {
		cut -= b.unfinished(data)
	}
	b.buffer, b.ready, b.held = data, data[:cut], data[cut:]
}

// unfinished returns how much of the end of data to hold back. That must not depend on whether it
// is the start of a secret, or the sizes of the parts would let a client guess one byte by byte.
func (b *scrubbingBody) unfinished(data []byte) int {
	longest, ends := 0, "\n}]" // a message in a stream ends in one of these
	for _, s := range b.swaps {
		longest = max(longest, len(s.real))
		if strings.ContainsAny(s.real, ends) {
			ends = "\n"
		}
	}
	tail := data[max(len(data)-longest+1, 0):]
	return len(tail) - 1 - bytes.LastIndexAny(tail, ends)
}
