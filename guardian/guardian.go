// Package guardian is the only way out of a sandbox. It answers the sandbox's DNS queries, decides
// each connection, dials what it has checked and relays the bytes. Connections reach it from a
// link (Connect and Resolve) or from clients of its proxy (ServeProxy); it knows nothing of
// namespaces.
//
// It guarantees where bytes go. It sees what they say only for hosts with secrets, HTTP rules or a
// policy.Limit.
package guardian

import (
	"context"
	"crypto/x509"
	"net"
	"sync"
	"sync/atomic"

	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/guardian/policy"
)

// Config is what a Guardian is made from. Policy, Log and Broker are required.
type Config struct {
	Policy   policy.Policy
	Log      *audit.Log
	Broker   *broker.Broker
	Upstream *policy.Upstream
	Roots    func() *x509.CertPool // verifies servers; called at the first need

	// Refresh, if set, is called before each new lookup or connection is judged. It may call SetPolicy.
	Refresh func()
	// Ask puts a rule to the user, one call at a time. Without it the answer is Deny.
	// Its context ends if a new rule settles the question.
	Ask func(ctx context.Context, rule string) Answer
	// AskUpload is the same for an upload.
	AskUpload func(context.Context, broker.Upload) Answer
	// DialSandbox connects to a port of another sandbox, for rules such as web.asb:3000.
	DialSandbox func(ctx context.Context, name string, port uint16) (net.Conn, error)
}

// A Guardian serves one sandbox.
type Guardian struct {
	config   Config
	policy   atomic.Pointer[policy.Policy]
	upstream *upstream // nil without an upstream proxy
	roots    func() *x509.CertPool
	host     *hostNetwork
	aliases  aliases
	asker    asker
	joined   joined
	flows    flows
	tally    tally
	accepted atomic.Int32 // connections from listeners that are still open

	opening sync.RWMutex // read-locked until a connection's outcome is logged
	life    context.Context
	end     context.CancelFunc
}

// New returns a Guardian. It starts nothing and touches no file.
func New(config Config) (*Guardian, error) {
	up, err := newUpstream(config.Upstream)
	if err != nil {
		return nil, err
	}
	g := &Guardian{config: config, upstream: up, host: newHostNetwork(net.DefaultResolver)}
	g.roots = func() *x509.CertPool { return nil }
	if config.Roots != nil {
		g.roots = sync.OnceValue(config.Roots)
	}
	if config.Refresh == nil {
		g.config.Refresh = func() {}
	}
	g.life, g.end = context.WithCancel(context.Background())
	g.policy.Store(&config.Policy)
	return g, nil
}

// SetPolicy replaces the rules, and ends the connections that the new ones refuse.
func (g *Guardian) SetPolicy(p policy.Policy) {
	g.policy.Store(&p)
	g.asker.withdrawSettled(&p)
	for _, f := range g.flows.all() {
		f.recheck(&p)
	}
}

// Close ends every connection. Those that were still being opened are in the log when it returns.
func (g *Guardian) Close() {
	g.end()
	g.opening.Lock()
	defer g.opening.Unlock()
}
