package registry

import (
	"maps"
	"slices"
	"strings"
)

// keyValues rewrites Go's file of variables.
func (c *carrier) keyValues(s source, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if key = strings.TrimSpace(key); !ok || strings.IndexAny(key, "#;") == 0 {
			continue
		}
		if value, ok := c.setting(s, []string{key}, strings.TrimSpace(value)); ok {
			out.WriteString(key + "=" + value + "\n")
		}
	}
	return out.String()
}

// pipConf makes one file of all that pip merges, which text holds one after the other.
func (c *carrier) pipConf(s source, text string) string {
	sections := parsePip(text)
	var out strings.Builder
	for _, section := range slices.Sorted(maps.Keys(sections)) {
		out.WriteString(section + "\n")
		for _, key := range slices.Sorted(maps.Keys(sections[section])) {
			if value, ok := c.setting(s, []string{key}, sections[section][key]); ok {
				out.WriteString(key + " = " + strings.ReplaceAll(value, "\n", "\n    ") + "\n")
			}
		}
	}
	return out.String()
}

// parsePip returns the last value of each key in each section. An indented line continues the value above it.
func parsePip(text string) map[string]map[string]string {
	sections := map[string]map[string]string{}
	var section map[string]string
	key, keysIndent := "", 0
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		indent, at := len(line)-len(strings.TrimLeft(line, " \t")), strings.IndexAny(trimmed, "=:")
		switch {
		case trimmed == "" || strings.IndexAny(trimmed, "#;") == 0:
		case key != "" && indent > keysIndent:
			section[key] = strings.TrimSpace(section[key] + "\n" + trimmed)
		case trimmed[0] == '[':
			name := trimmed[:strings.LastIndexByte(trimmed, ']')+1]
			if sections[name] == nil {
				sections[name] = map[string]string{}
			}
			section, key = sections[name], ""
		case at > 0 && section != nil:
			key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(trimmed[:at])), "_", "-")
			section[key], keysIndent = strings.TrimSpace(trimmed[at+1:]), indent
		}
	}
	return sections
}
