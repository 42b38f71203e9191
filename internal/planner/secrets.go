package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/rule"
	"asb/internal/text"
)

// shortestCopy is the shortest value that is replaced in other variables, where a shorter one would
// turn up by chance.
const shortestCopy = 8

// keepSecretsOutside puts stand-ins in the environment, and hands the values to the guardian.
func (n *networkPart) keepSecretsOutside() error {
	for _, s := range n.secrets.list {
		value, err := n.secrets.value(s.Env)
		if err != nil {
			return err
		}
		for _, h := range s.Hosts {
			if v := n.decideRule(h); n.plan.Enabled && v.Action == policy.Deny {
				return hint.With(fmt.Errorf("the secret %s is for %s, which is blocked: %s", s.Env, h, v.Reason),
					"%s", cmp.Or(v.Fix, "choose another host"))
			}
		}
		ofAgent := n.needs.brokeredAs(s.Env)
		n.keepOutside(brokered{Env: s.Env, Value: value, Hosts: s.Hosts, Model: ofAgent != nil && ofAgent.Model})
	}
	for _, credential := range n.needs.brokered {
		named := func(s policy.Secret) bool { return s.Env != "" && s.Env == credential.Env }
		if !slices.ContainsFunc(n.plan.Secrets, named) { // else the user has chosen its hosts
			n.keepOutside(credential)
		}
	}
	return nil
}

// userSecrets are the secrets that the settings name, and the places where their values may be.
type userSecrets struct {
	list                  []config.Secret
	set, outside, ofAgent map[string]string
}

func newUserSecrets(s config.Settings, facts host.Facts) userSecrets {
	u := userSecrets{list: s.Secrets, set: s.Env.Set, outside: facts.Env}
	if facts.Agent != nil {
		u.ofAgent = facts.Agent.Variables
	}
	return u
}

func (u userSecrets) has(name string) bool {
	return slices.ContainsFunc(u.list, func(s config.Secret) bool { return s.Env == name })
}

func (u userSecrets) value(name string) (string, error) {
	value, set := u.set[name]
	if !set {
		value = cmp.Or(u.outside[name], u.ofAgent[name])
	}
	switch value = strings.TrimSpace(value); {
	case value == "":
		return "", hint.With(fmt.Errorf("the secret %s has no value", name),
			"set it where you run asb: export %s=…", text.Quote(name))
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", hint.With(
			fmt.Errorf("the secret %s has a line break or a control character, so it cannot go in a header", name),
			"to pass it in as it is: asb allow-env %s", text.Quote(name))
	}
	return value, nil
}

// decideRule judges the host of a secret. For a pattern it is enough that part of it is open.
func (n *networkPart) decideRule(h rule.Host) policy.Verdict {
	p := n.plan.Policy.Whole()
	d := rule.Dest{Name: h.Name, Addr: h.Prefix.Addr(), Port: h.Port}
	if h.Name == "localhost" && h.Port == 0 && len(p.HostPorts) > 0 {
		d.Port = p.HostPorts[0]
	}
	if !h.Wildcard && (h.Name != "" || h.Prefix.IsSingleIP()) {
		return p.Decide(d)
	}
	if i := slices.IndexFunc(p.Deny, func(r policy.Rule) bool { return r.Host.Covers(h) }); i >= 0 {
		return policy.Verdict{
			Action: policy.Deny,
			Reason: "denied by " + p.Deny[i].String(),
			Fix:    "asb deny --remove " + text.Quote(p.Deny[i].Host.String()),
		}
	}
	if p.Default != policy.Deny ||
		slices.ContainsFunc(p.Allow, func(r policy.Rule) bool { return r.Host.Covers(h) || h.Covers(r.Host) }) {
		return policy.Verdict{Action: policy.Allow}
	}
	return policy.Verdict{Action: policy.Deny, Reason: "no rule allows it", Fix: "asb allow " + text.Quote(h.String())}
}

func (n *networkPart) keepOutside(c brokered) {
	value := strings.TrimSpace(c.Value)
	if value == "" {
		return
	}
	standIn := credential.StandIn(n.frame.Seed, value)
	if len(value) >= shortestCopy {
		n.env.replace(value, standIn)
		if slices.ContainsFunc(n.argv, func(arg string) bool { return strings.Contains(arg, value) }) {
			n.notes.warn("the command line holds the value of a secret, and the command can read it",
				`let a shell inside expand the variable: sh -c '… "$NAME"'`)
		}
	}
	if c.Env != "" {
		n.env.set(c.Env, standIn)
	}
	n.plan.Secrets = append(n.plan.Secrets, policy.Secret{
		Env: c.Env, StandIn: standIn, Value: policy.Conceal(value), Hosts: c.Hosts,
		Path: c.Path, ReadOnly: c.Path != "" && n.tokensOnlyRead(),
		Model: c.Model, Foreign: c.Foreign, Registries: n.registriesAmong(c.Hosts),
	})
}
