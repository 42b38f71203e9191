package planner

import (
	"maps"
	"net/url"
	"slices"

	"asb/internal/credential/login"
	"asb/internal/plan"
	"asb/internal/rule"
)

// brokerLogins says of each file of the agent's login whether its tokens stay outside, and which of
// the user's model endpoints get them.
func (p *agentPart) brokerLogins(logins []plan.Login) []plan.Login {
	gateways := p.gateways()
	for i := range logins {
		l := &logins[i]
		l.Brokered = !p.settings.PlainLogin
		if login.Known(l.Path) {
			l.Gateways, p.needs.logins = gateways, true // under plain too, the guardian orders the refreshes
		}
	}
	return logins
}

// gateways returns the hosts that the user's settings put in the place of the agent's own vendor.
func (p *agentPart) gateways() (hosts []rule.Host) {
	providers, settings := p.agent.Uses(), p.agent.Documents[p.agent.Sandbox.File]
	if len(providers) == 0 {
		return nil
	}
	addresses := []string{settings.Text(providers[0].Name + "_base_url"), settings.Text("chatgpt_base_url")}
	for _, name := range providers[0].Endpoints {
		addresses = append(addresses, p.value(name))
	}
	custom := settings.Table("model_providers")
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		if custom.Table(name)["requires_openai_auth"] == true {
			addresses = append(addresses, custom.Table(name).Text("base_url"))
		}
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			if h, ok := rule.HostOfURL(u); ok {
				hosts = append(hosts, h)
			}
		}
	}
	return hosts
}
