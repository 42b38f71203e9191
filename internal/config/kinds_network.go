package config

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/rule"
)

const maxPortRange = 1024 // of published ports, each of which takes two sockets

func hostRule() kind[rule.Host] { return textual(form{noun: "rule"}, rule.ParseHost, nil) }

func address() kind[netip.Addr] {
	return textual(form{noun: "address"}, func(s string) (netip.Addr, error) {
		addr, err := netip.ParseAddr(strings.Trim(s, "[]"))
		if err != nil || addr.Zone() != "" {
			return addr, hint.With(fmt.Errorf("%q is not an IP address", s), "write one such as 127.0.0.1 or ::1")
		}
		return addr.Unmap(), nil
	}, nil)
}

func portsForm() form { return form{noun: "port", types: []string{"integer", "string"}} }

func hostPorts(n *Network) binding {
	const most = 8 << 16 // every port, in each layer
	return spreadUpTo(&n.HostPorts, textual(portsForm(), parseRange, showRange), most)
}

func publishedPorts(n *Network) binding {
	add := spread(&n.Publish, textual(portsForm(), ParsePorts, showPorts)).set
	return binding{list, portsForm(), func(it item) (string, error) {
		if it.text == "auto" {
			n.PublishAuto = true
			return it.text, nil
		}
		before := len(n.Publish)
		shown, err := add(it)
		added := n.Publish[before:]
		if it.origin.Layer == LayerFlag {
			n.PublishOptional = slices.DeleteFunc(n.PublishOptional,
				func(p plan.Port) bool { return slices.Contains(added, p) })
		} else {
			n.PublishOptional = append(n.PublishOptional, added...)
		}
		return shown, err
	}}
}

func showPorts(ports []plan.Port) string {
	first, last := ports[0], ports[len(ports)-1]
	inside := showRange([]uint16{first.Inside, last.Inside})
	if first.Host == first.Inside {
		return inside
	}
	return showRange([]uint16{first.Host, last.Host}) + ":" + inside
}

// ParsePorts reads [HOSTPORT:]PORT, where both may be ranges of the same length.
func ParsePorts(s string) ([]plan.Port, error) {
	sides := strings.Split(strings.TrimPrefix(strings.TrimSuffix(s, "/tcp"), "127.0.0.1:"), ":")
	ranges, err := each(sides, parseRange)
	if err != nil || len(ranges) > 2 || len(ranges[0]) > maxPortRange {
		return nil, hint.With(
			fmt.Errorf("%q is not [HOSTPORT:]PORT", s),
			"write 3000, 8080:80 or a range of up to %d such as 5173-5177; "+
				"ports are TCP, from 1 to 65535, and on the host's loopback",
			maxPortRange,
		)
	}
	host, inside := ranges[0], ranges[len(ranges)-1]
	if len(host) != len(inside) {
		return nil, fmt.Errorf("the two sides of %q are not equally many ports", s)
	}
	ports := make([]plan.Port, len(host))
	for i := range ports {
		ports[i] = plan.Port{Host: host[i], Inside: inside[i]}
	}
	return ports, nil
}

func parseRange(s string) ([]uint16, error) {
	ends, err := each(strings.SplitN(s, "-", 2),
		func(s string) (uint64, error) { return strconv.ParseUint(strings.TrimSpace(s), 10, 16) })
	if err != nil || ends[0] == 0 || ends[len(ends)-1] < ends[0] {
		return nil, hint.With(fmt.Errorf("%q is not a port", s),
			"write a number from 1 to 65535, or a range such as 5173-5177")
	}
	ports := make([]uint16, 0, ends[len(ends)-1]-ends[0]+1)
	for port := ends[0]; port <= ends[len(ends)-1]; port++ {
		ports = append(ports, uint16(port))
	}
	return ports, nil
}

func showRange(ports []uint16) string {
	return plan.PortRange{First: ports[0], Last: ports[len(ports)-1]}.String()
}

func proxyURL() kind[string] { return urlWith("http", "https", "socks5", "socks5h") }

func webURL() kind[string] { return urlWith("https", "http") }

// urlWith keeps the text out of its errors, and the credentials out of what it shows.
func urlWith(schemes ...string) kind[string] {
	return textual(form{noun: "URL"}, func(s string) (string, error) {
		if u, err := url.Parse(s); err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) ||
			strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return "", hint.With(errors.New("not a valid URL"),
				"start it with %s://, and percent-encode special characters in a password",
				strings.Join(schemes, ":// or "))
		}
		return s, nil
	}, func(s string) string {
		u, _ := url.Parse(s)
		if _, hasPassword := u.User.Password(); u.User != nil && !hasPassword {
			u.User = url.User("xxxxx") // a token
		}
		return u.Redacted()
	})
}

func httpRule() kind[HTTPRule] {
	return kind[HTTPRule]{
		form{
			fields: []field{{name: "host", required: true}, {name: "methods", list: true}, {name: "paths", list: true}},
		},
		func(it item) (r HTTPRule, err error) {
			if r.Host, err = rule.ParseHost(it.field("host").text); err != nil {
				return r, err
			}
			if r.Methods, err = each(it.fields["methods"], httpMethod); err != nil {
				return r, err
			}
			r.Paths, err = each(it.fields["paths"], httpPath)
			return r, err
		},
		func(r HTTPRule) string {
			return fmt.Sprintf("%s %s %s", r.Host, joinOr(r.Methods, "*"), joinOr(r.Paths, "/**"))
		},
	}
}

func joinOr(words []string, otherwise string) string {
	if len(words) == 0 {
		return otherwise
	}
	return strings.Join(words, ",")
}

func httpMethod(s string) (string, error) {
	if !isWord(s, "-") {
		return "", hint.With(fmt.Errorf("%q is not an HTTP method", s),
			"write methods: [GET, HEAD], or leave methods out to admit any")
	}
	return strings.ToUpper(s), nil
}

func httpPath(s string) (string, error) {
	if !strings.HasPrefix(s, "/") || strings.Contains(s, "?") || !doublestar.ValidatePattern(s) {
		return "", hint.With(fmt.Errorf("%q cannot match a request's path", s),
			"write one such as /v1/**, with no host and no query")
	}
	return s, nil
}

// uploadWords takes an upload as a question words it.
func uploadWords(s string) (string, error) {
	if method, rest, _ := strings.Cut(s, " "); method == "" || !strings.Contains(rest, " with ") {
		return s, hint.With(fmt.Errorf("%q does not describe an upload", s),
			"copy it from the question, as in: POST api.github.com/gists with your GITHUB_TOKEN")
	}
	return s, nil
}
