// Package web serves HTTP on connections that have already been accepted.
package web

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"asb/guardian/internal/stream"
)

const patience = time.Second // for a client that is about to be refused

// Serve answers the requests on conn until it closes or ctx ends. A *tls.Conn may speak HTTP/2.
func Serve(ctx context.Context, conn net.Conn, handler http.Handler) {
	defer context.AfterFunc(ctx, func() { stream.Reset(conn) })()
	l := &listener{conn: conn, addr: conn.LocalAddr(), done: make(chan struct{})}
	var running sync.RWMutex // read-locked by handlers: one that has taken the connection over outlives the server
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			running.RLock()
			defer running.RUnlock()
			handler.ServeHTTP(w, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed || state == http.StateHijacked {
				l.Close()
			}
		},
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:               stream.MaxHead,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     Silent(),
	}
	_ = server.Serve(l) // always the listener's end
	running.Lock()
	defer running.Unlock()
	conn.Close()
}

// Silent returns a logger that keeps net/http off the user's terminal.
func Silent() *log.Logger { return log.New(io.Discard, "", 0) }

// Error answers a request in asb's name.
func Error(w http.ResponseWriter, status int, err error) {
	http.Error(w, "asb: "+err.Error(), status)
}

// Refuse reads a request, for clients that take an early answer for a fault, and then calls Forbid.
func Refuse(conn net.Conn, why error) {
	_ = conn.SetReadDeadline(time.Now().Add(patience))
	_, _ = http.ReadRequest(bufio.NewReader(io.LimitReader(conn, stream.MaxHead)))
	Forbid(conn, why)
}

// Forbid writes a 403 and closes conn. It reads what is left first, or a reset could overtake the answer.
func Forbid(conn net.Conn, why error) {
	defer conn.Close()
	body := fmt.Sprintf("asb: %v\n", why)
	response := http.Response{
		StatusCode: http.StatusForbidden, ProtoMajor: 1, ProtoMinor: 1, Close: true,
		Header:        http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
		ContentLength: int64(len(body)), Body: io.NopCloser(strings.NewReader(body)),
	}
	_ = conn.SetDeadline(time.Now().Add(patience))
	if w := bufio.NewWriter(conn); response.Write(w) == nil && w.Flush() == nil && stream.CloseWrite(conn) == nil {
		_, _ = io.Copy(io.Discard, conn)
	}
}

// A listener gives out one connection, and then waits to be closed.
type listener struct {
	conn net.Conn
	addr net.Addr
	once sync.Once
	done chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	if conn := l.conn; conn != nil {
		l.conn = nil
		return conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.done) })
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }
