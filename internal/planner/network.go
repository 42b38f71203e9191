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
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/tool"
)

const (
	nameserver = "198.19.255.1" // the far end of the link
	proxyPort  = 61080          // above the ports that Linux hands out, and far from those of dev servers
)

// A networkPart decides the guardian's rules, and the files and variables that lead programs to it.
type networkPart struct {
	frame frame
	view  *view
	env   *environment
	notes *notices

	settings config.Network
	sshAgent bool
	secrets  userSecrets
	needs    needs
	argv     []string
	command  tool.Command
	system   host.System
	project  host.Uploads
	gitRoots []plan.RootsFile

	plan plan.Network
}

func (n *networkPart) decide() (plan.Network, error) {
	s := n.settings
	n.plan = plan.Network{
		Enabled: s.Enabled, Mode: cmp.Or(s.Mode, plan.ModeTransparent),
		Publish: s.Publish, PublishAuto: s.PublishAuto && !n.frame.Root.Building, PublishOptional: s.PublishOptional,
		Granted: n.needs.granted, Roots: n.needs.roots,
	}
	if n.frame.onDarwin() {
		n.plan.Mode = plan.ModeProxy
	}
	if err := n.checkPorts(); err != nil {
		return plan.Network{}, err
	}
	for _, name := range proxyVariables() {
		n.env.unset(name) // they may hold a password, and the host's proxy is out of reach
	}
	n.resolverFiles()
	steps := []func() error{n.rules, n.upstreamProxy, n.keepSecretsOutside, n.trustRoots, n.ownProxy}
	if !s.Enabled {
		steps = []func() error{n.turnOff, n.keepSecretsOutside}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return plan.Network{}, err
		}
	}
	return n.plan, nil
}

func (n *networkPart) turnOff() error {
	n.plan.Policy.Default = policy.Deny
	if len(n.settings.HostPorts) > 0 {
		n.notes.warn("the host's ports stay closed, because the network is off", "")
	}
	return nil
}

func (n *networkPart) checkPorts() error {
	const mostOnDarwin = 1024 // Seatbelt takes a rule for each port
	s, darwin := n.settings, n.frame.onDarwin()
	if darwin && s.PublishAuto {
		return hint.With(errors.New("asb cannot publish ports automatically on macOS"),
			"name them, as in --publish 5173-5177")
	}
	for _, r := range plan.Ranges(s.HostPorts) {
		if darwin && r.Last-r.First >= mostOnDarwin {
			return hint.With(fmt.Errorf("asb cannot open the host ports %s on macOS", r), "name a range of up to %d",
				mostOnDarwin)
		}
	}
	for _, h := range s.Allow {
		if h.Name == "localhost" && h.Port != 0 && !slices.Contains(s.HostPorts, h.Port) {
			n.notes.warn(fmt.Sprintf("allowing %s does not open that port of the host", h),
				fmt.Sprintf("use --host-port %d, or network.host_ports", h.Port))
		}
	}
	return nil
}

// loopbackNames returns the host's entries for its loopback, which inside mean the sandbox's. A
// name that the user pins or allows is left to the guardian, and so still means the host.
func (n *networkPart) loopbackNames() []host.NamedAddress {
	s := n.settings
	return slices.DeleteFunc(slices.Clone(n.system.Loopback), func(entry host.NamedAddress) bool {
		_, pinned := s.Hosts[entry.Name]
		matches := func(h rule.Host) bool { return h.MatchesHost(rule.Dest{Name: entry.Name}) }
		meansTheHost := s.Enabled && (pinned || slices.ContainsFunc(s.Allow, matches))
		return meansTheHost || n.frame.Root.Building
	})
}

// resolverFiles leaves search domains and the host's own entries to the guardian, which resolves as the host does.
func (n *networkPart) resolverFiles() {
	if n.frame.onDarwin() {
		return
	}
	resolver := "nameserver " + nameserver + "\nsearch .\noptions ndots:0 edns0\n"
	if !n.plan.Enabled || n.plan.Mode == plan.ModeProxy {
		resolver = "nameserver 127.0.0.1\noptions attempts:1\n" // nothing listens, so lookups fail at once
	}
	hosts := "127.0.0.1\tlocalhost\n::1\tlocalhost ip6-localhost ip6-loopback\n"
	// Java and sudo look up the machine's name. Inside, it means the sandbox.
	if name, err := rule.NormalizeName(n.system.Hostname); err == nil && name != "localhost" {
		hosts += "127.0.1.1\t" + name + "\n"
	}
	for _, entry := range n.loopbackNames() {
		hosts += entry.Addr.String() + "\t" + entry.Name + "\n"
	}
	n.view.generate("/etc/resolv.conf", resolver, 0o644, "the guardian is the resolver")
	n.view.generate("/etc/hosts", hosts, 0o644, "the sandbox's own names")
}

func proxyVariables() (names []string) {
	const all = "HTTPS_PROXY HTTP_PROXY ALL_PROXY FTP_PROXY NO_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY"
	for name := range strings.FieldsSeq(all) {
		names = append(names, name, strings.ToLower(name))
	}
	return names
}

func (n *networkPart) upstreamProxy() error {
	raw, origin := n.settings.UpstreamProxy, "network.upstream_proxy"
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"} {
		if raw == "" {
			raw, origin = n.env.outside[name], name
		}
	}
	raw = strings.TrimSpace(raw)
	if raw == "" {
		return nil
	}
	u, err := parseProxy(raw)
	if err != nil {
		return hint.With(fmt.Errorf("%s: %w", origin, err),
			"write it as http://user:password@proxy.example.com:8080, with %%40 for an @ in the password")
	}
	password, _ := u.User.Password()
	n.plan.Upstream = &policy.Upstream{
		URL: u.Scheme + "://" + u.Host, User: policy.Conceal(u.User.Username()), Password: policy.Conceal(password),
		NoProxy: cmp.Or(n.env.outside["NO_PROXY"], n.env.outside["no_proxy"]), Origin: origin,
	}
	if u.User != nil { // an unfiltered environment may have the same URL under other names
		n.env.unsetHolding(raw)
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

func (n *networkPart) ownProxy() error {
	if n.plan.Mode != plan.ModeProxy {
		return nil
	}
	if slices.Contains(plan.Ranges(n.plan.HostPorts), plan.PortRange{First: proxyPort, Last: proxyPort}) {
		return hint.With(fmt.Errorf("host port %d is the proxy's own port", proxyPort),
			"use another port, or network.mode: transparent")
	}
	n.plan.ProxyPort = cmp.Or(n.frame.Proxy.Port, proxyPort)
	at := "127.0.0.1:" + strconv.Itoa(int(n.plan.ProxyPort))
	if password := n.frame.Proxy.Password; password != "" {
		at = "asb:" + password + "@" + at
	}
	direct := "localhost,127.0.0.1,::1"
	for _, entry := range n.loopbackNames() {
		direct += "," + entry.Name
	}
	for name, value := range map[string]string{
		"HTTP_PROXY": "http://" + at, "HTTPS_PROXY": "http://" + at,
		"ALL_PROXY": "socks5h://" + at, "NO_PROXY": direct,
	} {
		n.env.set(name, value)
		n.env.set(strings.ToLower(name), value)
	}
	n.env.set("NODE_USE_ENV_PROXY", "1")
	if n.frame.onDarwin() { // Java would dial ::ffff:127.0.0.1, which is not Seatbelt's localhost
		n.addJavaOption("-Djava.net.preferIPv4Stack=true")
	}
	return nil
}
