// Package git reads git's own files, so that asb never has to run git on a repository that a
// sandbox could write.
package git

import (
	"slices"
	"strings"
)

// An Entry is one setting. Section and Name are in lower case.
type Entry struct {
	Section, Subsection, Name string
	Value                     string // "true" for a name with no value
}

// Key returns the name that `git config` takes.
func (e Entry) Key() string {
	if e.Subsection == "" {
		return e.Section + "." + e.Name
	}
	return e.Section + "." + e.Subsection + "." + e.Name
}

// Kind returns Key with * for the subsection.
func (e Entry) Kind() string {
	if e.Subsection != "" {
		e.Subsection = "*"
	}
	return e.Key()
}

// A Config is a list of settings, in which the last of a key wins.
type Config []Entry

// All returns every value of key.
func (c Config) All(key string) []string {
	var values []string
	for _, e := range c {
		if e.Key() == key {
			values = append(values, e.Value)
		}
	}
	return values
}

// Get returns the value of key, or "".
func (c Config) Get(key string) string {
	if values := c.All(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Bool reports whether key is set and true.
func (c Config) Bool(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.Get(key)))
}

// Where returns the entries that keep accepts.
func (c Config) Where(keep func(Entry) bool) Config {
	return slices.DeleteFunc(slices.Clone(c), func(e Entry) bool { return !keep(e) })
}

// Has returns a test for the entries of c, which takes constant time.
func (c Config) Has() func(Entry) bool {
	has := make(map[Entry]bool, len(c))
	for _, e := range c {
		has[e] = true
	}
	return func(e Entry) bool { return has[e] }
}

// Without returns the entries that other does not have.
func (c Config) Without(other Config) Config { return slices.DeleteFunc(slices.Clone(c), other.Has()) }

// Keys returns the keys, sorted, each once.
func (c Config) Keys() []string {
	keys := make([]string, len(c))
	for i, e := range c {
		keys[i] = e.Key()
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// KeySet returns the keys as a set.
func (c Config) KeySet() map[string]bool {
	keys := make(map[string]bool, len(c))
	for _, e := range c {
		keys[e.Key()] = true
	}
	return keys
}

// String returns the text of a file with these settings.
func (c Config) String() string {
	var b strings.Builder
	for i, e := range c {
		if i == 0 || e.Section != c[i-1].Section || e.Subsection != c[i-1].Subsection {
			b.WriteString(header(e))
		}
		b.WriteString("\t" + e.Name + " = " + quote(e.Value) + "\n")
	}
	return b.String()
}

func header(e Entry) string {
	if e.Subsection == "" {
		return "[" + e.Section + "]\n"
	}
	return "[" + e.Section + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(e.Subsection) + "\"]\n"
}

func quote(value string) string {
	if !strings.ContainsAny(value, " \t\r\n\b\"\\#;") {
		return value
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\b", `\b`).Replace(value) + `"`
}

// Edit returns text without the entries that drop accepts, and with add at its end. Comments and
// layout stay, and a section that loses its last entry goes.
func Edit(text string, drop func(Entry) bool, add Config) (string, error) {
	p := parser{text: text}
	if err := p.parse(); err != nil {
		return "", err
	}
	var b strings.Builder
	from := 0
	for _, s := range p.cuts(drop) {
		s = wholeLine(text, s)
		b.WriteString(text[from:max(from, s.start)])
		from = s.end
	}
	b.WriteString(text[from:])
	return Append(b.String(), add), nil
}

// Append returns text with add at its end.
func Append(text string, add Config) string {
	if len(add) == 0 {
		return text
	}
	// A last line that ends in a backslash would swallow the next.
	if strings.HasSuffix(strings.TrimRight(text, "\r\n"), `\`) {
		text += "\n\n"
	} else if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + add.String()
}

func (p *parser) cuts(drop func(Entry) bool) []span {
	var cuts []span
	for _, s := range p.sections {
		var dropped []span
		for _, i := range s.entries {
			if drop(p.config[i]) {
				dropped = append(dropped, p.spans[i])
			}
		}
		if len(dropped) > 0 && len(dropped) == len(s.entries) {
			cuts = append(cuts, s.header)
		}
		cuts = append(cuts, dropped...)
	}
	return cuts
}

// wholeLine widens s to its line, if it has the line to itself.
func wholeLine(text string, s span) span {
	before := strings.TrimRight(text[:s.start], " \t")
	after, ends := strings.CutPrefix(strings.TrimLeft(text[s.end:], " \t\r"), "\n")
	if ends && (before == "" || strings.HasSuffix(before, "\n")) {
		return span{len(before), len(text) - len(after)}
	}
	return s
}
