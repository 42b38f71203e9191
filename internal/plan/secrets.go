package plan

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
)

const (
	shortestStandIn = 16 // a shorter one would turn up in headers by chance
	shortestCopy    = 8  // a shorter value would turn up in other variables by chance
)

// secrets puts stand-ins in the environment, and hands the values to the guardian.
func (b *builder) secrets() error {
	for _, s := range b.settings.Secrets {
		value, err := b.secretValue(s.Env)
		if err != nil {
			return err
		}
		for _, h := range s.Hosts {
			if v := b.decideRule(h); b.Network.Enabled && v.Action == policy.Deny {
				return hint.With(fmt.Errorf("the secret %s is for %s, which is blocked: %s", s.Env, h, v.Reason), "%s", cmp.Or(v.Fix, "choose another host"))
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
		return "", hint.With(fmt.Errorf("the secret %s has no value", name), "set it where you run asb: export %s=…", text.Quote(name))
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", hint.With(fmt.Errorf("the secret %s has a line break or a control character, so it cannot go in a header", name),
			"to pass it in as it is: asb allow-env %s", text.Quote(name))
	}
	return value, nil
}

// decideRule judges the host of a secret. For a pattern it is enough that part of it is open.
func (b *builder) decideRule(h rule.Host) policy.Verdict {
	p := b.Network.Policy
	d := rule.Dest{Name: h.Name, Addr: h.Prefix.Addr(), Port: h.Port}
	if h.Name == "localhost" && h.Port == 0 && len(p.HostPorts) > 0 {
		d.Port = p.HostPorts[0]
	}
	if !h.Wildcard && (h.Name != "" || h.Prefix.IsSingleIP()) {
		return p.Decide(d)
	}
	if i := slices.IndexFunc(p.Deny, func(r policy.Rule) bool { return r.Host.Covers(h) }); i >= 0 {
		return policy.Verdict{Action: policy.Deny, Reason: "denied by " + p.Deny[i].String(), Fix: "asb deny --remove " + text.Quote(p.Deny[i].Host.String())}
	}
	if p.Default != policy.Deny || slices.ContainsFunc(p.Allow, func(r policy.Rule) bool { return r.Host.Covers(h) || h.Covers(r.Host) }) {
		return policy.Verdict{Action: policy.Allow}
	}
	return policy.Verdict{Action: policy.Deny, Reason: "no rule allows it", Fix: "asb allow " + text.Quote(h.String())}
}

func (b *builder) keepOutside(c brokered) {
	value := strings.TrimSpace(c.Value)
	if value == "" {
		return
	}
	standIn := b.standIn(value)
	if len(value) >= shortestCopy {
		for i, pair := range b.Env {
			name, other, _ := strings.Cut(pair, "=")
			b.Env[i] = name + "=" + strings.ReplaceAll(other, value, standIn)
		}
		if slices.ContainsFunc(b.Command, func(arg string) bool { return strings.Contains(arg, value) }) {
			b.warn("the command line holds the value of a secret, and the command can read it", `let a shell inside expand the variable: sh -c '… "$NAME"'`)
		}
	}
	if c.Env != "" {
		b.setEnv(c.Env, standIn)
	}
	b.Network.Secrets = append(b.Network.Secrets, policy.Secret{Env: c.Env, StandIn: standIn, Value: policy.Conceal(value), Hosts: c.Hosts})
}

// standIn returns a string that programs take for value: the same vendor's prefix, length,
// punctuation and alphabet. Nothing else of value shows in it.
func (b *builder) standIn(value string) string {
	value = strings.TrimSpace(value)
	mac := hmac.New(sha256.New, b.req.Seed[:])
	mac.Write([]byte(value))
	random := rand.New(rand.NewChaCha8([32]byte(mac.Sum(nil))))

	prefix := vendorPrefix(value)
	rest := []byte(value[len(prefix):])
	alphabet := alphabetOf(string(rest))
	rest = append(rest, strings.Repeat("0", max(shortestStandIn-len(value), 0))...)
	for i, c := range rest {
		// Only separators are kept: the symbols of a password are part of the secret.
		if !strings.ContainsRune("-_.:=", rune(c)) {
			rest[i] = alphabet[random.IntN(len(alphabet))]
		}
	}
	return prefix + string(rest)
}

// vendorPrefix returns the public start of a token, by which programs tell its kind.
func vendorPrefix(value string) string {
	for _, prefix := range []string{
		"sk-ant-api03-", "sk-ant-oat01-", "sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-v1-", "sk-", "sk_live_", "sk_test_",
		"github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "glpat-", "npm_", "pypi-", "AIza", "gsk_", "hf_", "xai-", "xoxb-", "xoxp-",
	} {
		if strings.HasPrefix(value, prefix) {
			return prefix
		}
	}
	return ""
}

func alphabetOf(s string) string {
	const digits, lower, upper = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	for _, alphabet := range []string{digits + lower[:6], digits + upper[:6], digits + lower, digits + upper} {
		if strings.Trim(s, alphabet+"-_.:=") == "" {
			return alphabet
		}
	}
	return digits + lower + upper
}
