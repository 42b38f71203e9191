package rule

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// The limits of DNS, in bytes.
const (
	maxName  = 253
	maxLabel = 63
)

// A Dest is where a connection goes: a name or an address, never both.
type Dest struct {
	Name string     // normalised
	Addr netip.Addr // never IPv4-mapped, and without a zone
	Port uint16     // 0 when it is not known
}

// NewDest normalises a host name or an address, which has no brackets.
func NewDest(host string, port uint16) (Dest, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return AddrDest(netip.AddrPortFrom(addr, port)), nil
	}
	name, err := NormalizeName(host)
	return Dest{Name: name, Port: port}, err
}

// AddrDest normalises an address.
func AddrDest(a netip.AddrPort) Dest {
	return Dest{Addr: a.Addr().Unmap().WithZone(""), Port: a.Port()}
}

// ParseDest reads HOST or HOST:PORT. Without a port it takes fallback.
func ParseDest(s string, fallback uint16) (Dest, error) {
	host, port, err := splitPort(s)
	if err != nil {
		return Dest{}, err
	}
	if port == 0 {
		port = fallback
	}
	return NewDest(host, port)
}

// Host returns the name or the address.
func (d Dest) Host() string {
	if d.Addr.IsValid() {
		return d.Addr.String()
	}
	return d.Name
}

// String returns the form that ParseDest reads.
func (d Dest) String() string { return joinPort(d.Host(), d.Port) }

// Rule returns the narrowest rule that matches d.
func (d Dest) Rule() Host {
	if d.Addr.IsValid() {
		return Host{Prefix: netip.PrefixFrom(d.Addr, d.Addr.BitLen()), Port: d.Port}
	}
	return Host{Name: d.Name, Port: d.Port}
}

// NormalizeName returns the one spelling of a host name: lower-case ASCII with no trailing dot.
// It refuses what a resolver could read as an address, such as 127.1 or 0x7f000001.
func NormalizeName(s string) (string, error) {
	if len(s) > utf8.UTFMax*maxName {
		return "", fmt.Errorf("a name has at most %d bytes", maxName)
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		// Not strict, because real names have underscores; checkName does the rest.
		s, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(s)
		if err != nil {
			return "", errors.New("not a valid international name")
		}
	}
	name := strings.ToLower(strings.TrimSuffix(s, "."))
	if err := checkName(name); err != nil {
		return "", err
	}
	return name, nil
}

func checkName(name string) error {
	if name == "" {
		return errors.New("the name is empty")
	}
	if len(name) > maxName {
		return fmt.Errorf("a name has at most %d bytes", maxName)
	}
	for _, r := range name {
		if (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("-_.", r) {
			return fmt.Errorf("a name cannot hold %q", r)
		}
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel {
			return fmt.Errorf("each label of a name has 1 to %d bytes", maxLabel)
		}
	}
	if endsInNumber(name) {
		return errors.New("neither a name nor an address in its usual spelling")
	}
	return nil
}

func endsInNumber(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if hex, ok := strings.CutPrefix(last, "0x"); ok {
		return strings.Trim(hex, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}

// splitPort takes off an optional port, and the brackets around an IPv6 address.
func splitPort(s string) (host string, port uint16, err error) {
	if inner, ok := strings.CutPrefix(s, "["); ok && strings.HasSuffix(s, "]") {
		return strings.TrimSuffix(inner, "]"), 0, nil
	}
	host, digits, err := net.SplitHostPort(s)
	if err != nil {
		return s, 0, nil // no port, or a bare IPv6 address
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || n == 0 {
		return "", 0, errors.New("a port is a number from 1 to 65535")
	}
	return host, uint16(n), nil
}

func joinPort(host string, port uint16) string {
	if port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}
