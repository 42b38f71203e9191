package registry

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"asb/internal/plan"
	"asb/internal/rule"
)

// mirrors allows the server of each URL in a list, and returns the list without credentials.
func (c *carrier) mirrors(list, origin string) string {
	var out strings.Builder
	for list != "" {
		end := urlEnd(list)
		out.WriteString(c.mirror(list[:end], origin))
		out.WriteString(list[end:min(end+1, len(list))])
		list = list[min(end+1, len(list)):]
	}
	return out.String()
}

// urlEnd finds the separator after the first item of a list. A comma may be part of a password.
func urlEnd(list string) int {
	word, _, _ := strings.Cut(strings.NewReplacer("\n", " ", "\t", " ").Replace(list), " ")
	from := 0
	if scheme := strings.Index(word, "://"); scheme >= 0 && !strings.ContainsAny(word[:scheme], ",|") {
		authority, _, _ := strings.Cut(word[scheme+3:], "/")
		from = scheme + 3 + max(strings.LastIndexByte(authority, '@'), 0)
	}
	if i := strings.IndexAny(word[from:], ",|"); i >= 0 {
		return from + i
	}
	return len(word)
}

func (c *carrier) mirror(word, origin string) string {
	at := strings.Index(word, "://")
	if at < 0 {
		return word
	}
	prefix := word[:strings.LastIndexAny(word[:at], "+=")+1] // sparse+, or an index's name
	u, err := url.Parse(word[len(prefix):])
	if err != nil {
		return ""
	}
	user := u.User
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	h, ok := rule.HostOfURL(u)
	if ok && c.forNpm {
		c.registries = append(c.registries, h)
	}
	if ok && !h.Local() {
		c.result.Mirrors = append(c.result.Mirrors, Mirror{h, origin})
	}
	if password, has := user.Password(); ok && password != "" {
		u.User = url.UserPassword(user.Username(), c.broker(password, u.String()))
	} else if ok && user.Username() != "" {
		u.User = url.User(c.broker(user.Username(), u.String()))
	} else if !has && u.Scheme == "ssh" {
		u.User = user
	}
	return prefix + u.String()
}

// locate returns the server of a registry's address, and the directory in which its files are: an
// index has them beside it.
func locate(address string) (h rule.Host, dir string, ok bool) {
	u, err := url.Parse(strings.TrimPrefix(address, "sparse+"))
	if err != nil {
		return rule.Host{}, "", false
	}
	dir = path.Clean("/" + u.Path)
	if has("simple +simple index", path.Base(dir)) || path.Ext(dir) == ".html" {
		dir = path.Dir(dir)
	}
	h, ok = rule.HostOfURL(u)
	return h, strings.TrimSuffix(dir, "/") + "/", ok
}

func isServer(address string) bool {
	_, _, ok := locate(address)
	return ok
}

// trust adds a tool's own file of certificates to the sandbox's.
func (c *carrier) trust(path, origin string) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(c.Home, rest)
	}
	if filepath.IsAbs(path) && !systemBundle(path) {
		c.result.Roots = append(c.result.Roots, plan.RootsFile{Source: path, Origin: origin})
	}
}

func systemBundle(path string) bool {
	return path == "/etc/ssl/certs/ca-certificates.crt" || path == "/etc/pki/tls/certs/ca-bundle.crt" ||
		path == "/etc/ssl/cert.pem"
}
