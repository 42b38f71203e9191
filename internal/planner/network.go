package planner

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
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
)

const (
	nameserver = "198.19.255.1" // the far end of the link
	proxyPort  = 61080          // above the ports that Linux hands out, and far from those of dev servers
)

// network decides the guardian's rules, and the files and variables that lead programs to it.
func (b *builder) network() error {
	s, n := b.settings.Network, &b.Network
	n.Enabled, n.Mode, n.Publish = s.Enabled, cmp.Or(s.Mode, plan.ModeTransparent), s.Publish
	n.PublishAuto, n.PublishOptional = s.PublishAuto && !b.Root.Building, s.PublishOptional
	if b.Platform == plan.Darwin {
		n.Mode = plan.ModeProxy
	}
	if err := b.checkPorts(); err != nil {
		return err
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

func (b *builder) checkPorts() error {
	const mostOnDarwin = 1024 // Seatbelt takes a rule for each port
	s, darwin := b.settings.Network, b.Platform == plan.Darwin
	if darwin && s.PublishAuto {
		return hint.With(
			errors.New("asb cannot publish ports automatically on macOS"),
			"name them, as in --publish 5173-5177",
		)
	}
	for _, r := range plan.Ranges(s.HostPorts) {
		if darwin && r.Last-r.First >= mostOnDarwin {
			return hint.With(
				fmt.Errorf("asb cannot open the host ports %s on macOS", r),
				"name a range of up to %d",
				mostOnDarwin,
			)
		}
	}
	for _, h := range s.Allow {
		if h.Name == "localhost" && h.Port != 0 && !slices.Contains(s.HostPorts, h.Port) {
			b.warn(
				fmt.Sprintf("allowing %s does not open that port of the host", h),
				fmt.Sprintf("use --host-port %d, or network.host_ports", h.Port),
			)
		}
	}
	return nil
}

// loopbackNames returns the host's entries for its loopback, which inside mean the sandbox's. A
// name that the user pins or allows is left to the guardian, and so still means the host.
func (b *builder) loopbackNames() []host.NamedAddress {
	s := b.settings.Network
	return slices.DeleteFunc(slices.Clone(b.facts.System.Loopback), func(entry host.NamedAddress) bool {
		_, pinned := s.Hosts[entry.Name]
		allowed := slices.ContainsFunc(
			s.Allow,
			func(h rule.Host) bool { return h.MatchesHost(rule.Dest{Name: entry.Name}) },
		)
		return s.Enabled && (pinned || allowed) || b.Root.Building
	})
}

// resolverFiles leaves search domains and the host's own entries to the guardian, which resolves as the host does.
func (b *builder) resolverFiles() {
	if b.Platform == plan.Darwin {
		return
	}
	resolver := "nameserver " + nameserver + "\nsearch .\noptions ndots:0 edns0\n"
	if !b.Network.Enabled || b.Network.Mode == plan.ModeProxy {
		resolver = "nameserver 127.0.0.1\noptions attempts:1\n" // nothing listens, so lookups fail at once
	}
	hosts := "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"
	// Java and sudo look up the machine's name. Inside, it means the sandbox.
	if name, err := rule.NormalizeName(b.facts.System.Hostname); err == nil && name != "localhost" {
		hosts += "127.0.1.1\t" + name + "\n"
	}
	for _, entry := range b.loopbackNames() {
		hosts += entry.Addr.String() + "\t" + entry.Name + "\n"
	}
	b.Files = append(b.Files,
		plan.File{Path: "/etc/resolv.conf", Content: resolver, Mode: 0o644, Reason: "the guardian is the resolver"},
		plan.File{Path: "/etc/hosts", Content: hosts, Mode: 0o644, Reason: "the sandbox's own names"})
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
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return nil
	}
	u, err := parseProxy(raw)
	if err != nil {
		return hint.With(
			fmt.Errorf("%s: %w", origin, err),
			"write it as http://user:password@proxy.example.com:8080, with %%40 for an @ in the password",
		)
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
	if b.Network.Mode != plan.ModeProxy {
		return nil
	}
	if slices.Contains(plan.Ranges(b.Network.HostPorts), plan.PortRange{First: proxyPort, Last: proxyPort}) {
		return hint.With(
			fmt.Errorf("host port %d is the proxy's own port", proxyPort),
			"use another port, or network.mode: transparent",
		)
	}
	b.Network.ProxyPort = cmp.Or(b.req.Proxy.Port, proxyPort)
	at := "127.0.0.1:" + strconv.Itoa(int(b.Network.ProxyPort))
	if password := b.req.Proxy.Password; password != "" {
		at = "asb:" + password + "@" + at
	}
	direct := "localhost,127.0.0.1,::1"
	for _, entry := range b.loopbackNames() {
		direct += "," + entry.Name
	}
	for name, value := range map[string]string{
		"HTTP_PROXY": "http://" + at, "HTTPS_PROXY": "http://" + at, "ALL_PROXY": "socks5h://" + at, "NO_PROXY": direct,
	} {
		b.setEnv(name, value)
		b.setEnv(strings.ToLower(name), value)
	}
	b.setEnv("NODE_USE_ENV_PROXY", "1")
	return nil
}
