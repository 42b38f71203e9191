package planner

import (
	"slices"

	"asb/guardian/policy"
	"asb/internal/plan"
	"asb/internal/rule"
)

// needs is what the agent and the package managers need of the network, without a rule of the user's.
type needs struct {
	granted  []policy.Rule
	brokered []brokered
	roots    []plan.RootsFile
	quiet    []rule.Host // telemetry: blocked, but not listed at exit
	logins   bool        // the guardian sees the requests of the agent's login
}

// brokered is a credential that the guardian adds to requests for Hosts. Env is the variable that
// holds its stand-in, or empty if a generated file does.
type brokered struct {
	Env, Value string
	Hosts      []rule.Host
	Path       string // set for a registry's token: see policy.Secret
	Model      bool   // an agent's credential
	Foreign    bool   // see policy.Secret
}

func (n *needs) add(more needs) {
	for _, r := range more.granted {
		n.grantRule(r)
	}
	n.brokered = append(n.brokered, more.brokered...)
	n.roots, n.quiet = append(n.roots, more.roots...), append(n.quiet, more.quiet...)
	n.logins = n.logins || more.logins
}

func (n *needs) broker(c brokered) { n.brokered = append(n.brokered, c) }

// brokeredAs returns the credential whose stand-in is in that variable, or nil.
func (n *needs) brokeredAs(name string) *brokered {
	if i := slices.IndexFunc(n.brokered, func(c brokered) bool { return c.Env == name }); i >= 0 {
		return &n.brokered[i]
	}
	return nil
}

// grant allows a host that the agent talks to.
func (n *needs) grant(h rule.Host, origin string) {
	n.grantRule(policy.Rule{Host: h, Origin: origin, Kind: policy.Served})
}

// grantMirror is grant, but leaves the host to the limit on uploads.
func (n *needs) grantMirror(h rule.Host, origin string) {
	n.grantRule(policy.Rule{Host: h, Origin: origin, Kind: policy.Mirror})
}

// grantRule never opens the host's loopback: only the user does that.
func (n *needs) grantRule(r policy.Rule) {
	same := func(had policy.Rule) bool { return had.Host == r.Host && had.Kind == r.Kind }
	if !r.Host.Local() && !slices.ContainsFunc(n.granted, same) {
		n.granted = append(n.granted, r)
	}
}
