package sandbox

import (
	"context"
	"net"
	"strings"
	"sync"
	"time"

	"asb/guardian"
	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
	"asb/netns"
)

// Traffic sums up what a sandbox has done on the network.
type Traffic = guardian.Traffic

// An Answer is what the user said about a destination.
type Answer = guardian.Answer

// The answers.
const (
	Deny    = guardian.Deny
	Once    = guardian.Once
	ThisRun = guardian.ThisRun
	Always  = guardian.Always
)

// ports is the sandbox's loopback.
type ports interface {
	Dial(ctx context.Context, port uint16) (net.Conn, error)
	Listen(port uint16) ([]net.Listener, error)
	// listeners returns the TCP ports that are open on one side's loopback.
	listeners(of side) (portSet, error)
	// tap returns nil if refusals cannot be watched.
	tap() tap
}

// A side is one of the two loopbacks.
type side int

const (
	inSandbox side = iota
	onHost
)

// networkHooks is what the network needs from the rest of asb. Those of the guardian may be nil.
type networkHooks struct {
	Refresh     func()
	Ask         func(ctx context.Context, dest string) Answer
	DialSandbox func(ctx context.Context, name string, port uint16) (net.Conn, error)

	Notify    func(hint.Notice)
	Changed   func()                   // the published ports have
	Holder    func(port uint16) string // the project's other sandbox that has published a port, or ""
	LongLived bool
}

// network is a sandbox's guardian, its audit log and its listeners.
type network struct {
	plan     plan.Network
	name     string
	hooks    networkHooks
	kept     []uint16 // ports that asb never offers to publish
	shared   bool     // loopback is the host's own, so there is nothing to forward
	guardian *guardian.Guardian
	log      *audit.Log

	attached chan struct{} // closed when inside is set
	inside   ports
	watch    *portWatch

	mu        sync.Mutex
	ports     []plan.Port
	forNow    map[uint16][]net.Listener // published while a server listens there
	held      []uint16                  // the single host ports
	listeners []net.Listener
}

// newNetwork comes before the backend: it binds the published ports, and writes the trusted roots.
func newNetwork(p plan.Plan, state store.Dir, proxy sharedProxy, hooks networkHooks) (*network, error) {
	n := &network{
		plan: p.Network, name: p.Name, hooks: hooks, kept: p.Agent.KeepPorts, shared: p.Platform == plan.Darwin,
		attached: make(chan struct{}), forNow: map[uint16][]net.Listener{},
	}
	n.watch = &portWatch{
		network:  n,
		mirrored: map[uint16][]net.Listener{},
		since:    map[uint16]time.Time{},
		told:     map[hint.Notice]bool{},
	}
	n.log = audit.Open(state, p.Name, loggedCommand(p))
	b, err := broker.New(p.Network.Secrets, p.Network.HTTP, p.Network.Limited)
	if err != nil {
		return nil, err
	}
	roots, err := trust(p.Network, b.Certificate())
	if err != nil {
		return nil, err
	}
	if p.Network.Policy.Uploads.Checked() {
		go roots() // while the package manager starts
	}
	n.guardian, err = guardian.New(guardian.Config{
		Policy: p.Network.Policy, Upstream: p.Network.Upstream, Roots: roots,
		Log: n.log, Broker: b, Refresh: hooks.Refresh, Ask: hooks.Ask, DialSandbox: hooks.DialSandbox,
	})
	if err != nil {
		return nil, err
	}
	if n.shared {
		n.ports = p.Network.Publish
		if p.Network.Enabled {
			n.serve([]net.Listener{proxy.listener}, func(l net.Listener) { n.guardian.ServeProxy(l, proxy.Password) })
		}
		return n, nil
	}
	if err := n.publishAtStart(); err != nil {
		_ = n.close() // nothing has been logged
		return nil, err
	}
	return n, nil
}

func loggedCommand(p plan.Plan) string {
	argv := make([]string, len(p.Command))
	for i, arg := range p.Command {
		for _, s := range p.Network.Secrets {
			arg = strings.ReplaceAll(arg, s.Value.Reveal(), s.StandIn)
		}
		argv[i] = arg
	}
	return text.Command(argv)
}

// handler returns the far end of the sandbox's link, or nil if it is to have none.
func (n *network) handler() netns.Handler {
	if !n.plan.Enabled || n.plan.Mode == plan.ModeProxy {
		return nil
	}
	return n.guardian
}

// setRules applies new allow and deny rules at once. Secrets, HTTP rules and uploads last for the run.
func (n *network) setRules(next policy.Policy) {
	if n.plan.Enabled {
		n.guardian.SetPolicy(next)
	}
}

func (n *network) summary() Traffic { return n.guardian.Traffic() }

// close ends every connection. Its error means that the audit log is incomplete.
func (n *network) close() error {
	n.watch.close()
	n.withdraw(nil)
	n.mu.Lock()
	defer n.mu.Unlock()
	closeListeners(n.listeners)
	n.guardian.Close()
	return n.log.Close()
}
