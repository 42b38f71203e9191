package guardian

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"syscall"

	"asb/internal/rule"
)

// From RFC 1928 and RFC 1929.
const (
	socksVersion     = 5
	socksAuthVersion = 1
	socksConnect     = 1

	socksNoAuth   = 0
	socksPassword = 2
	socksNoMethod = 0xff

	socksIPv4 = 1
	socksName = 3
	socksIPv6 = 4

	socksOK          = 0
	socksFailed      = 1
	socksNotAllowed  = 2
	socksUnreachable = 4
	socksRefused     = 5
	socksUnsupported = 7
)

func (c *proxyClient) serveSOCKS() {
	s := &socksConn{rw: c.conn}
	if !c.greet(s) {
		return
	}
	d, status := s.request()
	if status != socksOK {
		s.reply(status)
		return
	}
	serve, err := c.g.connect(c.g.life, d)
	switch {
	case errors.As(err, new(*refusal)):
		s.reply(socksNotAllowed)
	case errors.Is(err, syscall.ECONNREFUSED):
		s.reply(socksRefused)
	case err != nil:
		s.reply(socksUnreachable)
	default:
		s.reply(socksOK)
		serve(c.conn)
	}
}

func (c *proxyClient) greet(s *socksConn) bool {
	s.read(1)
	switch methods := s.counted(); {
	case c.password == "" && bytes.IndexByte(methods, socksNoAuth) >= 0:
		s.write(socksVersion, socksNoAuth)
		return s.err == nil
	case bytes.IndexByte(methods, socksPassword) < 0:
		s.write(socksVersion, socksNoMethod)
		return false
	}
	s.write(socksVersion, socksPassword)
	s.read(1)
	s.counted() // the user
	if !c.accepts(string(s.counted())) {
		s.write(socksAuthVersion, socksFailed)
		return false
	}
	s.write(socksAuthVersion, socksOK)
	return s.err == nil
}

// A socksConn keeps its first error, and reads zeros after it.
type socksConn struct {
	rw  io.ReadWriter
	err error
}

func (s *socksConn) request() (rule.Dest, byte) {
	head := s.read(4)
	var host string
	switch kind := head[3]; kind {
	case socksIPv4:
		host = netip.AddrFrom4([4]byte(s.read(4))).String()
	case socksIPv6:
		host = netip.AddrFrom16([16]byte(s.read(16))).String()
	case socksName:
		host = string(s.counted())
	default:
		return rule.Dest{}, socksFailed
	}
	d, err := rule.NewDest(host, binary.BigEndian.Uint16(s.read(2)))
	switch {
	case head[1] != socksConnect:
		return d, socksUnsupported
	case s.err != nil || err != nil || head[0] != socksVersion || d.Port == 0:
		return d, socksFailed
	}
	return d, socksOK
}

func (s *socksConn) reply(status byte) { s.write(socksVersion, status, 0, socksIPv4, 0, 0, 0, 0, 0, 0) }

func (s *socksConn) counted() []byte { return s.read(int(s.read(1)[0])) }

func (s *socksConn) read(n int) []byte {
	b := make([]byte, n)
	if s.err == nil {
		_, s.err = io.ReadFull(s.rw, b)
	}
	return b
}

func (s *socksConn) write(b ...byte) {
	if s.err == nil {
		_, s.err = s.rw.Write(b)
	}
}
