package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"asb/guardian/policy"
	"asb/internal/credential"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
)

// shortestCopy is the shortest value that is replaced in other variables, where a shorter one would
// turn up by chance.
const shortestCopy = 8

// secrets puts stand-ins in the environment, and hands the values to the guardian.
func (b *builder) secrets() error {
	for _, s := range b.settings.Secrets {
		value, err := b.secretValue(s.Env)
		if err != nil {
			return err
		}
		for _, h := range s.Hosts {
			if v := b.decideRule(h); b.Network.Enabled && v.Action == policy.Deny {
				return hint.With(
					fmt.Errorf("the secret %s is for %s, which is blocked: %s", s.Env, h, v.Reason),
					"%s",
					cmp.Or(v.Fix, "choose another host"),
				)
			}
		}
		b.keepOutside(brokered{Env: s.Env, Value: value, Hosts: s.Hosts})
	}
	for _, credential := range b.brokered {
		named := func(s policy.Secret) bool { return s.Env != "" && s.Env == credential.Env }
		if !slices.ContainsFunc(b.Network.Secrets, named) { // else the user has chosen its hosts
			b.keepOutside(credential)
		}
	}
	return nil
}

func (b *builder) secretValue(name string) (string, error) {
	value, set := b.settings.Env.Set[name]
	if !set {
		value = b.facts.Env[name]
	}
	if !set && value == "" && b.facts.Agent != nil {
		value = b.facts.Agent.Variables[name]
	}
	switch value = strings.TrimSpace(value); {
	case value == "":
		return "", hint.With(
			fmt.Errorf("the secret %s has no value", name),
			"set it where you run asb: export %s=…",
			text.Quote(name),
		)
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", hint.With(
			fmt.Errorf("the secret %s has a line break or a control character, so it cannot go in a header", name),
			"to pass it in as it is: asb allow-env %s",
			text.Quote(name),
		)
	}
	return value, nil
}

// decideRule judges the host of a secret. For a pattern it is enough that part of it is open.
func (b *builder) decideRule(h rule.Host) policy.Verdict {
	p := b.Network.Policy.Whole()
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

func (b *builder) keepOutside(c brokered) {
	value := strings.TrimSpace(c.Value)
	if value == "" {
		return
	}
	standIn := credential.StandIn(b.req.Seed, value)
	if len(value) >= shortestCopy {
		for i, pair := range b.Env {
			name, other, _ := strings.Cut(pair, "=")
			b.Env[i] = name + "=" + strings.ReplaceAll(other, value, standIn)
		}
		if slices.ContainsFunc(b.Command, func(arg string) bool { return strings.Contains(arg, value) }) {
			b.warn(
				"the command line holds the value of a secret, and the command can read it",
				`let a shell inside expand the variable: sh -c '… "$NAME"'`,
			)
		}
	}
	if c.Env != "" {
		b.setEnv(c.Env, standIn)
	}
	b.Network.Secrets = append(b.Network.Secrets, policy.Secret{
		Env: c.Env, StandIn: standIn, Value: policy.Conceal(value), Hosts: c.Hosts,
		Path: c.Path, ReadOnly: c.Path != "" && b.tokensOnlyRead(),
	})
}
