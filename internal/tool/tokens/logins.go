package tokens

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/rule"
)

// loginReader returns the reader of a file whose logins package registry does not read, or nil.
func loginReader(name string) func(text string) []Token {
	switch {
	case name == ".netrc":
		return netrc
	case name == ".git-credentials":
		return addresses
	case name == ".bundle/config":
		return bundler
	case name == ".pypirc":
		return pypirc
	case name == ".cargo/credentials.toml":
		return cargo
	case strings.HasSuffix(name, "gem/credentials"):
		return gem
	case strings.HasPrefix(name, ".config/g"):
		return forgeHosts
	case path.Base(name) == "auth.json":
		return composer
	}
	return nil
}

// forHosts returns nothing if the value or a host is none that a header can have.
func forHosts(value string, names ...string) []Token {
	t := Token{Value: strings.Trim(value, `"'`)}
	for _, name := range names {
		h, ok := rule.HostOfURL(&url.URL{Scheme: "https", Host: name})
		if !ok || !credential.Is("token", t.Value) || strings.ContainsFunc(t.Value, unicode.IsControl) {
			return nil
		}
		t.Hosts = append(t.Hosts, h)
	}
	return []Token{t}
}

func hostIn(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

// withAPI returns a git host, and GitHub's further ones that take the same token.
func withAPI(host string) []string {
	if host == "github.com" {
		return []string{host, "api." + host, "uploads." + host}
	}
	return []string{host}
}

func netrc(text string) (tokens []Token) {
	words, machine := strings.Fields(text), ""
	for i := 0; i+1 < len(words); i++ {
		switch words[i] {
		case "machine":
			machine = words[i+1]
		case "default":
			machine = ""
			continue
		case "password":
			tokens = append(tokens, forHosts(words[i+1], machine)...)
		case "login", "account":
		default:
			continue
		}
		i++
	}
	return tokens
}

func addresses(text string) (tokens []Token) {
	for line := range strings.FieldsSeq(text) {
		if u, err := url.Parse(line); err == nil && u.User != nil {
			password, _ := u.User.Password()
			tokens = append(tokens, forHosts(password, u.Host)...)
		}
	}
	return tokens
}

func pypirc(text string) (tokens []Token) {
	usual := map[string]string{"pypi": "upload.pypi.org", "testpypi": "test.pypi.org"}
	for section := range strings.SplitSeq("\n"+text, "\n[") {
		name, body, _ := strings.Cut(section, "]")
		values := map[string]string{}
		for line := range strings.Lines(body) {
			if i := strings.IndexAny(line, "=:"); i > 0 {
				values[strings.TrimSpace(line[:i])] = strings.TrimSpace(line[i+1:])
			}
		}
		tokens = append(tokens, forHosts(values["password"], cmp.Or(hostIn(values["repository"]), usual[name]))...)
	}
	return tokens
}

// bundler reads the keys that spell a server, as BUNDLE_GEMS__EXAMPLE__COM does.
func bundler(text string) (tokens []Token) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		key = strings.ToLower(strings.TrimPrefix(key, "BUNDLE_"))
		server := strings.NewReplacer("___", "-", "__", ".").Replace(key)
		section, _, dotted := strings.Cut(server, ".")
		if !dotted || slices.Contains([]string{"build", "gem", "local", "mirror"}, section) {
			continue
		}
		user, password, _ := strings.Cut(strings.Trim(value, `"'`), ":")
		if password == "x-oauth-basic" {
			password = ""
		}
		for _, t := range forHosts(cmp.Or(password, user), cmp.Or(hostIn(server), server)) {
			t.Path = "/"
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func cargo(text string) []Token {
	doc, _ := document.Parse("credentials.toml", text)
	return forHosts(doc.Table("registry").Text("token"), "crates.io")
}

func gem(text string) (tokens []Token) {
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		host := hostIn(strings.TrimPrefix(name, ":"))
		if name == ":rubygems_api_key" {
			host = "rubygems.org"
		}
		tokens = append(tokens, forHosts(value, host)...)
	}
	return tokens
}

// forgeHosts reads the files of gh and glab, in which each token lies under its host's name.
func forgeHosts(text string) (tokens []Token) {
	host, indent := "", 0
	for line := range strings.Lines(text) {
		depth := len(line) - len(strings.TrimLeft(line, " "))
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		name, opens := strings.CutSuffix(key, ":")
		switch {
		case opens && strings.Contains(name, ".") && (host == "" || depth <= indent):
			host, indent = name, depth
		case (key == "oauth_token" || key == "token") && depth > indent:
			tokens = append(tokens, forHosts(strings.TrimPrefix(value, "!!null "), withAPI(host)...)...)
		}
	}
	return tokens
}

func composer(text string) (tokens []Token) {
	doc, _ := document.Parse("auth.json", text)
	for _, way := range []string{"http-basic", "bearer", "github-oauth", "gitlab-oauth", "gitlab-token"} {
		hosts := doc.Table(way)
		for _, host := range slices.Sorted(maps.Keys(hosts)) {
			value := cmp.Or(hosts.Text(host), hosts.Table(host).Text("password"), hosts.Table(host).Text("token"))
			tokens = append(tokens, forHosts(value, withAPI(host)...)...)
		}
	}
	return tokens
}
