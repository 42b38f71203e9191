// Package broker makes a sandbox's HTTP requests for it. On the way it holds them to the HTTP
// rules and the limit on uploads, puts secrets in place of their stand-ins, and takes secrets out
// of the responses.
//
// A secret is sent only to its own hosts, over verified TLS or over loopback. The broker cannot
// stop such a host from giving it back in a form that it does not recognise.
package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"asb/guardian/forge"
	"asb/guardian/policy"
	"asb/internal/credential/login"
	"asb/internal/rule"
)

// A Broker holds the secrets and the HTTP rules of one sandbox.
type Broker struct {
	secrets   []policy.Secret
	logins    logins
	rules     []policy.HTTPRule
	hosts     []rule.Host
	authority func() (*authority, error) // made at the first call; nil if there are no hosts
	running   atomic.Int32               // requests
	buffers   buffers
	forge     forge.Reader
}

// A Link is one client's way to one checked destination.
type Link struct {
	Dest      rule.Dest
	TLS       bool
	Loopback  bool            // plain HTTP on it does not leave the machine
	Transport *http.Transport // reaches Dest and nothing else
	Conceal   string          // a credential that Transport adds, and that no response may show

	Refused func(reason string) error // records a refusal, and words it for the client
	Failed  func(error)

	Terms  func() Terms                              // asked for each request
	Beyond func(context.Context, policy.Limit) error // judges a request outside the limit's Paths
	Ask    func(context.Context, Upload) error       // returns nil if the user has said yes
	Denied func(Refusal) error                       // Refused, with a fix
}

// New returns a Broker, with an authority for the hosts of secrets, rules and logins, and for those
// whose links may have a Limit.
func New(secrets []policy.Secret, rules []policy.HTTPRule, limited []rule.Host, files ...login.File) (*Broker, error) {
	kept, err := openLogins(files, slices.ContainsFunc(secrets, func(s policy.Secret) bool { return s.Model }))
	if err != nil {
		return nil, err
	}
	b := &Broker{secrets: secrets, rules: rules, logins: kept, hosts: slices.Clone(kept.hosts)}
	for _, s := range secrets {
		b.hosts = append(b.hosts, s.Hosts...)
	}
	for _, r := range rules {
		b.hosts = append(b.hosts, r.Host)
	}
	if all := slices.Concat(b.hosts, limited); len(all) > 0 {
		b.authority = sync.OnceValues(func() (*authority, error) { return newAuthority(all) })
	}
	return b, nil
}

// Certificate returns the authority's certificate in DER, or nil if there is none.
func (b *Broker) Certificate() ([]byte, error) {
	if b.authority == nil {
		return nil, nil
	}
	a, err := b.authority()
	if err != nil {
		return nil, fmt.Errorf("make the sandbox's certificate authority: %w", err)
	}
	return a.cert.Raw, nil
}

// Covers reports whether a secret, a login or an HTTP rule names d.
func (b *Broker) Covers(d rule.Dest) bool { return anyNames(b.hosts, d) }

// Restricts reports whether an HTTP rule names d.
func (b *Broker) Restricts(d rule.Dest) bool {
	return slices.ContainsFunc(b.rules, func(r policy.HTTPRule) bool { return names(r.Host, d) })
}

// HoldsKey reports whether an agent's credential is brokered for d.
func (b *Broker) HoldsKey(d rule.Dest) bool {
	isKey := func(s policy.Secret) bool { return s.Model && anyNames(s.Hosts, d) }
	return slices.ContainsFunc(b.secrets, isKey) || b.logins.serve(d)
}

// Accept ends the client's TLS as the server of a covered destination. It closes client if it fails.
func (b *Broker) Accept(ctx context.Context, client net.Conn, link Link) (net.Conn, error) {
	const otherName = "the TLS server name %.100q is not the connection's host"
	offered := false
	conn := tls.Server(client, &tls.Config{
		NextProtos:             []string{"h2", "http/1.1"},
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName != "" && !sameHost(hello.ServerName, link.Dest) {
				return nil, link.Refused(fmt.Sprintf(otherName, hello.ServerName))
			}
			if b.authority == nil {
				return nil, link.Refused("the sandbox has no authority for it; start it again")
			}
			a, err := b.authority()
			if err != nil {
				return nil, err
			}
			offered = true
			return a.issue(link.Dest)
		},
	})
	err := conn.HandshakeContext(ctx)
	if err == nil {
		return conn, nil
	}
	client.Close()
	if !offered || ctx.Err() != nil {
		return nil, err
	}
	// OpenSSL sends its alert in the clear, which Go takes for an error of its own side.
	if alert, ok := errors.AsType[*net.OpError](err); ok && (alert.Op == "remote error" || alert.Op == "local error") {
		return nil, ErrDistrust
	}
	return nil, ErrNoAlert
}

// ErrDistrust is Accept's error for a client that gave up when it had seen the certificate.
var ErrDistrust = errors.New(
	"the program hung up at the certificate, so it probably does not trust the sandbox's authority",
)

// ErrNoAlert is ErrDistrust for a client that gave no reason. Node gives none, and nor does a program that exits.
var ErrNoAlert = fmt.Errorf("%w", ErrDistrust)

// names is Host.Matches, with localhost and the loopback addresses as one host.
func names(h rule.Host, d rule.Dest) bool {
	bothLocal := isLocal(d) && isLocalRule(h)
	return h.Matches(d) || (bothLocal && h.MatchesPort(d.Port))
}

func anyNames(hosts []rule.Host, d rule.Dest) bool {
	return slices.ContainsFunc(hosts, func(h rule.Host) bool { return names(h, d) })
}

// sameHost reports whether host, which may have a port, is the host of d.
func sameHost(host string, d rule.Dest) bool {
	named, err := rule.ParseDest(host, 0)
	bothLocal := isLocal(named) && isLocal(d)
	return err == nil && (named.Host() == d.Host() || bothLocal)
}

func isLocal(d rule.Dest) bool {
	return slices.Contains(localHosts(), d.Host())
}

func isLocalRule(h rule.Host) bool {
	h.Port = 0
	return slices.Contains(localHosts(), h.String())
}

func localHosts() []string { return []string{"localhost", "127.0.0.1", "::1"} }
