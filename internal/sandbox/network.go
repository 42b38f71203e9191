package sandbox

import (
	"context"
	"crypto/rand"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"asb/guardian"
	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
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
}

// networkHooks is what the guardian needs from the rest of asb. Either may be nil.
type networkHooks struct {
	Ask         func(ctx context.Context, dest string) Answer
	DialSandbox func(ctx context.Context, name string, port uint16) (net.Conn, error)
}

// network is a sandbox's guardian, its audit log and its listeners.
type network struct {
	plan     plan.Network
	shared   bool // loopback is the host's own, so there is nothing to forward
	guardian *guardian.Guardian
	log      *audit.Log

	attached chan struct{} // closed when inside is set
	inside   ports

	mu        sync.Mutex
	ports     []config.Port
	listeners []net.Listener
}

// newNetwork comes before the backend: it binds the published ports, and completes p with what
// is made for this run only.
func newNetwork(p *plan.Plan, state store.Dir, hooks networkHooks) (*network, error) {
	n := &network{plan: p.Network, shared: p.Platform == plan.Darwin, attached: make(chan struct{})}
	n.log = audit.Open(state, p.Name, loggedCommand(p))
	p.Files = slices.Clone(p.Files)
	addHostname(p)
	b, err := broker.New(p.Network.Secrets, p.Network.HTTP)
	if err != nil {
		return nil, err
	}
	roots, err := trust(p, b.Certificate())
	if err != nil {
		return nil, err
	}
	n.guardian, err = guardian.New(guardian.Config{
		Policy: p.Network.Policy, Upstream: p.Network.Upstream, Roots: roots,
		Log: n.log, Broker: b, Ask: hooks.Ask, DialSandbox: hooks.DialSandbox,
	})
	if err != nil {
		return nil, err
	}
	if n.shared {
		n.ports, err = p.Network.Publish, n.serveSharedProxy(p)
	} else {
		err = n.publish(p.Network.Publish)
	}
	if err != nil {
		_ = n.close() // nothing has been logged
		return nil, err
	}
	return n, nil
}

// addHostname is for Java and sudo, which look up the machine's name. Inside, it means the sandbox.
func addHostname(p *plan.Plan) {
	hostname, _ := os.Hostname() // an empty one is refused next
	name, err := rule.NormalizeName(hostname)
	if hosts := generated(p, "/etc/hosts"); hosts != nil && err == nil && name != "localhost" {
		hosts.Content += "127.0.1.1\t" + name + "\n"
	}
}

// generated returns the Plan's file for path, or nil. On macOS it lies under another directory.
func generated(p *plan.Plan, path string) *plan.File {
	for i, f := range p.Files {
		if f.Path == path || p.Platform == plan.Darwin && strings.HasSuffix(f.Path, path) {
			return &p.Files[i]
		}
	}
	return nil
}

func loggedCommand(p *plan.Plan) string {
	argv := make([]string, len(p.Command))
	for i, arg := range p.Command {
		for _, s := range p.Network.Secrets {
			arg = strings.ReplaceAll(arg, s.Value.Reveal(), s.StandIn)
		}
		argv[i] = arg
	}
	return text.Command(argv)
}

// serveSharedProxy asks for a password, because every program on the host can reach the port.
func (n *network) serveSharedProxy(p *plan.Plan) error {
	if !p.Network.Enabled {
		return nil
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	password := rand.Text()
	p.UseProxy(l.Addr().(*net.TCPAddr).AddrPort().Port(), password)
	n.serve([]net.Listener{l}, func(l net.Listener) { n.guardian.ServeProxy(l, password) })
	return nil
}

// handler returns the far end of the sandbox's link, or nil if it is to have none.
func (n *network) handler() netns.Handler {
	if !n.plan.Enabled || n.plan.Mode == config.ModeProxy {
		return nil
	}
	return n.guardian
}

// setRules applies new allow and deny rules at once. Secrets and HTTP rules last for the run.
func (n *network) setRules(next plan.Network) {
	if n.plan.Enabled {
		next.Policy.HostPorts = n.plan.HostPorts
		n.guardian.SetPolicy(next.Policy)
	}
}

func (n *network) summary() Traffic { return n.guardian.Traffic() }

// close ends every connection. Its error means that the audit log is incomplete.
func (n *network) close() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	closeListeners(n.listeners)
	n.guardian.Close()
	return n.log.Close()
}
