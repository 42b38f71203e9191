package planner

import (
	"cmp"
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
)

// Rules returns the guardian's rules for a sandbox with that Network, under the settings s. A live
// change calls it alone, so it needs no Facts, which would be old by then.
func Rules(s config.Network, n plan.Network) (policy.Policy, error) {
	p := policy.Policy{
		Default: cmp.Or(policy.Action(s.DefaultPolicy), policy.Deny),
		Hosts:   s.Hosts, HostPorts: n.HostPorts, Telemetry: n.Policy.Telemetry,
		Uploads: n.Policy.Uploads, SSH: n.Policy.SSH,
	}
	for _, h := range s.DenyList {
		p.Deny = append(p.Deny, policy.Rule{Host: h, Origin: config.KeyDenyList})
	}
	for _, h := range s.Allow {
		p.Allow = append(p.Allow, policy.Rule{Host: h, Origin: config.KeyAllow})
	}
	if len(s.Presets) > 0 {
		p.Allow = append(p.Allow, n.Granted...)
	}
	for _, name := range s.Presets {
		rules, err := presetRules(name)
		if err != nil {
			return p, err
		}
		p.Allow = append(p.Allow, rules...)
	}
	return p, nil
}

// grant allows a host that an agent needs, without a rule of the user's.
func (b *builder) grant(h rule.Host, origin string) {
	b.grantRule(policy.Rule{Host: h, Origin: origin})
}

// grantMirror is grant, but leaves the host to the limit on uploads.
func (b *builder) grantMirror(h rule.Host, origin string) {
	b.grantRule(policy.Rule{Host: h, Origin: origin, Kind: policy.Mirror})
}

func (b *builder) grantRule(r policy.Rule) {
	n := &b.Network
	if !r.Host.Local() &&
		!slices.ContainsFunc(
			n.Granted,
			func(had policy.Rule) bool { return had.Host == r.Host && had.Kind == r.Kind },
		) {
		n.Granted = append(n.Granted, r)
	}
}

func (b *builder) networkRules() (err error) {
	for _, h := range b.settings.Network.HTTP {
		b.Network.HTTP = append(b.Network.HTTP, policy.HTTPRule(h))
	}
	b.Network.Policy.Telemetry = b.quietHosts
	b.uploads()
	if b.Network.Limited, err = b.limitedHosts(); err != nil {
		return err
	}
	b.Network.Policy, err = Rules(b.settings.Network, b.Network)
	return err
}
