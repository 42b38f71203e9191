package registry

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/tool/known"
)

// A Named is a path that a carried setting names.
type Named struct {
	Path string
	Dir  bool // the tool reads it even if it is a directory
	Runs bool // it is a word of a command, where anything but a program is the user's data
}

// A source is one settings file while it is rewritten.
type source struct {
	known.Settings
	origin  string
	secrets []string // the values of the credentials among the variables that it refers to
}

func (c *carrier) source(file known.Settings, text string) source {
	s := source{Settings: file, origin: "your " + filepath.Base(file.Path)}
	if !strings.Contains(text, "$") {
		return s
	}
	for name, value := range c.Env {
		if !strings.Contains(text, name) {
			continue
		}
		if _, finding := credential.Variable(name, value); finding != credential.Clean {
			s.secrets = append(s.secrets, value)
		}
	}
	return s
}

// fits reports whether a key, or a table above it, is in a list of the table's. There a * is any one
// name, and a leading ** any tables.
func fits(list string, key []string) bool {
	same := func(pattern, name string) bool { return pattern == "*" || strings.EqualFold(pattern, name) }
	for pattern := range strings.FieldsSeq(list) {
		name, anywhere := strings.CutPrefix(pattern, "**.")
		parts := strings.Split(pattern, ".")
		switch {
		case anywhere && slices.Contains(key, name), len(key) == 1 && same(pattern, key[0]):
			return true
		case len(parts) <= len(key) && slices.EqualFunc(parts, key[:len(parts)], same):
			return true
		}
	}
	return false
}

// setting returns the value that a key has inside, if it is carried. It guarantees that this is no
// credential and holds none, and that one which is left out for its value alone is reported.
func (c *carrier) setting(s source, key []string, value string) (string, bool) {
	name := key[len(key)-1]
	if fits(s.Trusts, key) {
		c.trust(value, s.origin)
	}
	switch {
	case fits(s.Own+" "+s.Trusts, key):
		return "", false
	case fits(s.Mirrors, key):
		c.name(s, key, value)
		return c.mirrors(value, s.origin), true
	case fits(s.Restrictions, key): // an address in one names no mirror
		return value, true
	case name != "username" && slices.ContainsFunc(key[:len(key)-1], credential.Named):
		return "", false
	}
	_, finding := credential.Variable(name, value)
	if slices.ContainsFunc(s.secrets, func(secret string) bool { return strings.Contains(value, secret) }) {
		finding = credential.ByName
	}
	switch finding {
	case credential.Clean:
		c.name(s, key, value)
	case credential.ByValue, credential.Password:
		c.leaveOut(s, strings.Join(key, "."), "it looks like a credential, or holds one")
	}
	return value, finding == credential.Clean
}

func (c *carrier) leaveOut(s source, what, why string) {
	c.result.LeftOut = append(c.result.LeftOut, fmt.Sprintf("%s in %s is not carried in: %s", what, s.origin, why))
}

// name notes the paths in a value. Under a key for keys or logins, there is none that may come into view.
func (c *carrier) name(s source, key []string, value string) {
	if credential.LeadsToOne(key[len(key)-1]) {
		return
	}
	reads := fits(s.Reads, key)
	words := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(" \t\n=,\"'", r) })
	for _, word := range slices.Compact(append(words, value)) {
		word = strings.TrimPrefix(word, "file://")
		if rest, inHome := strings.CutPrefix(word, "~/"); inHome {
			word = filepath.Join(c.Home, rest)
		} else if reads && word != "" && !filepath.IsAbs(word) && !strings.Contains(word, "://") {
			word = filepath.Join(c.Home, strings.TrimSuffix(s.Path, s.Above), word)
		}
		if filepath.IsAbs(word) {
			c.result.Named = append(c.result.Named, Named{Path: filepath.Clean(word), Dir: reads})
		}
	}
}

// whole returns all of a document that setting lets through.
func (c *carrier) whole(s source, doc document.Document, key ...string) document.Document {
	kept := document.Document{}
	for _, name := range sortedKeys(doc) {
		if value := c.value(s, append(slices.Clip(key), name), doc[name]); value != nil {
			kept[name] = value
		}
	}
	return kept
}

func (c *carrier) value(s source, key []string, value any) any {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		return map[string]any(c.whole(s, value, key...))
	case []any:
		list := make([]any, 0, len(value))
		for _, item := range value {
			if item = c.value(s, key, item); item != nil {
				list = append(list, item)
			}
		}
		if len(list) > 0 || len(value) == 0 {
			return list
		}
	case string:
		if kept, ok := c.setting(s, key, value); ok {
			return kept
		}
	default:
		if _, ok := c.setting(s, key, fmt.Sprint(value)); ok {
			return value
		}
	}
	return nil
}
