package planner

import (
	"cmp"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/plan"
)

// Rules returns the guardian's rules for a sandbox with that Network, under the settings s. A live
// change calls it alone, so it needs no Facts, which would be old by then.
func Rules(s config.Network, n plan.Network) (policy.Policy, error) {
	p := policy.Policy{
		Default: cmp.Or(policy.Action(s.DefaultPolicy), policy.Deny),
		Hosts:   s.Hosts, HostPorts: n.HostPorts, Telemetry: n.Policy.Telemetry,
		Uploads: n.Policy.Uploads, SSH: n.Policy.SSH,
		ByCommand: n.Policy.ByCommand, Remotes: n.Policy.Remotes, PushTo: s.PushTo, Approved: s.Approved,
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

func (n *networkPart) rules() (err error) {
	for _, h := range n.settings.HTTP {
		n.plan.HTTP = append(n.plan.HTTP, policy.HTTPRule(h))
	}
	n.plan.HostPorts, n.plan.Policy.Telemetry, n.plan.Policy.SSH = n.settings.HostPorts, n.needs.quiet, n.sshAgent
	n.uploads()
	if err = n.limitGranted(); err != nil {
		return err
	}
	if n.plan.Limited, err = n.limitedHosts(); err != nil {
		return err
	}
	n.plan.Policy, err = Rules(n.settings, n.plan)
	return err
}
