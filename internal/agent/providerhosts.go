package agent

import (
	"net/url"
	"slices"

	"asb/internal/agent/known"
	"asb/internal/document"
	"asb/internal/rule"
)

// ProviderHosts returns where a provider's key goes, given the table of variables that holds it.
func ProviderHosts(name string, variables document.Document) (hosts []rule.Host) {
	for _, p := range known.Providers() {
		if !slices.Contains(p.Keys, name) {
			continue
		}
		for _, host := range p.Hosts {
			if h, err := rule.ParseHost(host); err == nil {
				hosts = append(hosts, h)
			}
		}
		for _, endpoint := range p.Endpoints {
			if u, err := url.Parse(variables.Text(endpoint)); err == nil {
				if h, ok := rule.HostOfURL(u); ok {
					hosts = append(hosts, h)
				}
			}
		}
	}
	return hosts
}
