package plan

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/host"
	"asb/internal/rule"
)

// registries carries in the user's package settings. Only keys that are known to be harmless are
// copied, each mirror is allowed, and each credential is replaced by a stand-in.
func (b *builder) registries() error {
	for _, file := range host.Verbatim() {
		b.seed(string(file), b.facts.Settings[file], "your own")
	}
	for _, carry := range []struct {
		file   host.SettingsFile
		filter func(text, origin string) (string, error)
	}{
		{host.Npm, b.npmrc}, {host.NpmGlobal, b.npmGlobal}, {host.Pip, b.pipConf}, {host.Uv, b.uvConfig},
		{host.Cargo, b.cargoConfig}, {host.Go, b.goEnv}, {host.Maven, b.mavenSettings}, {host.Mise, miseConfig},
	} {
		origin := "your " + filepath.Base(string(carry.file))
		content, err := carry.filter(strings.TrimPrefix(b.facts.Settings[carry.file], "\ufeff"), origin)
		if err != nil {
			// The parser's message may quote a line, and the line a token.
			b.warn("~/"+string(carry.file)+" is not carried in: it cannot be parsed", "")
			content = ""
		}
		b.seed(string(carry.file), content, origin+", without credentials")
	}
	for _, name := range strings.Fields(`NPM_CONFIG_REGISTRY npm_config_registry YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
		PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL GOPROXY GOSUMDB`) {
		if value, ok := b.facts.Env[name]; ok {
			b.pass(name, b.mirrors(value, "$"+name), "it names a mirror, and is passed without credentials")
		}
	}
	return nil
}

func hasCredentials(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User == nil {
		return err != nil && strings.Contains(address, "://") && strings.Contains(address, "@")
	}
	_, password := u.User.Password()
	return password || strings.HasPrefix(u.Scheme, "http")
}

// hostOf returns the rule for the server of an http or https URL.
func hostOf(u *url.URL) (rule.Host, bool) {
	h, err := rule.ParseHost(u.Host)
	return h, err == nil && !h.Wildcard && (u.Scheme == "http" || u.Scheme == "https")
}

// loopback reports whether h is the host itself, which only host_ports opens.
func loopback(h rule.Host) bool {
	addr := h.Prefix.Addr()
	return h.Name == "localhost" || addr.IsLoopback() || addr.IsUnspecified() || addr.IsLinkLocalUnicast()
}

func (b *builder) grant(h rule.Host, reason string) {
	if !loopback(h) && !slices.ContainsFunc(b.granted, func(g grant) bool { return g.Host == h }) {
		b.granted = append(b.granted, grant{h, reason})
	}
}

// broker returns a stand-in for a credential that goes to h.
func (b *builder) broker(value string, h rule.Host) string {
	b.brokered = append(b.brokered, brokered{Value: value, Hosts: []rule.Host{h}})
	return b.standIn(value)
}

// mirrors allows the server of each URL in a list, and returns the list without credentials.
func (b *builder) mirrors(list, origin string) string {
	var out strings.Builder
	for list != "" {
		end := urlEnd(list)
		out.WriteString(b.mirror(list[:end], origin))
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

func (b *builder) mirror(word, origin string) string {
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
	h, ok := hostOf(u)
	if ok {
		b.grant(h, "a mirror in "+origin)
	}
	if password, has := user.Password(); ok && password != "" {
		u.User = url.UserPassword(user.Username(), b.broker(password, h))
	} else if ok && user.Username() != "" {
		u.User = url.User(b.broker(user.Username(), h))
	} else if !has && u.Scheme == "ssh" {
		u.User = user
	}
	return prefix + u.String()
}

// trust adds a tool's own file of certificates to the sandbox's.
func (b *builder) trust(path, origin string) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(b.facts.User.Home, rest)
	}
	if filepath.IsAbs(path) && !systemBundle(path) {
		b.Network.Roots = append(b.Network.Roots, RootsFile{Source: path, Origin: origin})
	}
}

func systemBundle(path string) bool {
	return path == "/etc/ssl/certs/ca-certificates.crt" || path == "/etc/pki/tls/certs/ca-bundle.crt" || path == "/etc/ssl/cert.pem"
}
