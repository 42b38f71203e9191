package planner

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"asb/guardian/policy"
	agents "asb/internal/agent/known"
	"asb/internal/credential"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
)

// value returns a variable as the agent would see it outside.
func (p *agentPart) value(name string) string {
	return cmp.Or(p.env.settings.Set[name], p.agent.Variables[name], p.env.outside[name])
}

// gets reports whether the agent gets a variable as it is. A wildcard passes no credential.
func (p *agentPart) gets(name, value string) bool {
	a := p.agent
	byWildcard := rule.MatchesName(a.Env, name) && name != a.DirEnv && name != a.HomeEnv
	return slices.Contains(a.Env, name) || (byWildcard && !p.isCredential(name, value))
}

func (p *agentPart) isCredential(name, value string) bool {
	return credential.Holds(name, value) || isProviderKey(name) || slices.Contains(p.agent.Found, name)
}

// withheldCredentials deals with those under the agent's wildcards for which no host is known.
func (p *agentPart) withheldCredentials() {
	a := p.agent
	names := slices.Concat(slices.Collect(maps.Keys(p.env.outside)), slices.Collect(maps.Keys(a.Variables)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		_, present := p.env.get(name)
		value := p.value(name)
		switch {
		case present || value == "" || !rule.MatchesName(a.Env, name) || !p.isCredential(name, value):
		case p.env.chosen(name):
			p.env.pass(name, value, "env.allow")
		case p.needs.brokeredAs(name) != nil || p.secrets.has(name):
		default:
			p.env.omitted = slices.DeleteFunc(p.env.omitted, func(o plan.Omission) bool { return o.Name == name })
			p.notes.tell(name+" is left out: it looks like a credential, and asb does not know its host",
				fmt.Sprintf("to let %s use it: --secret %s; or to pass it as it is: asb allow-env %s",
					a.Name, text.Quote(name+"@HOST"), text.Quote(name)))
		}
	}
}

func (p *agentPart) variables() {
	a := p.agent
	for name, value := range p.env.outside {
		if p.gets(name, value) {
			p.env.pass(name, value, a.Name+" uses it")
		}
	}
	for name, value := range a.Variables {
		if p.gets(name, value) {
			p.env.pass(name, value, a.Name+"'s settings set it")
		}
	}
	for _, pair := range a.Set {
		name, value, _ := strings.Cut(pair, "=")
		p.env.pass(name, value, "asb sets it for "+a.Name)
	}
	if a.Sandbox.Env != "" {
		p.env.pass(a.Sandbox.Env, "false", "asb turns "+a.Name+"'s own sandbox off")
	}
}

func (p *agentPart) hosts() error {
	a := p.agent
	rules, err := parseRules(a.Hosts, "the agent "+a.Name, policy.Served)
	if err != nil {
		return err
	}
	for _, r := range rules {
		p.needs.grantRule(r)
	}
	for _, provider := range a.Uses() {
		if provider.If != "" && !agents.IsOn(p.value(provider.If)) {
			continue
		}
		provider.Hosts = slices.Concat(provider.Hosts, provider.InRegions(p.variablesOutside()))
		var endpoints []string
		for _, name := range provider.Endpoints {
			if value := p.value(name); value != "" {
				p.env.pass(name, value, a.Name+" uses it")
				endpoints = append(endpoints, value)
			}
		}
		endpoints = append(endpoints, a.Documents[a.Sandbox.File].Text(provider.Name+"_base_url"))
		if err := p.provider(provider, endpoints); err != nil {
			return err
		}
	}
	for _, custom := range a.CustomProviders(a.Documents) {
		if err := p.provider(custom, []string{custom.URL}); err != nil {
			return err
		}
	}
	p.withheldCredentials()
	p.needs.quiet, err = parseHosts(a.Telemetry)
	return err
}

// variablesOutside returns all that value can.
func (p *agentPart) variablesOutside() map[string]string {
	all := map[string]string{}
	for _, variables := range []map[string]string{p.env.outside, p.agent.Variables, p.env.settings.Set} {
		maps.Copy(all, variables)
	}
	return all
}

// provider allows a provider's servers, and keeps its keys outside.
func (p *agentPart) provider(provider agents.Provider, endpoints []string) error {
	hosts, err := parseHosts(provider.Hosts)
	for _, h := range hosts {
		p.needs.grant(h, "the agent "+p.agent.Name)
	}
	for _, endpoint := range endpoints {
		hosts = p.endpoint(hosts, endpoint)
	}
	p.providerHeaders(provider.Headers, hosts)
	for _, name := range provider.Keys {
		value := p.value(name)
		if value == "" || p.env.chosen(name) {
			continue
		}
		p.env.reasons[name] = p.agent.Name + " uses it"
		if known := p.needs.brokeredAs(name); known != nil {
			known.Hosts = append(known.Hosts, hosts...)
		} else {
			p.needs.broker(brokered{Env: name, Value: value, Hosts: slices.Clone(hosts), Model: true})
		}
	}
	return err
}

// providerHeaders passes a variable that holds headers for hosts, with stand-ins for its credentials.
func (p *agentPart) providerHeaders(name string, hosts []rule.Host) {
	headers := p.value(name)
	if headers == "" || p.env.chosen(name) {
		return
	}
	for _, span := range slices.Backward(credential.Find(headers)) {
		value := headers[span.Start:span.End]
		p.needs.broker(brokered{Value: value, Hosts: slices.Clone(hosts)})
		headers = headers[:span.Start] + credential.StandIn(p.frame.Seed, value) + headers[span.End:]
	}
	p.env.pass(name, headers, p.agent.Name+" uses it")
}

func (p *agentPart) endpoint(hosts []rule.Host, endpoint string) []rule.Host {
	u, err := url.Parse(endpoint)
	if err != nil {
		return hosts
	}
	h, ok := rule.HostOfURL(u)
	if !ok {
		return hosts
	}
	p.needs.grant(h, "a model endpoint in your settings")
	if h.Local() && h.Port != 0 && !slices.Contains(p.hostPorts, h.Port) {
		p.notes.warn(
			fmt.Sprintf("%s's model endpoint %s is on the host, out of the sandbox's reach", p.agent.Name, u.Host),
			fmt.Sprintf("open it: asb grant --save --host-port %d", h.Port),
		)
	}
	return append(hosts, h)
}

func parseHosts(rules []string) ([]rule.Host, error) {
	hosts := make([]rule.Host, len(rules))
	for i, s := range rules {
		var err error
		if hosts[i], err = rule.ParseHost(s); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}
