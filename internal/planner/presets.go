package planner

import (
	"fmt"
	"strings"

	"asb/guardian/policy"
	"asb/internal/agent"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/tool"
)

// presetHosts names a vendor's whole domain only where nobody else can get a name under it. A path
// after a host allows only downloads from there.
func presetHosts() map[string][]string {
	var models []string
	for _, p := range agent.Providers() {
		if p.General {
			models = append(models, p.Hosts...)
		}
	}
	return map[string][]string{
		rule.PresetPackages: tool.Words(func(t tool.Toolchain) string { return t.Hosts + " " + t.Buckets }),
		rule.PresetGitHosts: {
			"github.com", "*.github.com", "*.githubusercontent.com",
			"gitlab.com", "*.gitlab.com",
			"bitbucket.org", "api.bitbucket.org", "altssh.bitbucket.org",
			"codeberg.org",
		},
		rule.PresetModels: models,
	}
}

func presetRules(name string) ([]policy.Rule, error) {
	hosts, known := presetHosts()[name]
	if !known {
		return nil, hint.With(fmt.Errorf("unknown preset %q", name),
			"the presets are %s", strings.Join(rule.Presets(), ", "))
	}
	rules := make([]policy.Rule, len(hosts))
	for i, host := range hosts {
		host, path, _ := strings.Cut(host, "/")
		h, err := rule.ParseHost(host)
		if err != nil {
			return nil, err
		}
		rules[i] = policy.Rule{Host: h, Origin: "preset " + name, Kind: policy.Public}
		if path != "" {
			rules[i].Path = "/" + path
		}
	}
	return rules, nil
}
