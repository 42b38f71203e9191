package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"asb/internal/document"
)

// yaml rewrites Yarn's .yarnrc.yml or pnpm's config.yaml. They have no key in common.
func (c *carrier) yaml(s source, text string) (string, error) {
	doc, err := parseYAML(text)
	if err != nil {
		return "", err
	}
	c.expandAll(doc)
	kept := c.whole(s, doc)
	if s.Store {
		kept["storeDir"] = c.Store(doc.Text("storeDir"))
	}
	server := cmp.Or(c.Env["YARN_NPM_REGISTRY_SERVER"], doc.Text("npmRegistryServer"))
	c.login(kept, doc, server)
	eachTable(kept, doc, "npmScopes", func(_ string, kept, from document.Document) {
		c.login(kept, from, cmp.Or(from.Text("npmRegistryServer"), server))
	})
	eachTable(kept, doc, "npmRegistries", func(address string, kept, from document.Document) {
		c.login(kept, from, address)
	})
	eachTable(kept, doc, "_auth", func(address string, scopes, from document.Document) {
		for _, scope := range slices.Sorted(maps.Keys(scopes)) {
			c.login(scopes.Table(scope), from.Table(scope), address)
		}
		maps.DeleteFunc(scopes, func(scope string, _ any) bool { return len(scopes.Table(scope)) == 0 })
	})
	return formatYAML(kept)
}

// bunfig rewrites Bun's settings, in which a registry is an address or a table.
func (c *carrier) bunfig(s source, text string) (string, error) {
	doc, err := document.Parse(".toml", text)
	if err != nil {
		return "", err
	}
	c.expandAll(doc)
	kept, install := c.whole(s, doc), doc.Table("install")
	server := cmp.Or(install.Text("registry"), install.Table("registry").Text("url"))
	c.login(kept.Table("install").Table("registry"), install.Table("registry"), server)
	eachTable(kept.Table("install"), install, "scopes", func(_ string, kept, from document.Document) {
		c.login(kept, from, cmp.Or(from.Text("url"), server))
	})
	return kept.Format(".toml")
}

// expandAll replaces references to variables. Bun's have no braces, and are the whole value.
func (c *carrier) expandAll(doc document.Document) {
	doc.Walk(func(table document.Document, key string) {
		if value := table.Text(key); strings.Contains(value, "$") {
			table[key] = cmp.Or(c.Env[strings.TrimPrefix(value, "$")], c.expand(value))
		}
	})
}

// eachTable visits the tables under key in kept, each with the one that it was made from. It drops
// those that end up empty.
func eachTable(kept, doc document.Document, key string, visit func(name string, kept, from document.Document)) {
	tables := kept.Table(key)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		visit(name, tables.Table(name), doc.Table(key).Table(name))
		if len(tables.Table(name)) == 0 && tables.Text(name) == "" {
			delete(tables, name)
		}
	}
}

// login gives kept a stand-in for each credential that from has for the registry at address.
func (c *carrier) login(kept, from document.Document, address string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if standIn := c.npmCredential(key, from.Text(key), address); standIn != "" && kept != nil {
			kept[key] = standIn
		}
	}
}
