// Package policy decides where a sandbox may connect. It is pure: nothing here resolves or dials.
package policy

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"asb/internal/rule"
	"asb/internal/text"
)

// An Action is what happens to a destination.
type Action string

// The actions.
const (
	Allow Action = "allow"
	Deny  Action = "deny"
	Ask   Action = "ask"
)

// A Rule is a host rule and where it came from.
type Rule struct {
	Host   rule.Host `json:"host"`
	Origin string    `json:"origin"`
	Kind   Kind      `json:"kind,omitempty"`
	Path   string    `json:"path,omitempty"` // it allows only downloads from under this path, which ends in /
}

// allows takes port 0 for any port.
func (r Rule) allows(d rule.Dest) bool {
	return r.Host.MatchesHost(d) && (d.Port == 0 || r.Host.MatchesPort(d.Port))
}

func (r Rule) String() string { return fmt.Sprintf("rule %s (%s)", r.Host, r.Origin) }

// A Policy is a set of rules. It is not changed once it is in use. The zero value allows nothing.
type Policy struct {
	Default   Action                `json:"default"`
	Allow     []Rule                `json:"allow"`
	Deny      []Rule                `json:"deny"`
	Hosts     map[string]netip.Addr `json:"hosts,omitempty"`     // names pinned to an address
	HostPorts []uint16              `json:"hostPorts,omitempty"` // open on the host's loopback
	Telemetry []rule.Host           `json:"telemetry,omitempty"` // never asked about, and reported apart
	Uploads   Uploads               `json:"uploads,omitempty"`
	SSH       bool                  `json:"ssh,omitempty"` // SSH passes where uploads do not

	// For UploadsAsk.
	ByCommand bool        `json:"-"`                  // it came from auto, so a command that joins brings its own
	Remotes   []rule.Repo `json:"remotes,omitempty"`  // the project's, in git's config
	PushTo    []rule.Repo `json:"pushTo,omitempty"`   // further ones that count as its own
	Approved  []string    `json:"approved,omitempty"` // uploads that need no question, as the question words them
}

// A Verdict is a decision and its explanation.
type Verdict struct {
	Action Action `json:"action"`
	Reason string `json:"reason"`
	Needs  string `json:"needs,omitempty"` // the allow rule that lifts a refusal, if one does
	Fix    string `json:"fix,omitempty"`   // the command that lifts it

	byDefault bool // allowed, but by no rule
}

// Decide judges a destination. Port 0 asks whether any port of the host is allowed.
// The addresses that a name resolves to still have to pass Check.
func (p Policy) Decide(d rule.Dest) Verdict {
	if v, denied := p.denied(d); denied {
		return v
	}
	if InDomain(d.Name, "invalid") {
		return Verdict{Action: Deny, Reason: "names under .invalid do not exist"}
	}
	v := p.match(d)
	if addr, known := p.Address(d); known && v.Action == Allow {
		return p.Check(d, v, addr, nil)
	}
	return v
}

// Address returns the address of d if it takes no lookup to know it.
func (p Policy) Address(d rule.Dest) (netip.Addr, bool) {
	if addr, pinned := p.Hosts[d.Name]; pinned {
		return addr.Unmap(), true
	}
	return d.Addr, d.Addr.IsValid()
}

// Check judges one address of a destination that v allowed. own holds the host's addresses.
func (p Policy) Check(d rule.Dest, v Verdict, addr netip.Addr, own []netip.Addr) Verdict {
	at := rule.AddrDest(netip.AddrPortFrom(addr, d.Port))
	if refusal, denied := p.denied(at); denied {
		return refusal
	}
	_, pinned := p.Hosts[d.Name]
	switch class := classify(at.Addr, own); {
	case class == public, pinned, p.hostPort(at), p.addressRule(at):
		return v
	case class != private:
		return refuse(Deny, at.Rule(), fmt.Sprintf("%s is %s, which needs an address rule", at.Addr, class))
	case v.byDefault:
		return refuse(Deny, Suggest(d), fmt.Sprintf("%s is not public, and no rule allows it", at.Addr))
	}
	return v
}

// IsTelemetry reports whether d is a host that an agent calls and works without.
func (p Policy) IsTelemetry(d rule.Dest) bool {
	return slices.ContainsFunc(p.Telemetry, func(h rule.Host) bool { return h.Matches(d) })
}

// Suggest returns the rule to offer for d: the host for the web's ports, else the host and port.
func Suggest(d rule.Dest) rule.Host {
	if d.Port == 80 || d.Port == 443 {
		d.Port = 0
	}
	return d.Rule()
}

// Sandbox returns the name of the sandbox that a destination such as web.asb stands for.
func Sandbox(d rule.Dest) (name string, ok bool) { return strings.CutSuffix(d.Name, ".asb") }

// InDomain reports whether name is domain or lies under it.
func InDomain(name, domain string) bool { return name == domain || strings.HasSuffix(name, "."+domain) }

func (p Policy) denied(d rule.Dest) (Verdict, bool) {
	carried := rule.Dest{Addr: embedded(d.Addr), Port: d.Port}
	for _, r := range p.Deny {
		if r.Host.Matches(d) || r.Host.Matches(carried) {
			return Verdict{
				Action: Deny,
				Reason: "denied by " + r.String(),
				Fix:    "asb deny --remove " + text.Quote(r.Host.String()),
			}, true
		}
	}
	return Verdict{}, false
}

func (p Policy) match(d rule.Dest) Verdict {
	if p.hostPort(d) {
		return Verdict{Action: Allow, Reason: fmt.Sprintf("host port %d (network.host_ports)", d.Port)}
	}
	for _, r := range p.Allow {
		if r.allows(d) {
			return Verdict{Action: Allow, Reason: r.String()}
		}
	}
	_, sandbox := Sandbox(d)
	switch {
	case d.Name == "localhost" && d.Port != 0:
		return ClosedHostPort(d.Port)
	case p.Default == Allow && !sandbox:
		return Verdict{Action: Allow, Reason: "default_policy is allow", byDefault: true}
	case p.Default == Ask && !p.IsTelemetry(d):
		return refuse(Ask, Suggest(d), "no rule allows it, and default_policy is ask")
	}
	return refuse(Deny, Suggest(d), "no rule allows it")
}

// ClosedHostPort is the refusal of a port on the host's loopback.
func ClosedHostPort(port uint16) Verdict {
	return Verdict{
		Action: Deny,
		Reason: "network.host_ports does not name that port of the host",
		Fix:    fmt.Sprintf("asb exec --host-port %d CMD", port),
	}
}

func (p Policy) hostPort(d rule.Dest) bool {
	return (d.Name == "localhost" || d.Addr.IsLoopback()) && slices.Contains(p.HostPorts, d.Port)
}

// addressRule does not count 0.0.0.0/0 and ::/0: whoever writes those means the internet.
func (p Policy) addressRule(d rule.Dest) bool {
	return slices.ContainsFunc(p.Allow, func(r Rule) bool {
		return r.Host.Prefix.Bits() > 0 && r.allows(d)
	})
}

func refuse(action Action, needs rule.Host, reason string) Verdict {
	return Verdict{
		Action: action,
		Reason: reason,
		Needs:  needs.String(),
		Fix:    "asb allow " + text.Quote(needs.String()),
	}
}
