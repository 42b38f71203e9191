package plan

import (
	"fmt"
	"strings"

	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/rule"
)

// presetHosts names a vendor's whole domain only where nobody else can get a name under it.
func presetHosts() map[string][]string {
	return map[string][]string{
		rule.PresetPackages: {
			"*.npmjs.org", "*.npmjs.com", "*.yarnpkg.com", "nodejs.org",
			"pypi.org", "*.pypi.org", "files.pythonhosted.org",
			"crates.io", "*.crates.io", "static.rust-lang.org",
			"golang.org", "*.golang.org", "go.dev", "dl.google.com",
			"*.maven.org", "repo.maven.apache.org", "maven.google.com",
			"*.gradle.org",
			"rubygems.org", "*.rubygems.org",
		},
		rule.PresetGitHosts: {
			"github.com", "*.github.com", "*.githubusercontent.com",
			"gitlab.com", "*.gitlab.com",
			"bitbucket.org", "api.bitbucket.org", "altssh.bitbucket.org",
			"codeberg.org",
		},
		rule.PresetModels: {
			"api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "aiplatform.googleapis.com",
			"openrouter.ai", "api.mistral.ai", "api.groq.com",
		},
	}
}

func presetRules(name string) ([]policy.Rule, error) {
	hosts, known := presetHosts()[name]
	if !known {
		return nil, hint.With(fmt.Errorf("unknown preset %q", name), "the presets are %s", strings.Join(rule.Presets(), ", "))
	}
	rules := make([]policy.Rule, len(hosts))
	for i, host := range hosts {
		h, err := rule.ParseHost(host)
		if err != nil {
			return nil, err
		}
		rules[i] = policy.Rule{Host: h, Origin: "preset " + name}
	}
	return rules, nil
}
