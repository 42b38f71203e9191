package netns

import (
	"context"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv4"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv6"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/waiter"
)

const nic = 1

// A terminator ends the sandbox's TCP connections in gVisor's netstack, whatever their destination.
type terminator struct {
	ctx     context.Context
	handler Handler
	stack   *stack.Stack
	link    *endpoint
	pending atomic.Int64 // connections whose handshake is not over
	budget  budget
}

func newTerminator(ctx context.Context, w *wire, h Handler) *terminator {
	s := stack.New(stack.Options{
		NetworkProtocols:   []stack.NetworkProtocolFactory{ipv4.NewProtocol, ipv6.NewProtocol},
		TransportProtocols: []stack.TransportProtocolFactory{tcp.NewProtocol},
	})
	t := &terminator{ctx: ctx, handler: h, stack: s, link: &endpoint{wire: w}}
	for _, option := range tcpOptions() {
		must(s.SetTransportProtocolOption(tcp.ProtocolNumber, option))
	}
	// The forwarder drops SYNs beyond its limit, so ours, which resets them, comes first.
	s.SetTransportProtocolHandler(tcp.ProtocolNumber,
		tcp.NewForwarder(s, leastBuffer, 2*maxConnections, t.accept).HandlePacket)
	must(s.CreateNIC(nic, t.link))
	must(s.SetPromiscuousMode(nic, true))
	must(s.SetSpoofing(nic, true))
	s.SetRouteTable([]tcpip.Route{
		{Destination: header.IPv4EmptySubnet, NIC: nic},
		{Destination: header.IPv6EmptySubnet, NIC: nic},
	})
	return t
}

func tcpOptions() []tcpip.SettableTransportProtocolOption {
	return []tcpip.SettableTransportProtocolOption{
		&tcpip.TCPSendBufferSizeRangeOption{Min: tcp.MinBufferSize, Default: leastBuffer, Max: largeBuffer},
		&tcpip.TCPReceiveBufferSizeRangeOption{Min: tcp.MinBufferSize, Default: leastBuffer, Max: largeBuffer},
		new(tcpip.TCPRecovery(0)),                             // RACK takes a late goroutine for a loss
		new(tcpip.TCPTimeWaitTimeoutOption(time.Millisecond)), // no segment lingers on this link
		// If netstack sends its last FIN twice, it waits for this long for a FIN that it has had already.
		new(tcpip.TCPLingerTimeoutOption(3 * time.Second)),
	}
}

// must is for calls whose arguments are all constants.
func must(err tcpip.Error) {
	if err != nil {
		panic("netns: " + err.String())
	}
}

func (t *terminator) deliver(network tcpip.NetworkProtocolNumber, view *buffer.View) {
	pkt := stack.NewPacketBuffer(stack.PacketBufferOptions{Payload: detachHeaders(view)})
	t.link.dispatcher.DeliverNetworkPacket(network, pkt)
	pkt.DecRef()
}

// detachHeaders gives the headers a chunk of their own. netstack copies the chunk that they are in.
func detachHeaders(view *buffer.View) buffer.Buffer {
	const headers = 128 // IP and TCP with all their options, and the size of a pooled chunk
	if view.Size() <= headers {
		return buffer.MakeWithView(view)
	}
	packet := buffer.MakeWithData(view.AsSlice()[:headers])
	view.TrimFront(headers)
	_ = packet.Append(view) // it cannot fail
	return packet
}

func (t *terminator) accept(req *tcp.ForwarderRequest) {
	serve, c := t.handshake(req)
	switch {
	case c != nil:
		serve(c)
	case serve != nil:
		serve(nil)
	}
}

func (t *terminator) handshake(req *tcp.ForwarderRequest) (serve func(net.Conn), c *client) {
	defer func() { req.Complete(c == nil) }()
	defer t.pending.Add(-1)
	if t.pending.Add(1)+int64(t.stack.Stats().TCP.CurrentConnected.Value()) > maxConnections {
		return nil, nil
	}
	id := req.ID()
	addr, _ := netip.AddrFromSlice(id.LocalAddress.AsSlice())
	serve, err := t.handler.Connect(t.ctx, netip.AddrPortFrom(addr, id.LocalPort))
	if err != nil {
		return nil, nil
	}
	if t.ctx.Err() != nil {
		return serve, nil
	}
	var queue waiter.Queue
	ep, failure := req.CreateEndpoint(&queue)
	if failure != nil {
		return serve, nil
	}
	return serve, newClient(&queue, ep.(*tcp.Endpoint), &t.budget)
}
