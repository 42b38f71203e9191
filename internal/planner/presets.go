package planner

import (
	"fmt"
	"strings"

	"asb/guardian/policy"
	agents "asb/internal/agent/known"
	"asb/internal/hint"
	"asb/internal/rule"
	tools "asb/internal/tool/known"
)

// presetHosts names a vendor's whole domain only where nobody else can get a name under it. A path
// after a host allows only downloads from there.
func presetHosts(name string) (hosts map[policy.Kind][]string, found bool) {
	switch name {
	case rule.PresetPackages:
		return map[policy.Kind][]string{
			policy.Public:   tools.Words(func(t tools.Toolchain) string { return t.Hosts + " " + t.Buckets }),
			policy.Download: tools.Words(func(t tools.Toolchain) string { return t.Downloads }),
		}, true
	case rule.PresetGitHosts:
		return map[policy.Kind][]string{
			policy.Public: strings.Fields(`github.com *.github.com *.githubusercontent.com gitlab.com *.gitlab.com
				bitbucket.org api.bitbucket.org altssh.bitbucket.org codeberg.org`),
			policy.Download: strings.Fields(`codeload.github.com raw.githubusercontent.com
				objects.githubusercontent.com release-assets.githubusercontent.com`),
		}, true
	case rule.PresetModels:
		var models []string
		for _, p := range agents.Providers() {
			if p.General {
				models = append(models, p.Hosts...)
			}
		}
		return map[policy.Kind][]string{policy.Models: models}, true
	}
	return nil, false
}

func presetRules(name string) (rules []policy.Rule, err error) {
	hosts, found := presetHosts(name)
	if !found {
		return nil, hint.With(fmt.Errorf("unknown preset %q", name),
			"the presets are %s", strings.Join(rule.Presets(), ", "))
	}
	for _, kind := range []policy.Kind{policy.Public, policy.Download, policy.Models} {
		more, err := parseRules(hosts[kind], "preset "+name, kind)
		if err != nil {
			return nil, err
		}
		rules = append(rules, more...)
	}
	return rules, nil
}

// parseRules reads hosts, each of which may have a path. Anyone can own another path there, so such
// a rule is public whatever its kind.
func parseRules(hosts []string, origin string, kind policy.Kind) ([]policy.Rule, error) {
	rules := make([]policy.Rule, len(hosts))
	for i, host := range hosts {
		rules[i] = policy.Rule{Origin: origin, Kind: kind}
		if name, path, _ := strings.Cut(host, "/"); strings.HasSuffix(path, "/") {
			host, rules[i].Path, rules[i].Kind = name, "/"+path, policy.Public
		}
		var err error
		if rules[i].Host, err = rule.ParseHost(host); err != nil {
			return nil, err
		}
	}
	return rules, nil
}
