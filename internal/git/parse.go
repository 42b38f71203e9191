package git

import (
	"fmt"
	"strings"
)

// MaxConfig is the size of the largest config file that asb reads.
const MaxConfig = 4 << 20

// A short file can spell many long keys, since a section's name is written once for all of them.
// These limits keep all work on a Config in proportion to MaxConfig.
const (
	maxEntries  = 200_000 // and as many sections
	maxKeyBytes = 2 * MaxConfig
)

type span struct{ start, end int }

type section struct {
	header  span
	entries []int
}

type parser struct {
	text     string
	pos      int
	current  Entry
	config   Config
	spans    []span // of config's entries
	sections []section
	keyBytes int
}

// ParseConfig reads a config file as git does, without following its includes. It refuses a NUL
// byte and a key outside any section, where versions of git differ, and a file with too many keys.
func ParseConfig(text string) (Config, error) {
	p := parser{text: text}
	if err := p.parse(); err != nil {
		return nil, err
	}
	return p.config, nil
}

func (p *parser) parse() error {
	p.pos = len(p.text) - len(strings.TrimPrefix(p.text, "\ufeff"))
	ok := !strings.Contains(p.text, "\x00")
	for ok && p.pos < len(p.text) {
		switch c := p.peek(); {
		case c == '\n' || blank(c):
			p.next()
		case c == '#' || c == ';':
			p.skipComment()
		case c == '[':
			ok = p.header()
		default:
			ok = letter(c) && len(p.sections) > 0 && p.entry()
		}
		if max(len(p.config), len(p.sections)) > maxEntries || p.keyBytes > maxKeyBytes {
			return fmt.Errorf("more than %d settings, or %d bytes of keys", maxEntries, maxKeyBytes)
		}
	}
	if !ok {
		return fmt.Errorf("bad config line %d", 1+strings.Count(p.text[:p.pos], "\n"))
	}
	return nil
}

// peek returns the next byte. CRLF and the end of the text are newlines.
func (p *parser) peek() byte {
	if p.pos == len(p.text) || strings.HasPrefix(p.text[p.pos:], "\r\n") {
		return '\n'
	}
	return p.text[p.pos]
}

func (p *parser) next() byte {
	c := p.peek()
	if strings.HasPrefix(p.text[p.pos:], "\r\n") {
		p.pos++
	}
	p.pos = min(p.pos+1, len(p.text))
	return c
}

func (p *parser) while(accept func(byte) bool) string {
	start := p.pos
	for p.peek() != '\n' && accept(p.peek()) {
		p.next()
	}
	return p.text[start:p.pos]
}

func (p *parser) skipComment() { p.while(func(byte) bool { return true }) }

func (p *parser) header() bool {
	start := p.pos
	p.next()
	name := strings.ToLower(p.while(func(c byte) bool { return keyByte(c) || c == '.' }))
	if p.while(blank) != "" {
		sub, ok := p.subsection()
		if !ok {
			return false
		}
		name += "." + sub
	}
	first, sub, dotted := strings.Cut(name, ".")
	unnamed := first == "" || (dotted && sub == "")
	if unnamed || p.next() != ']' {
		return false
	}
	p.current = Entry{Section: first, Subsection: sub}
	p.sections = append(p.sections, section{header: span{start, p.pos}})
	return true
}

func (p *parser) subsection() (string, bool) {
	if p.next() != '"' {
		return "", false
	}
	var name []byte
	for c := p.next(); c != '"'; c = p.next() {
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' {
			return "", false
		}
		name = append(name, c)
	}
	return string(name), true
}

func (p *parser) entry() bool {
	start, e, ok := p.pos, p.current, true
	e.Name, e.Value = strings.ToLower(p.while(keyByte)), "true"
	p.while(func(c byte) bool { return c == ' ' || c == '\t' })
	if p.peek() != '\n' {
		if p.next() != '=' {
			return false
		}
		e.Value, ok = p.value()
	}
	p.keyBytes += len(e.Section) + len(e.Subsection) + len(e.Name)
	last := &p.sections[len(p.sections)-1]
	last.entries = append(last.entries, len(p.config))
	p.config, p.spans = append(p.config, e), append(p.spans, span{start, p.pos})
	return ok
}

func (p *parser) value() (string, bool) {
	var value []byte
	quoted, length := false, 0 // length leaves out the blanks at the end
	for p.peek() != '\n' {
		switch c := p.next(); {
		case !quoted && blank(c):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case !quoted && (c == '#' || c == ';'):
			p.skipComment()
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i := strings.IndexByte("ntb\\\"\n", p.next())
			if i < 0 {
				return "", false
			}
			value = append(value, []string{"\n", "\t", "\b", `\`, `"`, ""}[i]...)
		default:
			value = append(value, c)
		}
		length = len(value)
	}
	return string(value[:length]), !quoted
}

func blank(c byte) bool   { return c == ' ' || c == '\t' || c == '\r' }
func letter(c byte) bool  { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func keyByte(c byte) bool { return letter(c) || ('0' <= c && c <= '9') || c == '-' }
