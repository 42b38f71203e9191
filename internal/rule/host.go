// Package rule holds the three kinds of rule: hosts, path patterns and commands.
package rule

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"asb/internal/hint"
	"asb/internal/text"
)

// The names of the built-in lists of hosts.
const (
	PresetPackages = "packages"
	PresetGitHosts = "git-hosts"
	PresetModels   = "models"
)

// Presets returns the names that network.presets accepts.
func Presets() []string { return []string{PresetPackages, PresetGitHosts, PresetModels} }

// A Host is one network rule: a name, the names under one, or a range of addresses.
type Host struct {
	Name     string       // normalised; empty in an address rule
	Wildcard bool         // the subdomains of Name, not Name itself
	Prefix   netip.Prefix // valid in an address rule
	Port     uint16       // 0 means any
}

// ParseHost reads name, *.name, an address or a CIDR, each with an optional :port.
// An IPv6 address or CIDR takes brackets before a port.
func ParseHost(s string) (Host, error) {
	s = strings.TrimSpace(s)
	h, err := parseHost(s)
	if err == nil {
		return h, nil
	}
	err = fmt.Errorf("rule %q: %w", s, err)
	if better, ok := repair(s); ok {
		return Host{}, hint.With(err, "write it as %s", text.Quote(better.String()))
	}
	if s == "*" {
		return Host{}, hint.With(err, "to allow every public address, set network.default_policy to allow")
	}
	return Host{}, hint.With(err,
		"a rule is example.com, '*.example.com', 192.0.2.1 or 192.0.2.0/24, with an optional :port")
}

func parseHost(s string) (Host, error) {
	if strings.Contains(s, "://") {
		return Host{}, errors.New("a rule names a host, not a URL")
	}
	host, port, err := splitPort(s)
	if err != nil {
		return Host{}, err
	}
	if strings.Contains(host, "/") {
		prefix, err := parsePrefix(host)
		return Host{Prefix: prefix, Port: port}, err
	}
	host, wildcard := strings.CutPrefix(host, "*.")
	if strings.Contains(host, "*") {
		return Host{}, errors.New("* can only be the whole first label of a name")
	}
	dest, err := NewDest(host, port)
	if wildcard && dest.Addr.IsValid() {
		return Host{}, errors.New("an address has no subdomains")
	}
	h := dest.Rule()
	h.Wildcard = wildcard
	return h, err
}

func parsePrefix(s string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(s)
	if err != nil {
		return prefix, errors.New("not a host name, an address or a CIDR")
	}
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix.Masked(), nil
}

// repair guesses the rule that was meant by a URL, a git remote, .name or *name.
func repair(s string) (Host, bool) {
	guesses := []string{}
	if rest := strings.TrimLeft(s, "*."); rest != s {
		guesses = append(guesses, "*."+rest)
	}
	if _, remote, ok := strings.Cut(s, "@"); ok && !strings.Contains(s, "://") {
		host, _, _ := strings.Cut(remote, ":")
		guesses = append(guesses, host)
	}
	for _, link := range []string{s, "//" + s} {
		// A bad CIDR also reads as an address with a path, which is not what was meant.
		if u, err := url.Parse(link); err == nil && (u.Scheme != "" || !endsInNumber(u.Hostname())) {
			guesses = append(guesses, u.Host)
		}
	}
	for _, guess := range guesses {
		if h, err := parseHost(guess); err == nil {
			return h, true
		}
	}
	return Host{}, false
}

// String returns the rule in the form that ParseHost reads.
func (h Host) String() string {
	host := h.Name
	switch {
	case h.Wildcard:
		host = "*." + host
	case h.Prefix.IsSingleIP():
		host = h.Prefix.Addr().String()
	case h.Prefix.IsValid():
		host = h.Prefix.String()
	}
	return joinPort(host, h.Port)
}

// MarshalText is String.
func (h Host) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText is ParseHost.
func (h *Host) UnmarshalText(data []byte) (err error) {
	*h, err = ParseHost(string(data))
	return err
}

// Matches reports whether the rule names d. Names never match addresses, nor addresses names.
func (h Host) Matches(d Dest) bool { return h.MatchesPort(d.Port) && h.MatchesHost(d) }

// MatchesPort reports whether the rule holds for that port.
func (h Host) MatchesPort(port uint16) bool { return h.Port == 0 || h.Port == port }

// MatchesHost is Matches, whatever the ports are.
func (h Host) MatchesHost(d Dest) bool {
	switch {
	case h.Prefix.IsValid():
		return h.Prefix.Contains(d.Addr)
	case h.Wildcard:
		return under(d.Name, h.Name)
	default:
		return h.Name != "" && h.Name == d.Name
	}
}

// Covers reports whether h matches everything that other matches.
func (h Host) Covers(other Host) bool {
	switch {
	case !h.MatchesPort(other.Port):
		return false
	case other.Prefix.IsValid():
		return h.Prefix.Contains(other.Prefix.Addr()) && h.Prefix.Bits() <= other.Prefix.Bits()
	case other.Wildcard:
		return h.Wildcard && (h.Name == other.Name || under(other.Name, h.Name))
	default:
		return h.MatchesHost(Dest{Name: other.Name})
	}
}

func under(name, parent string) bool {
	rest, ok := strings.CutSuffix(name, parent)
	return ok && strings.HasSuffix(rest, ".")
}

// HostOfURL returns the rule for the server of an http or https URL.
func HostOfURL(u *url.URL) (Host, bool) {
	h, err := ParseHost(u.Host)
	return h, err == nil && !h.Wildcard && (u.Scheme == "http" || u.Scheme == "https")
}

// Local reports whether h is the host itself, which only host_ports opens.
func (h Host) Local() bool {
	addr := h.Prefix.Addr()
	return h.Name == "localhost" || addr.IsLoopback() || addr.IsUnspecified() || addr.IsLinkLocalUnicast()
}
