package registry

import (
	"strings"

	"asb/internal/tool/known"
)

// pairs calls visit for each key=value line of a Go env file.
func pairs(text string, visit func(key, value string)) {
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && strings.IndexAny(key, "#;") != 0 {
			visit(strings.TrimSpace(key), strings.TrimSpace(value))
		}
	}
}

func (c *carrier) keyValues(file known.Settings, text, origin string) string {
	var out strings.Builder
	pairs(text, func(key, value string) {
		switch {
		case has(file.Mirrors, key):
			out.WriteString(key + "=" + c.mirrors(value, origin) + "\n")
		case has(file.Keep, key):
			out.WriteString(key + "=" + value + "\n")
		}
	})
	return out.String()
}

func (c *carrier) pipConf(file known.Settings, text, origin string) string {
	// An indented line continues the value above it.
	var lines []string
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" || strings.IndexAny(trimmed, "#;") == 0 {
			continue
		}
		last := len(lines) - 1
		if last >= 0 && indent(line) > indent(lines[last]) && !strings.HasSuffix(lines[last], "]") {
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
		key := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:at])), "_", "-")
		value := strings.TrimSpace(line[at+1:])
		switch {
		case has(file.Mirrors, key):
			out.WriteString(key + " = " + c.mirrors(value, origin) + "\n")
		case has(file.Keep, key), has(file.Restrictions, key):
			out.WriteString(key + " = " + value + "\n")
		case key == "cert":
			c.trust(value, origin)
		}
	}
	return out.String()
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
