package guardian

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"

	"asb/guardian/internal/stream"
	"asb/guardian/internal/web"
	"asb/guardian/policy"
	"asb/internal/rule"
)

const (
	httpPort  = 80
	httpsPort = 443
	maxNamed  = 64 // other hosts that one connection may name
)

// Connect decides a connection that the sandbox is opening to dst, and dials. After an error the
// caller resets it. Otherwise it calls serve once, with nil if the client has gone away.
func (g *Guardian) Connect(ctx context.Context, dst netip.AddrPort) (serve func(client net.Conn), err error) {
	if dst.Port() == dnsPort {
		return g.serveDNS, nil
	}
	alias, _ := g.aliases.name(dst.Addr())
	serve, err = g.connectShown(ctx, g.named(rule.AddrDest(dst)), alias.sight == seenPublic)
	var why *refusal
	if dst.Port() != httpPort || !errors.As(err, &why) {
		return serve, err
	}
	return func(client net.Conn) {
		if client != nil {
			web.Refuse(client, why)
		}
	}, nil
}

// named replaces an alias by its name.
func (g *Guardian) named(d rule.Dest) rule.Dest {
	if alias, ok := g.aliases.name(d.Addr); ok {
		return rule.Dest{Name: alias.name, Port: d.Port}
	}
	return d
}

func (g *Guardian) connect(ctx context.Context, d rule.Dest) (serve func(net.Conn), err error) {
	return g.connectShown(ctx, d, false)
}

// connectShown refuses a name that the client was shown as public and that no longer is, since the
// client has made its own checks on the alias.
func (g *Guardian) connectShown(ctx context.Context, d rule.Dest, shownPublic bool) (serve func(net.Conn), err error) {
	var server net.Conn
	f, err := g.open(ctx, d, func(ctx context.Context, f *flow) (err error) {
		if shownPublic && slices.ContainsFunc(f.addrs, notGlobal) {
			return refuse(d, "it had public addresses when it was looked up, and now has a private one")
		}
		// Proxies expect port 80 as requests, and most refuse to tunnel it.
		if d.Port != httpPort || !f.proxiedByHTTP() {
			server, err = f.dial(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return func(client net.Conn) {
		defer f.close()
		if server != nil {
			defer server.Close()
		}
		switch {
		case client == nil:
		case server == nil:
			f.mediate(client, nil, stream.HTTP)
		case g.config.Broker.Covers(d), !f.mayPassUnseen():
			f.broker(client, server)
		default:
			f.relay(client, server)
		}
	}, nil
}

func (f *flow) proxiedByHTTP() bool { return f.proxied && f.g.upstream.speaksHTTP() }

// relay passes the connection through untouched, checking the host names that it shows.
func (f *flow) relay(client, server net.Conn) {
	if _, sandbox := policy.Sandbox(f.dest); sandbox || f.dest.Name == "localhost" {
		stream.Relay(f.ctx, client, server, nil) // the user opened this very port
		return
	}
	stream.Relay(f.ctx, client, server, func() error {
		var protocol stream.Protocol
		err := stream.Inspect(server, client, func(s stream.Sighting) error {
			protocol = s.Protocol
			return f.checkSighting(s)
		})
		if malformed := (stream.Malformed{}); errors.As(err, &malformed) {
			protocol, err = malformed.Protocol, refuse(f.dest, "%v", err)
		}
		if r := (*refusal)(nil); errors.As(err, &r) {
			f.g.recordRefusal(r)
			if protocol == stream.HTTP {
				web.Forbid(client, r)
			}
		}
		return err
	})
}

func (f *flow) checkSighting(s stream.Sighting) error {
	d, err := rule.ParseDest(s.Host, f.dest.Port)
	if err != nil {
		return refuse(f.dest, "the connection names an invalid host: %v", err)
	}
	if !s.Tunnel {
		d.Port = f.dest.Port
	}
	d = f.g.named(d)
	if d == f.dest {
		return nil
	}
	if known, room := f.remember(d); known {
		return nil
	} else if !room {
		return refuse(f.dest, "the connection names more than %d hosts", maxNamed)
	}
	v := f.g.decide(f.ctx, d)
	if v.Action == policy.Allow && f.g.config.Broker.Restricts(d) {
		v = refuse(d, "it has HTTP rules, so it needs a connection of its own").Verdict
	}
	switch limit := f.g.policy.Load().Limit(d); {
	case v.Action != policy.Allow:
	case limit.Any():
		v = overLimit(d, limit, "it needs a connection of its own").Verdict
	case limit.OneKey && f.g.config.Broker.HoldsKey(d):
		v = refuse(d, "it takes only the agent's credential, so it needs a connection of its own").Verdict
	}
	if v.Action != policy.Allow {
		v.Reason = "named on a connection to " + f.dest.String() + ": " + v.Reason
		return &refusal{d, v}
	}
	f.g.recordContact(d, v, nil)
	return nil
}

// remember notes d for recheck. A refusal ends the connection, so a known host has passed.
func (f *flow) remember(d rule.Dest) (known, room bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known, room = slices.Contains(f.named, d), len(f.named) < maxNamed
	if !known && room {
		f.named = append(f.named, d)
	}
	return known, room
}
