package plan

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/host"
)

func (b *builder) uvConfig(text, origin string) (string, error) {
	doc, err := agent.Parse(".toml", text)
	if err != nil || len(doc) == 0 {
		return "", err
	}
	return b.filterTOML(doc, origin, strings.Fields(`index-url extra-index-url index-strategy native-tls exclude-newer python-preference
		allow-insecure-host index.name index.url index.default index.explicit index.format pip.index-url pip.extra-index-url`)...).Format(".toml")
}

func (b *builder) cargoConfig(text, origin string) (string, error) {
	doc, err := agent.Parse(".toml", text)
	if err != nil || len(doc) == 0 {
		return "", err
	}
	b.trust(doc.Table("http").Text("cainfo"), origin)
	kept := b.filterTOML(doc, origin, strings.Fields(`source.*.registry source.*.replace-with registries.*.index registries.*.protocol registry.default
		net.retry net.offline net.git-fetch-with-cli http.timeout http.multiplexing http.check-revoke build.jobs build.rustflags term.color`)...)
	credentials, _ := agent.Parse(".toml", b.facts.Settings[host.CargoCredentials])
	for _, name := range slices.Sorted(maps.Keys(kept.Table("registries"))) {
		registry := kept.Table("registries").Table(name)
		u, err := url.Parse(strings.TrimPrefix(registry.Text("index"), "sparse+"))
		for _, from := range []agent.Document{doc, credentials} {
			if token := from.Table("registries").Table(name).Text("token"); token != "" && err == nil {
				if h, ok := hostOf(u); ok {
					secret := strings.TrimPrefix(token, "Bearer ")
					registry["token"] = strings.TrimSuffix(token, secret) + b.broker(secret, h)
					kept.Set("registry.global-credential-providers", []string{"cargo:token"})
				}
			}
		}
	}
	return kept.Format(".toml")
}

// miseConfig keeps the versions, and leaves the env table, which is where people put secrets.
func miseConfig(text, _ string) (string, error) {
	doc, err := agent.Parse(".toml", text)
	if err != nil || len(doc) == 0 {
		return "", err
	}
	return doc.Only([]string{"tools"}).Format(".toml")
}

// filterTOML keeps the values whose dotted paths fit keys, and takes credentials out of their URLs.
func (b *builder) filterTOML(doc agent.Document, origin string, keys ...string) agent.Document {
	kept := agent.Document{}
	for key, value := range doc {
		var deeper []string
		for _, pattern := range keys {
			if first, rest, nested := strings.Cut(pattern, "."); matchesAny([]string{first}, key) && nested {
				deeper = append(deeper, rest)
			} else if first == key {
				kept[key] = b.filterValue(value, origin, nil)
			}
		}
		if len(deeper) == 0 {
			continue
		}
		if value := b.filterValue(value, origin, deeper); value != nil {
			kept[key] = value
		}
	}
	return kept
}

func (b *builder) filterValue(value any, origin string, keys []string) any {
	switch value := value.(type) {
	case map[string]any:
		return map[string]any(b.filterTOML(value, origin, keys...))
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			if item = b.filterValue(item, origin, keys); item != nil {
				list = append(list, item)
			}
		}
		return list
	case string:
		if keys == nil {
			return b.mirrors(value, origin)
		}
	default:
		if keys == nil {
			return value
		}
	}
	return nil
}
