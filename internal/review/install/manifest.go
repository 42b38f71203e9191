package install

import (
	"bytes"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/document"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// onlyEdits reports whether two versions of a manifest differ in nothing but its editable parts. So no
// script, hook or registry has changed, under whatever key. What cannot be read differs.
func onlyEdits(e known.Editable, before, after []byte) bool {
	if e.Lines != "" {
		editable := regexp.MustCompile(`^\s*(` + e.Lines + `)?\s*$`)
		rest := func(text []byte) []string {
			lines := strings.FieldsFunc(strings.TrimPrefix(string(text), "\ufeff"), isLineEnd)
			return slices.DeleteFunc(lines, editable.MatchString)
		}
		return slices.Equal(rest(before), rest(after))
	}
	var rests [2]map[string]any
	for i, text := range [][]byte{before, after} {
		doc, err := parse(e.Format, text)
		if err != nil {
			return false
		}
		for key := range strings.FieldsSeq(e.Keys) {
			remove(doc, key)
		}
		rests[i] = doc
	}
	return reflect.DeepEqual(rests[0], rests[1])
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func parse(format string, text []byte) (map[string]any, error) {
	if format != ".yaml" {
		return document.Parse(format, string(text))
	}
	doc := map[string]any{}
	return doc, yaml.Unmarshal(text, &doc)
}

// remove takes out a dotted key, and the tables that held nothing else.
func remove(table map[string]any, dotted string) {
	key, rest, deeper := strings.Cut(dotted, ".")
	inner, isTable := table[key].(map[string]any)
	if deeper && isTable {
		remove(inner, rest)
	}
	if !deeper || (isTable && len(inner) == 0) {
		delete(table, key)
	}
}

// bringsHost reports whether after has packages come from a host that before did not, and that is not allowed.
func bringsHost(name string, before, after []byte, allowed func(rule.Dest) bool) bool {
	var had map[string]bool
	for host := range sources(name, after) {
		if dest, err := rule.ParseDest(host, 0); err == nil && allowed(dest) {
			continue
		}
		if had == nil {
			had = sources(name, before)
		}
		if !had[host] {
			return true
		}
	}
	return false
}

// descriptive are the keys under which a lockfile repeats what a package says of itself.
const descriptive = `funding homepage support authors description deprecated abandoned suggest license licenses extra
	notification-url _readme comment comments`

// sources returns each HOST:PORT that the URLs in a manifest or a lockfile name.
func sources(name string, text []byte) map[string]bool {
	s := sourceSet{hosts: map[string]bool{}, url: regexp.MustCompile(`(?i)(https?|ssh|git|ftp):[/\\]+([^/\\\s"'?#]*)`)}
	formats := []string{".json", ".toml"}
	if path.Ext(name) == ".yaml" {
		formats = []string{".yaml"}
	}
	for _, format := range formats {
		if doc, err := parse(format, text); err == nil {
			s.walk(doc, false)
			return s.hosts
		}
	}
	for line := range bytes.Lines(text) {
		if !bytes.HasPrefix(line, []byte("#")) {
			s.add(string(line))
		}
	}
	return s.hosts
}

type sourceSet struct {
	hosts map[string]bool
	url   *regexp.Regexp
}

// walk takes nothing from what only describes, but for a resolution: a package may have such a key's name.
func (s sourceSet) walk(value any, describes bool) {
	switch value := value.(type) {
	case string:
		if !describes {
			s.add(value)
		}
	case []any:
		for _, item := range value {
			s.walk(item, describes)
		}
	case map[string]any:
		for key, item := range value {
			s.walk(key, describes)
			s.walk(item, key != "resolved" && (describes || isDescriptive(key)))
		}
	}
}

func isDescriptive(key string) bool {
	for word := range strings.FieldsSeq(descriptive) {
		if word == key {
			return true
		}
	}
	return false
}

func (s sourceSet) add(text string) {
	if !strings.Contains(text, ":") {
		return
	}
	for _, match := range s.url.FindAllStringSubmatch(text, -1) {
		authority := strings.ToLower(match[2])
		host := authority[strings.LastIndexByte(authority, '@')+1:]
		port := map[string]string{"http": "80", "https": "443", "ssh": "22", "git": "9418", "ftp": "21"}
		if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
			if _, err := strconv.ParseUint(host[i+1:], 10, 16); err == nil {
				s.hosts[host] = true
				continue
			}
			host = host[:i] // as in ssh://git@host:owner/name
		}
		s.hosts[host+":"+port[strings.ToLower(match[1])]] = true
	}
}
