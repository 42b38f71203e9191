package stream

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"time"
)

// CloseWrite ends the sending side of conn, if it has one of its own.
func CloseWrite(conn net.Conn) error {
	if c, ok := conn.(interface{ CloseWrite() error }); ok {
		return c.CloseWrite()
	}
	return conn.Close()
}

// Reset closes conn so that its peer sees a failure, not an end.
func Reset(conn net.Conn) {
	for {
		wrapper, ok := conn.(interface{ NetConn() net.Conn })
		if !ok {
			break
		}
		conn = wrapper.NetConn()
	}
	if c, ok := conn.(interface{ SetLinger(int) error }); ok {
		_ = c.SetLinger(0) // fails only if it is closed already
	}
	conn.Close()
}

// A Peeker is a connection that can be read ahead.
type Peeker struct {
	net.Conn
	Ahead *bufio.Reader
}

// NewPeeker wraps conn.
func NewPeeker(conn net.Conn) *Peeker { return &Peeker{conn, bufio.NewReaderSize(conn, smallBuffer)} }

func (p *Peeker) Read(b []byte) (int, error) { return p.Ahead.Read(b) }

// CloseWrite ends the sending side.
func (p *Peeker) CloseWrite() error { return CloseWrite(p.Conn) }

// NetConn returns the wrapped connection.
func (p *Peeker) NetConn() net.Conn { return p.Conn }

// ClientOpens waits until either side speaks. If that is the client, it returns what it speaks.
func ClientOpens(client, server *Peeker) Protocol {
	spoke := make(chan Protocol, 2)
	go func() { spoke <- Identify(client.Ahead) }()
	go func() { _, _ = server.Ahead.Peek(1); spoke <- Opaque }()
	first := <-spoke
	setDeadlines := func(t time.Time) { _, _ = client.SetReadDeadline(t), server.SetReadDeadline(t) }
	setDeadlines(time.Unix(1, 0))
	<-spoke
	setDeadlines(time.Time{})
	return first
}

// Unread returns conn with early put back before what it has yet to give.
func Unread(early []byte, conn net.Conn) net.Conn {
	if len(early) == 0 {
		return conn
	}
	return &Peeker{conn, bufio.NewReaderSize(io.MultiReader(bytes.NewReader(bytes.Clone(early)), conn), smallBuffer)}
}
