package survey

import (
	"path"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/nofollow"
	"asb/internal/tool/known"
)

const maxEnvFile = 256 << 10 // of a longer one nothing is shown

// PublicPart returns what a hidden .env file may show: the entries that a bundler ships to browsers anyway.
func PublicPart(file string) string {
	content, err := nofollow.ReadFile(file, maxEnvFile)
	if err != nil {
		return ""
	}
	return publicEntries(string(content))
}

// publicEntries guarantees that it returns nothing but entries under a bundler's prefix that hold no
// credential: no comment, and no line that lies within another entry's value.
func publicEntries(content string) string {
	patterns := known.Words(func(t known.Toolchain) string { return t.PublicVariables })
	var shown strings.Builder
	for rest := strings.TrimPrefix(content, "\ufeff"); rest != ""; {
		var e envEntry
		e, rest = nextEntry(rest)
		public := slices.ContainsFunc(patterns, func(pattern string) bool {
			fits, _ := path.Match(pattern, e.name)
			return fits
		})
		if !public {
			continue
		}
		if _, finding := credential.Published(e.name, e.value); finding == credential.Clean {
			shown.WriteString(e.text + "\n")
		}
	}
	return shown.String()
}

// An envEntry is one assignment. It has no name if the line is none.
type envEntry struct {
	name, value string
	text        string // as it was written, without a comment
}

func nextEntry(content string) (e envEntry, rest string) {
	line, rest, _ := strings.Cut(content, "\n")
	at := strings.IndexAny(line, "=:#")
	if at < 0 || line[at] == '#' {
		return envEntry{}, rest
	}
	name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[:at]), "export "))
	if strings.ContainsAny(name, " \t\r") {
		name = ""
	}
	value := strings.TrimLeft(line[at+1:], " \t")
	start := len(line) - len(value)
	if value != "" && strings.ContainsAny(value[:1], "\"'`") {
		end := closingQuote(content, start)
		if end < 0 {
			return envEntry{}, "" // all that follows may be its value
		}
		_, rest, _ = strings.Cut(content[end:], "\n")
		return envEntry{name, content[start+1 : end], content[:end+1]}, rest
	}
	// A blank ends a value for a shell, which takes what follows for another assignment.
	for _, end := range []string{"\r", " #", "\t#"} {
		value, _, _ = strings.Cut(value, end)
	}
	value = strings.TrimRight(value, " \t")
	if blank := strings.IndexAny(value, " \t;"); blank >= 0 && strings.Contains(value[blank:], "=") {
		name = ""
	}
	return envEntry{name, value, line[:start] + value}, rest
}

func closingQuote(content string, opening int) int {
	for i := opening + 1; i < len(content); i++ {
		switch content[i] {
		case content[opening]:
			return i
		case '\\':
			i++
		}
	}
	return -1
}
