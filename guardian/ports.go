package guardian

import (
	"context"
	"net"

	"asb/guardian/internal/stream"
	"asb/guardian/policy"
	"asb/internal/rule"
	"asb/internal/wire"
)

// ServeHostPort joins the clients of l to that port on the host's loopback, until l is closed.
func (g *Guardian) ServeHostPort(l net.Listener, port uint16) {
	g.accept(l, func(client net.Conn) {
		serve, err := g.connect(g.life, rule.Dest{Name: "localhost", Port: port})
		if err != nil {
			stream.Reset(client)
			return
		}
		serve(client)
	})
}

// NoteClosedHostPort logs that the sandbox's own loopback refused a port at which the host listens.
func (g *Guardian) NoteClosedHostPort(port uint16) {
	g.recordRefusal(&refusal{rule.Dest{Name: "localhost", Port: port}, policy.ClosedHostPort(port)})
}

// Publish joins the clients of l to what dial reaches inside the sandbox, until l is closed.
func (g *Guardian) Publish(l net.Listener, dial func(context.Context) (net.Conn, error)) {
	g.accept(l, func(client net.Conn) {
		server, err := dial(g.life)
		if err != nil {
			stream.Reset(client)
			return
		}
		stream.Relay(g.life, client, server, nil)
	})
}

func (g *Guardian) accept(l net.Listener, serve func(net.Conn)) {
	for client := range wire.Clients(l) {
		if g.accepted.Add(1) > maxFlows {
			g.accepted.Add(-1)
			stream.Reset(client)
			continue
		}
		go func() {
			defer g.accepted.Add(-1)
			serve(client)
		}()
	}
}
