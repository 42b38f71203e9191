package plan

import (
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/host"
	"asb/internal/rule"
)

// pairs calls visit for each key=value line of an npmrc or a Go env file.
func pairs(text string, visit func(key, value string)) {
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && strings.IndexAny(key, "#;") != 0 {
			visit(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
}

// npmValue removes quotes or a comment, and expands ${NAME}.
func (b *builder) npmValue(value string) string {
	if len(value) > 1 && strings.IndexAny(value, `"'`) == 0 && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	} else if i := strings.IndexAny(value, ";#"); i >= 0 {
		value = strings.TrimSpace(value[:i])
	}
	if !strings.Contains(value, "${") {
		return value
	}
	return os.Expand(value, func(name string) string { return b.facts.Env[strings.TrimSuffix(name, "?")] })
}

func (b *builder) npmrc(text, origin string) (string, error) {
	harmless := strings.Fields(`audit fund update-notifier yes loglevel progress save-exact save-prefix legacy-peer-deps engine-strict
		ignore-scripts strict-ssl package-lock prefer-offline omit-lockfile-registry-resolved replace-registry-host min-release-age
		minimum-release-age before nodedir fetch-retries fetch-timeout maxsockets always-auth allow-git`)
	var out strings.Builder
	var registries []rule.Host
	pairs(text, func(key, value string) {
		switch {
		case key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry"):
			value = b.npmValue(value)
			out.WriteString(key + "=" + b.mirrors(value, origin) + "\n")
			registries = appendHost(registries, value)
		case key == "cafile":
			b.trust(b.npmValue(value), origin)
		case slices.Contains(harmless, key):
			out.WriteString(key + "=" + value + "\n")
		}
	})
	for _, name := range []string{"NPM_CONFIG_REGISTRY", "npm_config_registry"} {
		registries = appendHost(registries, b.facts.Env[name])
	}
	pairs(text, func(key, value string) {
		if standIn := b.npmCredential(key, b.npmValue(value), registries); standIn != "" {
			out.WriteString(key + "=" + standIn + "\n")
		}
	})
	return out.String(), nil
}

func appendHost(hosts []rule.Host, address string) []rule.Host {
	if u, err := url.Parse(address); err == nil {
		if h, ok := hostOf(u); ok {
			return append(hosts, h)
		}
	}
	return hosts
}

// npmCredential brokers only for a registry that the settings name. The token that `npm login`
// leaves for the public one is needed to publish, not to install.
func (b *builder) npmCredential(key, value string, registries []rule.Host) string {
	at := strings.LastIndexByte(key, ':')
	if at < 0 || !strings.HasPrefix(key, "//") || value == "" {
		return ""
	}
	hosts := appendHost(nil, "https:"+key[:at])
	if len(hosts) == 0 || !slices.Contains(registries, hosts[0]) {
		return ""
	}
	decoded, _ := base64.StdEncoding.DecodeString(value)
	switch user, password, _ := strings.Cut(string(decoded), ":"); {
	case key[at:] == ":username":
		return value
	case key[at:] == ":_authToken":
		return b.broker(value, hosts[0])
	case key[at:] == ":_password" && len(decoded) > 0:
		return base64.StdEncoding.EncodeToString([]byte(b.broker(string(decoded), hosts[0])))
	case key[at:] == ":_auth" && password != "":
		return base64.StdEncoding.EncodeToString([]byte(user + ":" + b.broker(password, hosts[0])))
	}
	return ""
}

// npmGlobal sends `npm install -g` to the private home. nvm refuses a prefix in ~/.npmrc or in a
// variable, but does not look at a global file that a variable names.
func (b *builder) npmGlobal(text, origin string) (string, error) {
	content, err := b.npmrc(text, origin)
	if b.Root.Building {
		return "", err
	}
	b.pass("NPM_CONFIG_GLOBALCONFIG", filepath.Join(b.homeVariable(), string(host.NpmGlobal)), "asb sets it, so that npm install -g goes to the private home")
	return content + "prefix=${HOME}/" + privatePrefix + "\n", err
}

func (b *builder) goEnv(text, origin string) (string, error) {
	var out strings.Builder
	pairs(text, func(key, value string) {
		switch key {
		case "GOPROXY", "GOSUMDB":
			out.WriteString(key + "=" + b.mirrors(value, origin) + "\n")
		case "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOFLAGS", "GOTOOLCHAIN", "GO111MODULE", "GOEXPERIMENT", "CGO_ENABLED":
			out.WriteString(key + "=" + value + "\n")
		}
	})
	return out.String(), nil
}

func (b *builder) pipConf(text, origin string) (string, error) {
	// An indented line continues the value above it.
	var lines []string
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || strings.IndexAny(trimmed, "#;") == 0 {
			continue
		}
		if last := len(lines) - 1; last >= 0 && indent(line) > indent(lines[last]) && !strings.HasSuffix(lines[last], "]") {
			lines[last] += " " + trimmed
		} else {
			lines = append(lines, line[:indent(line)]+trimmed)
		}
	}
	var out strings.Builder
	for _, line := range lines {
		line = strings.TrimSpace(line)
		at := strings.IndexAny(line, "=:")
		if at < 0 {
			if strings.HasPrefix(line, "[") {
				out.WriteString(line + "\n")
			}
			continue
		}
		key, value := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:at])), "_", "-"), strings.TrimSpace(line[at+1:])
		switch key {
		case "index-url", "extra-index-url", "index", "find-links":
			out.WriteString(key + " = " + b.mirrors(value, origin) + "\n")
		case "trusted-host", "timeout", "retries", "require-virtualenv", "disable-pip-version-check", "break-system-packages", "only-binary":
			out.WriteString(key + " = " + value + "\n")
		case "cert":
			b.trust(value, origin)
		}
	}
	return out.String(), nil
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
