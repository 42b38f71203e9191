package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
)

const (
	nameserver = "198.19.255.1" // the far end of the link
	proxyPort  = 61080          // above the ports that Linux hands out, and far from those of dev servers
)

// Network is what the guardian enforces.
type Network struct {
	Enabled   bool              `json:"enabled"`
	Mode      config.Mode       `json:"mode"`
	ProxyPort uint16            `json:"proxyPort,omitempty"` // on loopback, in proxy mode
	Policy    policy.Policy     `json:"policy"`
	Upstream  *policy.Upstream  `json:"upstreamProxy,omitempty"`
	Publish   []config.Port     `json:"publish"`
	HostPorts []uint16          `json:"hostPorts"`
	HTTP      []policy.HTTPRule `json:"http,omitempty"`
	Secrets   []policy.Secret   `json:"secrets,omitempty"`
	Roots     []RootsFile       `json:"roots,omitempty"` // trusted besides the system's
}

// network decides the guardian's rules, and the files and variables that lead programs to it.
func (b *builder) network() error {
	s, n := b.settings.Network, &b.Network
	n.Enabled, n.Mode, n.Publish = s.Enabled, cmp.Or(s.Mode, config.ModeTransparent), s.Publish
	if b.Platform == Darwin {
		n.Mode = config.ModeProxy
	}
	for _, name := range proxyVariables() {
		b.unsetEnv(name) // they may hold a password, and the host's proxy is out of reach
	}
	b.resolverFiles()
	if !n.Enabled {
		n.Policy.Default = policy.Deny
		if len(s.HostPorts) > 0 {
			b.warn("the host's ports stay closed, because the network is off", "")
		}
		return b.secrets()
	}
	n.HostPorts = s.HostPorts
	for _, step := range []func() error{b.networkRules, b.upstreamProxy, b.secrets, b.trustRoots, b.ownProxy} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) networkRules() error {
	s := b.settings.Network
	p := policy.Policy{
		Default: cmp.Or(policy.Action(s.DefaultPolicy), policy.Deny),
		Hosts:   s.Hosts, HostPorts: s.HostPorts, Telemetry: b.quietHosts,
	}
	for _, h := range s.DenyList {
		p.Deny = append(p.Deny, policy.Rule{Host: h, Origin: "network.deny_list"})
	}
	for _, h := range s.Allow {
		p.Allow = append(p.Allow, policy.Rule{Host: h, Origin: "network.allow"})
	}
	if len(s.Presets) > 0 {
		for _, g := range b.granted {
			p.Allow = append(p.Allow, policy.Rule{Host: g.Host, Origin: g.Reason})
		}
	}
	for _, name := range s.Presets {
		rules, err := presetRules(name)
		if err != nil {
			return err
		}
		p.Allow = append(p.Allow, rules...)
	}
	for _, h := range s.HTTP {
		b.Network.HTTP = append(b.Network.HTTP, policy.HTTPRule(h))
	}
	b.Network.Policy = p
	return nil
}

// resolverFiles leaves search domains and the host's own entries to the guardian, which resolves as the host does.
func (b *builder) resolverFiles() {
	if b.Platform == Darwin {
		return
	}
	resolver := "nameserver " + nameserver + "\nsearch .\noptions ndots:0 edns0\n"
	if !b.Network.Enabled || b.Network.Mode == config.ModeProxy {
		resolver = "nameserver 127.0.0.1\noptions attempts:1\n" // nothing listens, so lookups fail at once
	}
	b.Files = append(b.Files,
		File{Path: "/etc/resolv.conf", Content: resolver, Mode: 0o644, Reason: "the guardian is the resolver"},
		File{Path: "/etc/hosts", Content: "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n", Mode: 0o644, Reason: "the sandbox's own names"})
}

func proxyVariables() (names []string) {
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "FTP_PROXY", "NO_PROXY", "NPM_CONFIG_PROXY", "NPM_CONFIG_HTTPS_PROXY"} {
		names = append(names, name, strings.ToLower(name))
	}
	return names
}

func (b *builder) upstreamProxy() error {
	raw, origin := b.settings.Network.UpstreamProxy, "network.upstream_proxy"
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"} {
		if raw == "" {
			raw, origin = b.facts.Env[name], name
		}
	}
	if raw = strings.TrimSpace(raw); raw == "" {
		return nil
	}
	u, err := parseProxy(raw)
	if err != nil {
		return hint.With(fmt.Errorf("%s: %w", origin, err), "write it as http://user:password@proxy.example.com:8080, with %%40 for an @ in the password")
	}
	password, _ := u.User.Password()
	b.Network.Upstream = &policy.Upstream{
		URL: u.Scheme + "://" + u.Host, User: policy.Conceal(u.User.Username()), Password: policy.Conceal(password),
		NoProxy: cmp.Or(b.facts.Env["NO_PROXY"], b.facts.Env["no_proxy"]), Origin: origin,
	}
	if u.User != nil { // an unfiltered environment may have the same URL under other names
		b.Env = slices.DeleteFunc(b.Env, func(pair string) bool { return strings.Contains(pair, raw) })
	}
	return nil
}

// parseProxy never quotes its input, which may hold a password.
func parseProxy(raw string) (*url.URL, error) {
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || strings.Trim(u.RequestURI(), "/")+u.Fragment != "" {
		return nil, errors.New("not the URL of a proxy")
	}
	port, known := map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}[u.Scheme]
	if !known {
		return nil, errors.New("a proxy's scheme is http, https or socks5")
	}
	u.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return u, nil
}

func (b *builder) ownProxy() error {
	if b.Network.Mode != config.ModeProxy {
		return nil
	}
	if slices.Contains(b.Network.HostPorts, proxyPort) {
		return hint.With(fmt.Errorf("host port %d is the proxy's own port", proxyPort), "use another port, or network.mode: transparent")
	}
	b.UseProxy(proxyPort, "")
	return nil
}

// UseProxy points the proxy variables at the guardian. Where loopback is shared with the host,
// the port and the password are known only when the sandbox starts.
func (p *Plan) UseProxy(port uint16, password string) {
	at := "127.0.0.1:" + strconv.Itoa(int(port))
	if password != "" {
		at = "asb:" + password + "@" + at
	}
	b := builder{Plan: *p}
	b.Env, b.Network.ProxyPort = slices.Clone(p.Env), port
	for name, value := range map[string]string{
		"HTTP_PROXY": "http://" + at, "HTTPS_PROXY": "http://" + at, "ALL_PROXY": "socks5h://" + at, "NO_PROXY": "localhost,127.0.0.1,::1",
	} {
		b.setEnv(name, value)
		b.setEnv(strings.ToLower(name), value)
	}
	b.setEnv("NODE_USE_ENV_PROXY", "1")
	*p = b.Plan
}
