package planner

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/rule"
	"asb/internal/text"
)

// agentValue returns a variable as the agent would see it outside.
func (b *builder) agentValue(name string) string {
	return cmp.Or(b.settings.Env.Set[name], b.facts.Agent.Variables[name], b.facts.Env[name])
}

// gets reports whether the agent gets a variable as it is. A wildcard passes no credential.
func (b *builder) gets(name, value string) bool {
	a := b.facts.Agent
	return slices.Contains(a.Env, name) ||
		rule.MatchesName(a.Env, name) && name != a.DirEnv && name != a.HomeEnv && !b.isCredential(name, value)
}

func (b *builder) isCredential(name, value string) bool {
	return credential.Holds(name, value) || isProviderKey(name) || slices.Contains(b.facts.Agent.Found, name)
}

// withheldCredentials deals with those under the agent's wildcards for which no host is known.
func (b *builder) withheldCredentials() {
	a := b.facts.Agent
	names := slices.Concat(slices.Collect(maps.Keys(b.facts.Env)), slices.Collect(maps.Keys(a.Variables)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		_, present := b.Getenv(name)
		switch {
		case present || !rule.MatchesName(a.Env, name) || !b.isCredential(name, b.agentValue(name)) || b.agentValue(name) == "":
		case b.chosen(name):
			b.pass(name, b.agentValue(name), "env.allow")
		case slices.ContainsFunc(b.brokered, func(c brokered) bool { return c.Env == name }):
		case slices.ContainsFunc(b.settings.Secrets, func(s config.Secret) bool { return s.Env == name }):
		default:
			b.notice(
				name+" is left out: it looks like a credential, and asb does not know its host",
				fmt.Sprintf(
					"to let %s use it: --secret %s; or to pass it as it is: asb allow-env %s",
					a.Name,
					text.Quote(name+"@HOST"),
					text.Quote(name),
				),
			)
		}
	}
}

func (b *builder) agentVariables() {
	a := b.facts.Agent
	for name, value := range b.facts.Env {
		if b.gets(name, value) {
			b.pass(name, value, a.Name+" uses it")
		}
	}
	for name, value := range a.Variables {
		if b.gets(name, value) {
			b.pass(name, value, a.Name+"'s settings set it")
		}
	}
	for _, pair := range a.Set {
		name, value, _ := strings.Cut(pair, "=")
		b.pass(name, value, "asb sets it for "+a.Name)
	}
	if a.Sandbox.Env != "" {
		b.pass(a.Sandbox.Env, "false", "asb turns "+a.Name+"'s own sandbox off")
	}
}

func (b *builder) agentHosts() error {
	a := b.facts.Agent
	hosts, err := parseHosts(a.Hosts)
	if err != nil {
		return err
	}
	for _, h := range hosts {
		b.grant(h, "the agent "+a.Name)
	}
	for _, provider := range a.Uses() {
		if provider.If != "" && !agent.IsOn(b.agentValue(provider.If)) {
			continue
		}
		provider.Hosts = slices.Concat(provider.Hosts, b.regional(provider.Regional))
		var endpoints []string
		for _, name := range provider.Endpoints {
			if value := b.agentValue(name); value != "" {
				b.pass(name, value, a.Name+" uses it")
				endpoints = append(endpoints, value)
			}
		}
		if err := b.provider(
			provider,
			append(endpoints, a.Documents[a.Sandbox.File].Text(provider.Name+"_base_url")),
		); err != nil {
			return err
		}
	}
	for _, custom := range a.CustomProviders(a.Documents) {
		if err := b.provider(custom, []string{custom.URL}); err != nil {
			return err
		}
	}
	b.withheldCredentials()
	b.quietHosts, err = parseHosts(a.Telemetry)
	return err
}

// regional returns the host that a pattern stands for, if its variable holds one label of a name.
func (b *builder) regional(pattern string) []string {
	label := ""
	name := os.Expand(pattern, func(variable string) string {
		label = strings.ToLower(b.agentValue(variable))
		return label
	})
	if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return nil
	}
	return []string{name}
}

// provider allows a provider's servers, and keeps its keys outside.
func (b *builder) provider(p agent.Provider, endpoints []string) error {
	hosts, err := parseHosts(p.Hosts)
	for _, h := range hosts {
		b.grant(h, "the agent "+b.Agent.Name)
	}
	for _, endpoint := range endpoints {
		hosts = b.endpoint(hosts, endpoint)
	}
	b.providerHeaders(p.Headers, hosts)
	for _, name := range p.Keys {
		value := b.agentValue(name)
		if value == "" || b.chosen(name) {
			continue
		}
		b.EnvReasons[name] = b.Agent.Name + " uses it"
		if i := slices.IndexFunc(b.brokered, func(c brokered) bool { return c.Env == name }); i >= 0 {
			b.brokered[i].Hosts = append(b.brokered[i].Hosts, hosts...)
		} else {
			b.brokered = append(b.brokered, brokered{Env: name, Value: value, Hosts: slices.Clone(hosts)})
		}
	}
	return err
}

// providerHeaders passes a variable that holds headers for hosts, with stand-ins for its credentials.
func (b *builder) providerHeaders(name string, hosts []rule.Host) {
	headers := b.agentValue(name)
	if headers == "" || b.chosen(name) {
		return
	}
	for _, span := range slices.Backward(credential.Find(headers)) {
		value := headers[span.Start:span.End]
		b.brokered = append(b.brokered, brokered{Value: value, Hosts: slices.Clone(hosts)})
		headers = headers[:span.Start] + credential.StandIn(b.req.Seed, value) + headers[span.End:]
	}
	b.pass(name, headers, b.Agent.Name+" uses it")
}

func (b *builder) endpoint(hosts []rule.Host, endpoint string) []rule.Host {
	u, err := url.Parse(endpoint)
	if err != nil {
		return hosts
	}
	h, ok := rule.HostOfURL(u)
	if !ok {
		return hosts
	}
	b.grant(h, "a model endpoint in your settings")
	if h.Local() && h.Port != 0 && !slices.Contains(b.settings.Network.HostPorts, h.Port) {
		b.warn(
			fmt.Sprintf("%s's model endpoint %s is on the host, out of the sandbox's reach", b.Agent.Name, u.Host),
			fmt.Sprintf("open it: --host-port %d", h.Port),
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
