package config

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A source is a file's text, edited at the positions that the parser reports. Encoding the parsed
// tree again would lose blank lines and move comments. An edit can miss in unusual YAML, so the
// caller checks the result.
type source struct {
	bom, text, newline string
	root               *yaml.Node
}

func newSource(data []byte) source {
	text := strings.TrimPrefix(string(data), "\ufeff")
	s := source{bom: string(data[:len(data)-len(text)]), text: text, newline: "\n"}
	if strings.Contains(text, "\r\n") {
		s.newline = "\r\n"
	}
	s.root, _ = document([]byte(text), Origin{})
	return s
}

func (s source) splice(from, to int, text string) []byte {
	return []byte(s.bom + s.text[:from] + strings.ReplaceAll(text, "\n", s.newline) + s.text[max(from, to):])
}

// lineStart returns the offset of a line, counted from 1, or the end of the text.
func (s source) lineStart(line int) (offset int) {
	for text := range strings.Lines(s.text) {
		line--
		if line == 0 {
			break
		}
		offset += len(text)
	}
	return offset
}

func (s source) start(n *yaml.Node) int {
	offset := s.lineStart(n.Line)
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

// end returns the offset after a scalar of one line.
func (s source) end(n *yaml.Node) int {
	start, length := s.start(n), len(n.Value)
	switch n.Style {
	case yaml.SingleQuotedStyle:
		length += 2 + strings.Count(n.Value, "'")
	case yaml.DoubleQuotedStyle:
		quoted, _ := strconv.QuotedPrefix(s.text[start:])
		length = len(quoted)
	}
	return min(start+length, len(s.text))
}

// insertLines puts text before a line, or at the end of the file.
func (s source) insertLines(line int, text string) []byte {
	at := s.lineStart(line)
	if at > 0 && s.text[at-1] != '\n' {
		text = "\n" + text
	}
	return s.splice(at, at, text)
}

// descend follows path as far as the file has it. key is the one that node belongs to.
func (s source) descend(path []string) (key, node *yaml.Node, missing []string) {
	for node = s.root; node != nil && len(path) > 0; path = path[1:] {
		found := false
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == path[0] {
				key, node, found = pair[0], pair[1], true
			}
		}
		if !found {
			break
		}
	}
	return key, node, path
}

func addEntries(data []byte, name string, values []string) []byte {
	entries := make([]string, len(values))
	for i, value := range values {
		entries[i] = quote(value)
	}
	return addYAML(data, name, entries)
}

// addYAML is addEntries for entries that are YAML already.
func addYAML(data []byte, name string, entries []string) []byte {
	s := newSource(data)
	key, node, missing := s.descend(strings.Split(name, "."))
	switch {
	case node == nil:
		return s.insertLines(-1, block(0, missing, entries))
	case node.Style&yaml.FlowStyle != 0:
		return s.addToFlow(node, missing, entries)
	case key == nil:
		return s.insertLines(-1, block(node.Column-1, missing, entries))
	case blank(node) && node.Value != "":
		return s.splice(s.start(node), s.end(node), flow(missing, entries))
	case len(node.Content) == 0:
		return s.insertLines(key.Line+1, block(key.Column+1, missing, entries))
	case len(missing) > 0:
		return s.insertLines(key.Line+1, block(node.Column-1, missing, entries))
	}
	return s.insertLines(node.Content[len(node.Content)-1].Line+1, block(node.Column-1, nil, entries))
}

func (s source) addToFlow(node *yaml.Node, missing []string, entries []string) []byte {
	entry := strings.Join(entries, ", ")
	if len(missing) == 0 && len(node.Content) > 0 {
		at := s.end(node.Content[len(node.Content)-1])
		return s.splice(at, at, ", "+entry)
	}
	if len(missing) > 0 {
		entry = missing[0] + ": " + flow(missing[1:], entries)
	}
	if len(node.Content) > 0 {
		entry += ", "
	}
	at := min(s.start(node)+1, len(s.text))
	return s.splice(at, at, entry)
}

func removeEntry(data []byte, name, value string) []byte {
	s := newSource(data)
	_, list, missing := s.descend(strings.Split(name, "."))
	if len(missing) > 0 {
		return data
	}
	i := slices.IndexFunc(list.Content, func(n *yaml.Node) bool { return n.Value == value })
	if i < 0 {
		return data
	}
	entry := list.Content[i]
	if list.Style&yaml.FlowStyle != 0 {
		return s.removeFromFlow(entry)
	}
	if rest := strings.TrimLeft(s.text[s.end(entry):], " \t"); strings.HasPrefix(rest, "#") {
		return s.splice(min(s.lineStart(entry.Line)+list.Column-1, s.start(entry)), len(s.text)-len(rest), "")
	}
	return s.splice(s.lineStart(entry.Line), s.lineStart(entry.Line+1), "")
}

// removeFromFlow takes the comma after the entry with it, or else one before it on the same line.
func (s source) removeFromFlow(entry *yaml.Node) []byte {
	from, to := s.start(entry), s.end(entry)
	if after, ok := strings.CutPrefix(strings.TrimLeft(s.text[to:], " "), ","); ok {
		to = len(s.text) - len(strings.TrimLeft(after, " "))
	} else if before, ok := strings.CutSuffix(strings.TrimRight(s.text[:from], " "), ","); ok {
		from = len(before)
	}
	return s.splice(from, to, "")
}

// block writes a list under the keys of path, a line for each.
func block(indent int, path []string, entries []string) string {
	if len(path) == 0 {
		dash := strings.Repeat(" ", indent) + "- "
		return dash + strings.Join(entries, "\n"+dash) + "\n"
	}
	return strings.Repeat(" ", indent) + path[0] + ":\n" + block(indent+2, path[1:], entries)
}

// flow writes the same in brackets.
func flow(path []string, entries []string) string {
	if len(path) == 0 {
		return "[" + strings.Join(entries, ", ") + "]"
	}
	return "{" + path[0] + ": " + flow(path[1:], entries) + "}"
}

// quote returns value as a scalar that means the same in a block and in brackets.
func quote(value string) string {
	switch {
	case strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsPrint(r) }):
		return strconv.Quote(value)
	case isWord(value, "_./- ") && isWord(value[:1], "_./") &&
		!strings.HasSuffix(value, " ") && !strings.EqualFold(value, "null"):
		return value
	}
	return "'" + strings.ReplaceAll(value, "'", "''") + "'"
}
