package broker

import (
	"io"
	"net/http"

	"asb/guardian/forge"
)

// A heldAnswer keeps a body from the client until learn has seen it, because the client's next
// request rests on what it says. One that is too long to hold passes on, and teaches nothing.
type heldAnswer struct {
	http.ResponseWriter
	learn   func([]byte)
	status  int
	body    []byte
	passing bool
}

func (h *heldAnswer) WriteHeader(status int) {
	h.status = status
	h.ResponseWriter.WriteHeader(status)
}

func (h *heldAnswer) Write(data []byte) (int, error) {
	if !h.passing && len(h.body)+len(data) <= forge.MaxAnswer {
		h.body = append(h.body, data...)
		return len(data), nil
	}
	h.pass()
	return h.ResponseWriter.Write(data)
}

// end is called when the whole answer has been written.
func (h *heldAnswer) end() {
	if succeeded := h.status/100 == 2; succeeded && !h.passing {
		h.learn(h.body)
	}
	h.pass()
}

func (h *heldAnswer) pass() {
	if len(h.body) > 0 {
		_, _ = h.ResponseWriter.Write(h.body) // the client has gone
	}
	h.passing, h.body = true, nil
}

func (h *heldAnswer) Unwrap() http.ResponseWriter { return h.ResponseWriter }

// An answerHead takes the start of the answer to a request of asb's own, and refuses the rest.
type answerHead struct {
	header http.Header
	most   int
	status int
	body   []byte
}

func (a *answerHead) Header() http.Header    { return a.header }
func (a *answerHead) WriteHeader(status int) { a.status = status }

func (a *answerHead) Write(data []byte) (int, error) {
	if len(a.body) >= a.most {
		return 0, io.ErrShortWrite
	}
	a.body = append(a.body, data...)
	return len(data), nil
}
