package sandbox

import (
	"context"
	"net"

	"asb/guardian"
	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/guardian/policy"
	"asb/internal/home"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/sandbox/ports"
	"asb/internal/store"
	"asb/internal/text"
	"asb/netns"
)

// Traffic sums up what a sandbox has done on the network.
type Traffic = guardian.Traffic

// networkHooks is what the network needs from the rest of asb. Those of the guardian may be nil.
type networkHooks struct {
	Refresh     func()
	Ask         func(ctx context.Context, dest string) guardian.Answer
	AskUpload   func(context.Context, broker.Upload) guardian.Answer
	DialSandbox func(ctx context.Context, name string, port uint16) (net.Conn, error)
	Ports       ports.Hooks
}

// network is a sandbox's guardian, its audit log and its listeners.
type network struct {
	plan     plan.Network
	roots    roots
	guardian *guardian.Guardian
	log      *audit.Log
	ports    *ports.Forwarder
}

// newNetwork comes before the backend: it checks the published ports, and reads the user's roots.
func newNetwork(p plan.Plan, state store.Dir, proxy sharedProxy, hooks networkHooks) (*network, error) {
	n := &network{plan: p.Network, log: audit.Open(state, p.Name, text.Command(Redactor(p)(p.Command)))}
	b, err := broker.New(p.Network.Secrets, p.Network.HTTP, p.Network.Limited, home.Logins(p.Home)...)
	if err != nil {
		return nil, err
	}
	if n.roots, err = readRoots(p.Network, b); err != nil {
		return nil, err
	}
	if p.Network.Sender == policy.Install && n.roots.pool != nil {
		go n.roots.pool() // while the package manager starts
	}
	n.guardian, err = guardian.New(guardian.Config{
		Policy: p.Network.Policy, Upstream: p.Network.Upstream, Roots: n.roots.pool,
		Log: n.log, Broker: b, Refresh: hooks.Refresh, DialSandbox: hooks.DialSandbox,
		Ask: hooks.Ask, AskUpload: hooks.AskUpload,
	})
	if err != nil {
		return nil, err
	}
	if len(p.Command) > 0 {
		n.guardian.Join(p.Network.Sender) // for as long as the sandbox lasts
	}
	if n.ports, err = ports.Open(p, n.guardian, hooks.Ports); err != nil {
		n.guardian.Close()
		_ = n.log.Close() // nothing has been logged
		return nil, err
	}
	if proxy.listener != nil && p.Network.Enabled {
		go n.guardian.ServeProxy(proxy.listener, proxy.Password)
	}
	return n, nil
}

// startNetwork gives the network what it needs of the sandbox.
func (s *Sandbox) startNetwork() (err error) {
	siblings := siblingsOf(s.plan, s.options.State)
	siblings.Dial = s.dialSandbox
	hooks := networkHooks{
		Ask: questions{s}.askDestination, AskUpload: questions{s}.askUpload, DialSandbox: s.dialSandbox,
		Refresh: func() { s.catchUp(); s.followEditor() },
		Ports: ports.Hooks{
			Notify: s.notify, Changed: s.saveStatus, Siblings: siblings, LongLived: s.options.Origin != nil,
		},
	}
	if s.network, err = newNetwork(s.plan, s.options.State, s.proxy, hooks); err == nil {
		s.closers = append(s.closers, s.network.close)
	}
	return err
}

// siblingsOf guarantees that code which has just been fetched reaches no other sandbox, and that one without
// the network has no way to or from another.
func siblingsOf(p plan.Plan, state store.Dir) ports.Siblings {
	inProject := p.Network.Enabled && p.Project.Path != host.NoProject && !p.Root.Building
	return ports.Siblings{
		Dir:    state.Project(p.Project.Path).Ports(),
		Offers: inProject && p.Network.Sender != policy.Install, Reaches: inProject && !p.Use.Installs,
	}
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

// Traffic returns what the network has refused or failed to reach so far. Close returns all of it.
func (s *Sandbox) Traffic() Traffic { return s.network.summary() }

func (n *network) summary() Traffic { return n.guardian.Traffic() }

// close ends every connection. Its error means that the audit log is incomplete.
func (n *network) close() error {
	n.ports.Close()
	n.guardian.Close()
	return n.log.Close()
}
