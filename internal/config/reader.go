package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/hint"
)

// The limits of one file. Aliases count each time they are used.
const (
	maxFileSize = 1 << 20
	maxValues   = 50_000
)

// A reader turns a file's YAML into items, and refuses whatever the table does not describe.
type reader struct {
	keys          table
	origin        Origin
	dir           string
	items         []item
	named         []string // the profiles
	values, bytes int
}

func readItems(data []byte, origin Origin, dir string) (items []item, profiles []string, err error) {
	root, err := document(data, origin)
	if root == nil {
		return nil, nil, err
	}
	r := &reader{keys: described(), origin: origin, dir: dir}
	err = r.section("", root)
	return r.items, r.named, err
}

func (r *reader) at(n *yaml.Node) Origin {
	origin := r.origin
	origin.Line = n.Line
	return origin
}

// expect follows an alias, and checks that n is blank or of the kind wanted.
func (r *reader) expect(n *yaml.Node, want yaml.Kind, name string) (*yaml.Node, error) {
	at := r.at(n)
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	r.values, r.bytes = r.values+1, r.bytes+len(n.Value)
	nouns := map[yaml.Kind]string{
		yaml.ScalarNode:   "a single value",
		yaml.SequenceNode: "a list",
		yaml.MappingNode:  "keys and values",
	}
	switch {
	case r.values > maxValues || r.bytes > maxFileSize:
		return nil, at.errorf("more than %d values or 1 MB, with aliases expanded", maxValues)
	case !strings.HasPrefix(n.Tag, "!!"):
		return nil, hint.With(at.errorf("%s: YAML reads %s as a tag", name, n.Tag), "quote a value that starts with !")
	case n.Style == 0 && strings.IndexAny(n.Value, "“‘„") == 0:
		return nil, hint.With(at.errorf("%s: %s is in typographic quotes", name, n.Value), "use ' or \"")
	case n.Kind != want && !blank(n):
		return nil, r.withExample(at.errorf("%s: expected %s, found %s", name, nouns[want], nouns[n.Kind]), name)
	}
	return n, nil
}

func (r *reader) withExample(err error, name string) error {
	for _, k := range r.keys {
		if k.name == name {
			return hint.With(err, "for example: %s: %s", lastPart(k.name), k.sample())
		}
		if strings.HasPrefix(k.name, name+".") {
			return hint.With(err, "for example: %s: {%s: %s}", name, lastPart(k.name), k.sample())
		}
	}
	return hint.With(err, "`asb init --dry-run` prints a config with every key")
}

// pairs visits the entries of a mapping.
func (r *reader) pairs(n *yaml.Node, name string, visit func(key, value *yaml.Node) error) error {
	n, err := r.expect(n, yaml.MappingNode, name)
	if err != nil {
		return err
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, err := r.expect(pair[0], yaml.ScalarNode, name)
		switch {
		case err != nil:
			return err
		case key.Tag == "!!merge":
			return hint.With(r.at(key).errorf("merge keys (<<) are not supported"), "write the keys out")
		case seen[key.Value] != 0:
			return hint.With(r.at(key).errorf("duplicate key %q", key.Value), "merge it with the one on line %d",
				seen[key.Value])
		}
		seen[key.Value] = key.Line
		if err := visit(key, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) section(prefix string, n *yaml.Node) error {
	title := "the file"
	if prefix != "" {
		title = strings.TrimSuffix(prefix, ".")
	}
	return r.pairs(n, title, func(key, value *yaml.Node) error {
		name := prefix + key.Value
		k, known := r.keys.find(name)
		switch {
		case name == keyProfiles && r.origin.Profile == "":
			return r.profiles(value)
		case name == keyCommands && r.origin.Profile == "":
			return hint.With(r.at(key).errorf("%q belongs in a profile", name),
				"for example: profiles: {dev: {commands: [npm run dev]}}")
		case known && k.noFile && name != keyCommands:
			return hint.With(r.at(key).errorf("%q cannot be set in a file", name), "set %s instead", k.variable)
		case known && strings.Contains(key.Value, "."):
			section, rest, _ := strings.Cut(name, ".")
			return hint.With(r.at(key).errorf("unknown key %q", name), "nest it: %s: {%s: …}", section, rest)
		case known:
			return r.setting(k, value)
		case prefix == "" && r.keys.children(name+".") != nil:
			return r.section(name+".", value)
		}
		return r.keys.unknown(r.at(key), prefix, name)
	})
}

func (r *reader) setting(k key, n *yaml.Node) error {
	switch k.shape {
	case scalar:
		return r.value(k, "", n)
	case mapping:
		return r.pairs(n, k.name, func(name, value *yaml.Node) error { return r.value(k, name.Value, value) })
	}
	n, err := r.expect(n, yaml.SequenceNode, k.name)
	if err != nil {
		return err
	}
	if k.shape == replaced {
		if blank(n) {
			return hint.With(r.at(n).errorf("%s has no value", k.name),
				"write [] for none, or remove the key for the default")
		}
		r.items = append(r.items, item{key: k.name, clear: true, origin: r.at(n)})
	}
	for _, entry := range n.Content {
		if err := r.value(k, "", entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) value(k key, name string, n *yaml.Node) (err error) {
	it := item{key: k.name, name: name, origin: r.at(n), dir: r.dir}
	if blank(n) && k.shape != mapping {
		return nil
	}
	if k.form.fields != nil {
		it.fields, err = r.record(k, n)
	} else if n, err = r.expect(n, yaml.ScalarNode, k.name); err == nil {
		it.text = n.Value
	}
	r.items = append(r.items, it)
	return err
}

func (r *reader) record(k key, n *yaml.Node) (map[string][]string, error) {
	values := map[string][]string{}
	err := r.pairs(n, k.name, func(key, value *yaml.Node) (err error) {
		i := slices.IndexFunc(k.form.fields, func(f field) bool { return f.name == key.Value })
		if i < 0 {
			return suggest(r.at(key).errorf("unknown key %q in %s", key.Value, k.name), key.Value, k.form.fieldNames())
		}
		values[key.Value], err = r.field(k, k.form.fields[i], value)
		return err
	})
	for _, f := range k.form.fields {
		if err == nil && f.required && values[f.name] == nil {
			err = r.withExample(r.at(n).errorf("%s: %q is missing", k.name, f.name), k.name)
		}
	}
	return values, err
}

// field refuses an empty list, which could be meant as "any" or as "none".
func (r *reader) field(k key, f field, n *yaml.Node) (texts []string, err error) {
	entries := []*yaml.Node{n}
	if f.list {
		if n, err = r.expect(n, yaml.SequenceNode, k.name); err != nil {
			return nil, err
		}
		entries = n.Content
	}
	if len(entries) == 0 || blank(n) {
		return nil, r.withExample(r.at(n).errorf("%s: %q is empty", k.name, f.name), k.name)
	}
	for _, entry := range entries {
		if entry, err = r.expect(entry, yaml.ScalarNode, k.name); err != nil {
			return nil, err
		}
		texts = append(texts, entry.Value)
	}
	return texts, nil
}
