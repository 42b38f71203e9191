package wire

import (
	"net"
	"slices"
	"syscall"
	"testing"
)

// A scripted listener fails or accepts, as its errors say, and is then closed.
type scripted struct {
	net.Listener
	errs []error
}

func (s *scripted) Accept() (net.Conn, error) {
	if len(s.errs) == 0 {
		return nil, &net.OpError{Op: "accept", Err: net.ErrClosed}
	}
	err := s.errs[0]
	s.errs = s.errs[1:]
	return &net.UnixConn{}, err
}

func TestClientsOutlastsAPassingError(t *testing.T) {
	l := &scripted{errs: []error{nil, syscall.EMFILE, syscall.ENOBUFS, nil}}
	if clients := slices.Collect(Clients(l)); len(clients) != 2 {
		t.Errorf("got %d clients of 2", len(clients))
	}
}
