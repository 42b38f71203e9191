package guardian

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"asb/guardian/broker"
	"asb/guardian/internal/stream"
	"asb/guardian/internal/web"
)

const (
	handshakeTimeout = 30 * time.Second
	spareLasts       = 5 * time.Second // servers soon hang up on a connection that has said nothing
	idleTimeout      = 30 * time.Second
	maxResponseHead  = 256 << 10
	streamBuffer     = 1 << 20 // of a response that the client is slow to read
	maxFrame         = 128 << 10
	maxIdle          = 32 // for an HTTP/2 client of a server that has only HTTP/1
)

// broker serves a connection to a host with secrets, HTTP rules or a limit.
func (f *flow) broker(clientConn, serverConn net.Conn) {
	client, server := stream.NewPeeker(clientConn), stream.NewPeeker(serverConn)
	stop := context.AfterFunc(f.ctx, func() { stream.Reset(client) })
	defer stop()
	switch protocol := stream.ClientOpens(client, server); {
	case protocol != stream.Opaque:
		f.mediate(client, server, protocol)
	case f.g.config.Broker.Restricts(f.dest):
		f.refuseOpaque(client, server, refuse(f.dest, "it has HTTP rules, and this is not HTTP"))
	case f.mayPassUnseen(), f.isPermittedSSH(server):
		f.relay(client, server) // git over SSH, say: there is nowhere to put a secret
	case f.opaqueIsApproved(client, server):
		f.relay(client, server)
	default:
		f.refuseOpaque(client, server, overLimit(f.dest, f.limit(), "this is not HTTP, so it could be an upload"))
	}
}

func (f *flow) refuseOpaque(client, server *stream.Peeker, why *refusal) {
	if client.Ahead.Buffered()+server.Ahead.Buffered() > 0 {
		f.g.recordRefusal(why)
	}
	stream.Reset(client)
}

// mediate takes the client's requests and makes them anew, first on server if there is one.
func (f *flow) mediate(client, server net.Conn, protocol stream.Protocol) {
	link := f.link(server, protocol == stream.TLS)
	defer link.Transport.CloseIdleConnections()
	if link.TLS {
		conn, err := f.g.config.Broker.Accept(f.ctx, stream.WriteBatches(client), link)
		if errors.Is(err, broker.ErrDistrust) {
			f.recordDistrust(err)
		}
		if err != nil {
			return
		}
		// The server is spoken to as the client would: HTTP/2 costs more for one request at a time.
		client, link.Transport.ForceAttemptHTTP2 = conn, conn.(*tls.Conn).ConnectionState().NegotiatedProtocol == "h2"
	}
	web.Serve(f.ctx, client, f.g.config.Broker.Handler(link))
}

func (f *flow) link(server net.Conn, secure bool) broker.Link {
	link := broker.Link{
		Dest:      f.dest,
		TLS:       secure,
		Loopback:  f.onLoopback(),
		Transport: f.transport(server, secure),
		Refused:   func(reason string) error { r := refuse(f.dest, "%s", reason); f.g.recordRefusal(r); return r },
		Failed:    func(err error) { f.g.recordContact(f.dest, f.verdict, unseen{err}) },
		Terms:     f.terms,
		Ask:       f.askUpload,
		Beyond:    f.beyond,
		Denied:    f.denied,
	}
	if link.Transport.Proxy != nil { // a proxy's error page may quote the request
		link.Conceal = strings.TrimRight(f.g.upstream.basic, "=")
	}
	return link
}

// onLoopback reports whether the user, and not a resolver, has put the destination on loopback.
func (f *flow) onLoopback() bool {
	_, known := f.g.policy.Load().Address(f.dest)
	elsewhere := func(a netip.Addr) bool { return !a.IsLoopback() }
	return (known || f.dest.Name == "localhost") && len(f.addrs) > 0 && !slices.ContainsFunc(f.addrs, elsewhere)
}

func (f *flow) transport(server net.Conn, secure bool) *http.Transport {
	spare := make(chan net.Conn, 1)
	if server != nil {
		spare <- server
	}
	dialled := time.Now()
	t := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			select {
			case conn := <-spare:
				if time.Since(dialled) < spareLasts {
					return stream.ReadBatches(conn), nil
				}
				conn.Close()
			default:
			}
			return f.bind(f.dial(ctx))
		},
		MaxIdleConnsPerHost:    maxIdle,
		DisableCompression:     true,
		TLSHandshakeTimeout:    handshakeTimeout,
		IdleConnTimeout:        idleTimeout,
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: maxResponseHead,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: streamBuffer, MaxReadFrameSize: maxFrame},
	}
	if secure {
		t.TLSClientConfig = &tls.Config{RootCAs: f.g.roots()}
	} else if server == nil && f.proxiedByHTTP() {
		t.Proxy, t.DialContext = http.ProxyURL(f.g.upstream.url), nil
		if f.g.upstream.url.Scheme == "https" {
			t.TLSClientConfig = &tls.Config{RootCAs: f.g.roots()}
		}
	}
	return t
}

// bind closes a new connection when the flow ends.
func (f *flow) bind(conn net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return boundConn{stream.ReadBatches(conn), context.AfterFunc(f.ctx, func() { conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
