package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/rule"
)

func (e explainer) explainHost(subject string) (answer, error) {
	dest, err := parseSubject(subject)
	if err != nil {
		return answer{}, hint.With(err, "start a path with ./ and a variable with $")
	}
	a := answer{Subject: dest.String(), Kind: "host", Decision: "denied"}
	if !e.Network.Enabled {
		off, _ := e.find("network.enabled", func(string) bool { return true })
		a.Reason, a.Fix = fmt.Sprintf("the network is off (%s)", off.Origin), "asb exec --no-network=false CMD"
		return a, nil
	}
	if (dest.Name == "localhost" || dest.Addr.IsLoopback()) && !slices.Contains(e.Network.HostPorts, dest.Port) {
		if dest.Port == 0 {
			return a, hint.With(errors.New("the host's loopback is opened port by port"),
				"name one: asb why localhost:5432")
		}
		closed := policy.ClosedHostPort(dest.Port)
		a.Reason, a.Fix = closed.Reason, closed.Fix
		return a, nil
	}
	verdict := policyFor(e.sourcedPolicy(), subject).Decide(dest)
	a.Reason, a.Fix = verdict.Reason, verdict.Fix
	if v, ok := e.find(
		config.KeyDenyList,
		func(text string) bool { return strings.HasPrefix(a.Reason, "denied by rule "+text+" ") },
	); ok {
		a.Fix = v.Undo()
	}
	switch verdict.Action {
	case policy.Allow:
		a.Allowed, a.Decision, a.Notes = true, "allowed", e.conditions(dest)
	case policy.Ask:
		a.Decision = "asked about"
	}
	return a, nil
}

// policyFor leaves out the rules for a path, if the subject is a URL with another.
func policyFor(p policy.Policy, subject string) policy.Policy {
	u, err := url.Parse(subject)
	if err != nil || u.Host == "" || u.Path == "" {
		return p
	}
	p.Allow = slices.DeleteFunc(p.Allow,
		func(r policy.Rule) bool { return !strings.HasPrefix(path.Clean(u.Path)+"/", r.Path) })
	return p
}

func parseSubject(subject string) (rule.Dest, error) {
	if u, err := url.Parse(subject); err == nil && u.Host != "" {
		return rule.ParseDest(u.Host,
			map[string]uint16{"http": 80, "ws": 80, "https": 443, "wss": 443, "ssh": 22}[u.Scheme])
	}
	return rule.ParseDest(subject, 0)
}

// sourcedPolicy returns the policy with the user's rules named by their file and line, or flag.
func (e explainer) sourcedPolicy() policy.Policy {
	origins := map[[2]string]string{}
	for _, v := range e.values {
		origins[[2]string{v.Key, v.Text}] = v.Key + ", " + v.Origin.String()
	}
	p := e.Network.Policy
	p.Allow, p.Deny = slices.Clone(p.Allow), slices.Clone(p.Deny)
	for _, rules := range [][]policy.Rule{p.Allow, p.Deny} {
		for i, r := range rules {
			rules[i].Origin = cmp.Or(origins[[2]string{r.Origin, r.Host.String()}], r.Origin)
		}
	}
	return p
}

// conditions says what else happens to an allowed connection.
func (e explainer) conditions(dest rule.Dest) (notes []string) {
	names := func(h rule.Host) bool { return h.MatchesHost(dest) && (dest.Port == 0 || h.MatchesPort(dest.Port)) }
	if addr, pinned := e.Network.Policy.Hosts[dest.Name]; pinned {
		notes = append(notes, fmt.Sprintf("it leads to %s (network.hosts)", addr))
	}
	for _, r := range e.Network.HTTP {
		if names(r.Host) {
			notes = append(notes, fmt.Sprintf("only for %s on %s (network.http)",
				cmp.Or(strings.Join(r.Methods, ", "), "any method"), cmp.Or(strings.Join(r.Paths, ", "), "any path")))
		}
	}
	for _, secret := range e.Network.Secrets {
		if slices.ContainsFunc(secret.Hosts, names) {
			notes = append(notes,
				"its requests can carry the real value of "+cmp.Or(secret.Env, "a registry token")+secretScope(secret))
		}
	}
	return append(notes, limitNotes(e.Network.Policy, dest, e.Network.UploadsReason)...)
}

func limitNotes(p policy.Policy, dest rule.Dest, reason string) []string {
	now := p.Limit(dest)
	p.Uploads = policy.UploadsDeny
	switch {
	case len(now.Paths) > 0:
		return []string{now.String() + ", because anyone can own another path"}
	case now.Uploads == policy.UploadsAsk && p.ByCommand:
		return []string{
			"uploads to it need your yes, unless you type the command that sends them, or they are an agent's " +
				"routine work in the project's remotes; to lift that: " + policy.UploadsFix,
			"they are denied during a package manager's install",
		}
	case now.Any():
		return []string{fmt.Sprintf("%s (%s); to lift that: %s", now, reason, policy.UploadsFix)}
	case p.Limit(dest).Any() && p.ByCommand:
		return []string{"uploads to it are denied during a package manager's install"}
	}
	return nil
}

func secretScope(s policy.Secret) (scope string) {
	if s.Path != "" {
		scope = " under " + s.Path
	}
	if s.ReadOnly {
		scope += ", only to read"
	}
	return scope
}
