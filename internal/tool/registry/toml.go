package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asb/internal/document"
	"asb/internal/tool/known"
)

func (c *carrier) toml(file known.Settings, text, origin string) (string, error) {
	doc, err := document.Parse(".toml", text)
	if err != nil || len(doc) == 0 {
		return "", err
	}
	if file.Format == known.TOMLTables {
		return withRestrictions(doc.Only(strings.Fields(file.Keep)), doc, file).Format(".toml")
	}
	kept := c.keep(file, doc, origin)
	if file.Format == known.CargoTOML {
		c.trust(doc.Table("http").Text("cainfo"), origin)
		c.cargoTokens(kept, doc, c.Files[file.Tokens])
	}
	return kept.Format(".toml")
}

// keep returns the keys of doc that are carried in.
func (c *carrier) keep(file known.Settings, doc document.Document, origin string) document.Document {
	return withRestrictions(c.filter(doc, origin, strings.Fields(file.Keep)...), doc, file)
}

// withRestrictions copies them as they are: an address in one names no mirror.
func withRestrictions(kept, doc document.Document, file known.Settings) document.Document {
	for key := range strings.FieldsSeq(file.Restrictions) {
		if value := doc.Get(key); value != nil {
			kept.Set(key, value)
		}
	}
	return kept
}

// cargoTokens gives each registry in kept a stand-in for the token that doc or the credentials file has.
func (c *carrier) cargoTokens(kept, doc document.Document, credentialsFile string) {
	credentials, _ := document.Parse(".toml", credentialsFile)
	for _, name := range slices.Sorted(maps.Keys(kept.Table("registries"))) {
		registry := kept.Table("registries").Table(name)
		token := cmp.Or(
			credentials.Table("registries").Table(name).Text("token"),
			doc.Table("registries").Table(name).Text("token"),
		)
		secret := strings.TrimPrefix(token, "Bearer ")
		if secret != "" && isServer(registry.Text("index")) {
			registry["token"] = strings.TrimSuffix(token, secret) + c.broker(secret, registry.Text("index"))
			kept.Set("registry.global-credential-providers", []string{"cargo:token"})
		}
	}
}

// filter keeps the values whose dotted paths fit keys, and takes credentials out of their URLs.
func (c *carrier) filter(doc document.Document, origin string, keys ...string) document.Document {
	kept := document.Document{}
	for key, value := range doc {
		var deeper []string
		for _, pattern := range keys {
			first, rest, nested := strings.Cut(pattern, ".")
			switch {
			case first != key && first != "*":
			case nested:
				deeper = append(deeper, rest)
			default:
				kept[key] = c.filterValue(value, origin, nil)
			}
		}
		if len(deeper) == 0 {
			continue
		}
		if value := c.filterValue(value, origin, deeper); value != nil {
			kept[key] = value
		}
	}
	return kept
}

func (c *carrier) filterValue(value any, origin string, keys []string) any {
	switch value := value.(type) {
	case map[string]any:
		return map[string]any(c.filter(value, origin, keys...))
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			item = c.filterValue(item, origin, keys)
			if item != nil {
				list = append(list, item)
			}
		}
		return list
	case string:
		if keys == nil {
			return c.mirrors(value, origin)
		}
	default:
		if keys == nil {
			return value
		}
	}
	return nil
}
