package netns

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"

	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

// A Stack serves one link.
type Stack struct {
	ctx     context.Context
	cancel  context.CancelFunc
	handler Handler
	wire    *wire
	queries chan struct{} // one token for each query being answered

	tcpOnce   sync.Once // many commands never connect, and pay nothing
	tcp       *terminator
	closeOnce sync.Once
}

// Serve hands the traffic on a link from Setup to h, until Close. It closes the file.
func Serve(link *os.File, h Handler) (*Stack, error) {
	defer link.Close()
	socket, spare, err := unpack(link)
	if err != nil {
		return nil, fmt.Errorf("take over the link: %w", err)
	}
	w, err := newWire(socket, spare)
	if err != nil {
		abandon(socket, spare)
		return nil, fmt.Errorf("take over the link: %w", err)
	}
	s := newStack(w, h)
	w.start(s.deliver)
	return s, nil
}

func newStack(w *wire, h Handler) *Stack {
	ctx, cancel := context.WithCancel(context.Background())
	return &Stack{ctx: ctx, cancel: cancel, handler: h, wire: w, queries: make(chan struct{}, maxQueries)}
}

// Close resets every connection. It waits neither for the Handler nor for the kernel.
func (s *Stack) Close() error {
	s.closeOnce.Do(func() {
		s.cancel()
		s.wire.stop()
		if s.tcp != nil {
			s.tcp.stack.Close()
		}
		abandon(s.wire.socket, s.wire.spare)
	})
	return nil
}

func (s *Stack) deliver(view *buffer.View) {
	p, ok := parsePacket(view.AsSlice())
	if ok && p.transport == header.TCPProtocolNumber {
		s.tcpOnce.Do(func() { s.tcp = newTerminator(s.ctx, s.wire, s.handler) })
		s.tcp.deliver(p.network, view)
		return
	}
	defer view.Release()
	switch {
	case !ok:
	case p.isQuery():
		s.resolve(p)
	case p.deservesRefusal():
		s.wire.send(p.refusal())
	}
}

func (s *Stack) resolve(p packet) {
	if len(p.payload) > header.UDPMinimumSize+maxQuerySize {
		return
	}
	select {
	case s.queries <- struct{}{}:
	default:
		return // resolvers ask again
	}
	p.whole, p.payload = nil, bytes.Clone(p.payload)
	go func() {
		defer func() { <-s.queries }()
		reply := s.handler.Resolve(s.ctx, header.UDP(p.payload).Payload())
		if len(reply) > 0 && len(reply) <= maxReplySize {
			s.wire.send(p.answer(reply))
		}
	}()
}
