package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asb/internal/document"
	"asb/internal/tool/known"
)

func (c *carrier) toml(s source, text string) (string, error) {
	doc, err := document.Parse(".toml", text)
	if err != nil || len(doc) == 0 {
		return "", err
	}
	if s.Format == known.TOMLTables {
		return doc.Only(strings.Fields(s.Only + " " + s.Restrictions)).Format(".toml")
	}
	kept := c.whole(s, doc)
	if s.Format == known.CargoTOML {
		c.cargoTokens(kept, doc, c.Files[s.Tokens])
	}
	return kept.Format(".toml")
}

// cargoTokens gives each registry in kept a stand-in for the token that doc or the credentials file has.
func (c *carrier) cargoTokens(kept, doc document.Document, credentialsFile string) {
	credentials, _ := document.Parse(".toml", credentialsFile)
	for _, name := range sortedKeys(kept.Table("registries")) {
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

func sortedKeys(doc document.Document) []string { return slices.Sorted(maps.Keys(doc)) }
