package stream

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// MaxHead is the most bytes in a TLS hello, or in the head of an HTTP request.
const MaxHead = 64 << 10

// Few heads are long, and those arrive in a moment. Thousands that never end must not fill memory.
const (
	usualHead    = 8 << 10
	maxLongHeads = 256
)

var longHeads atomic.Int32

// A Sighting is a host that a client names on a connection.
type Sighting struct {
	Protocol Protocol
	Host     string // as it was sent; an HTTP host may have a port
	Tunnel   bool   // the host of a CONNECT, which is not on this connection's port
}

// A Malformed is a hello or a request that could name any host.
type Malformed struct{ Protocol Protocol }

func (m Malformed) Error() string {
	what := "HTTP request"
	if m.Protocol == TLS {
		what = "TLS hello"
	}
	return fmt.Sprintf("the %s is malformed or too long", what)
}

// Inspect copies what the client sends, unchanged. It holds back a TLS hello and the head of each
// HTTP request until check has passed the host in it, and stops at the first error from check.
// Nothing else is ever held, so other protocols are not delayed.
func Inspect(server io.Writer, client net.Conn, check func(Sighting) error) error {
	g := &gate{client: client, server: server}
	g.ahead = bufio.NewReaderSize(g, smallBuffer)
	var err error
	switch Identify(g.ahead) {
	case TLS:
		err = g.hello(check)
	case HTTP:
		err = g.requests(check)
	}
	if g.err != nil && !errors.Is(g.err, io.EOF) {
		return g.err
	}
	if err != nil {
		return err
	}
	if err := g.release(0); err != nil {
		return err
	}
	return Copy(server, client, -1)
}

// A gate lets a parser read the client's bytes, and sends them on when the parser asks for more:
// by then it has seen them all and has not objected.
type gate struct {
	client  net.Conn
	server  io.Writer
	ahead   *bufio.Reader // reads from the gate
	held    []byte
	holding bool // keep everything, until the parser has its verdict
	long    bool // counted in longHeads
	started bool // something has been sent on
	err     error
}

func (g *gate) Read(p []byte) (int, error) {
	opensAsTLS := !g.started && startsLikeTLS(g.held)
	holding := g.holding || opensAsTLS
	if holding && !g.mayHoldMore() {
		return 0, io.ErrShortBuffer
	}
	if g.err == nil && !holding {
		g.err = g.release(0)
	}
	if g.err != nil {
		return 0, g.err
	}
	n, err := g.client.Read(p)
	g.held, g.err = append(g.held, p[:n]...), err
	return n, err
}

func (g *gate) mayHoldMore() bool {
	if len(g.held) > usualHead && !g.long {
		g.long = true
		return longHeads.Add(1) <= maxLongHeads
	}
	return len(g.held) <= MaxHead
}

// hold keeps everything back until the function that it returns is called.
func (g *gate) hold() (done func()) {
	g.holding = true
	return func() {
		if g.long {
			longHeads.Add(-1)
		}
		g.holding, g.long = false, false
	}
}

// release sends on all but the last keep bytes.
func (g *gate) release(keep int) error {
	cut := max(len(g.held)-keep, 0)
	passed := g.held[:cut]
	g.started = g.started || cut > 0
	err := write(g.server, passed)
	if len(g.held) > 2*usualHead {
		g.held = bytes.Clone(g.held[cut:]) // lets go of a long head
	} else {
		g.held = append(g.held[:0], g.held[cut:]...)
	}
	return err
}

// hello lets crypto/tls read the hello, however it is split into records and packets.
func (g *gate) hello(check func(Sighting) error) error {
	defer g.hold()()
	var info *tls.ClientHelloInfo
	_ = tls.Server(readOnly{g.client, g.ahead}, &tls.Config{
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			info = hello
			return nil, io.EOF // that was all that was wanted
		},
	}).Handshake()
	switch {
	case info == nil:
		return Malformed{TLS}
	case info.ServerName == "":
		return nil
	}
	return check(Sighting{Protocol: TLS, Host: info.ServerName})
}

// requests follows the client's requests for as long as it speaks HTTP/1.
func (g *gate) requests(check func(Sighting) error) error {
	for more := true; more; more = Identify(g.ahead) == HTTP {
		request, err := g.head()
		if err != nil {
			return err
		}
		if request.Host != "" {
			if err := check(Sighting{HTTP, request.Host, request.Method == http.MethodConnect}); err != nil {
				return err
			}
		}
		if err := g.body(request); err != nil {
			return err
		}
	}
	return nil
}

func (g *gate) head() (*http.Request, error) {
	if err := g.release(g.ahead.Buffered()); err != nil {
		return nil, err
	}
	defer g.hold()()
	for {
		if b, err := g.ahead.Peek(1); err != nil || (b[0] != '\r' && b[0] != '\n') {
			break
		}
		_, _ = g.ahead.Discard(1) // it has just been seen
	}
	request, err := http.ReadRequest(g.ahead)
	if err != nil {
		return nil, Malformed{HTTP}
	}
	return request, nil
}

func (g *gate) body(request *http.Request) error {
	if rest := request.ContentLength - int64(g.ahead.Buffered()); rest > 0 {
		g.ahead.Reset(g)
		if err := g.release(0); err != nil {
			return err
		}
		return Copy(g.server, g.client, rest)
	}
	if _, err := io.Copy(io.Discard, request.Body); err != nil && g.err == nil {
		return Malformed{HTTP}
	}
	return nil
}

// readOnly keeps the alerts of a parser from reaching the client.
type readOnly struct {
	net.Conn
	r io.Reader
}

func (c readOnly) Read(p []byte) (int, error) { return c.r.Read(p) }
func (readOnly) Write(p []byte) (int, error)  { return len(p), nil }
