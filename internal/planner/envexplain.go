package planner

import (
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool/known"
)

// ExplainEnv says what becomes of a variable.
func ExplainEnv(p plan.Plan, name string) Explanation {
	allow := "asb allow-env " + text.Quote(name)
	for _, secret := range p.Network.Secrets {
		if secret.Env == name {
			var hosts []string
			for _, h := range secret.Hosts {
				hosts = append(hosts, h.String())
			}
			reason := "it holds a stand-in; the real value goes only to " + strings.Join(hosts, ", ")
			return Explanation{Brokered, reason, allow}
		}
	}
	_, present := p.Getenv(name)
	switch reason := p.EnvReasons[name]; {
	case present && reason != "":
		return Explanation{Passed, reason, ""}
	case present:
		return Explanation{Passed, "asb sets it", ""}
	case slices.Contains(proxyVariables(), name):
		return Explanation{Hidden, "the guardian uses the host's proxy itself", ""}
	case isProviderKey(name):
		return Explanation{Hidden, "a model provider's key goes only to an agent that uses it", allow}
	case name == "SSH_AUTH_SOCK":
		return Explanation{Hidden, "the host's agent is out of reach", "--ssh-agent"}
	case p.EnvWithheld[name] != "":
		return Explanation{Hidden, p.EnvWithheld[name], allow}
	case rule.MatchesName(strings.Fields(ofHostSession), name) && !rule.MatchesName(p.EnvPatterns, name):
		return Explanation{Hidden, "it describes something that is not inside", allow}
	case credential.Named(name) && !slices.Contains(p.EnvPatterns, name):
		return Explanation{Hidden, "it is not set, and " + string(credential.ByName), allow}
	case !p.Variables.Listed:
		return Explanation{Passed, "it is not set; it would be passed, unless its value looked like a credential", ""}
	case rule.MatchesName(p.EnvPatterns, name) || known.Restricts(name):
		return Explanation{Passed, "it would be passed, but it is not set", ""}
	}
	const reason = "it is not set, and is not on the allowlist; a boolean or a small number passes under most names"
	return Explanation{Hidden, reason, allow}
}
