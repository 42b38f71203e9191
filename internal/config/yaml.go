package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"asb/internal/hint"
)

// document parses a file with one YAML document in it. It returns nil if there is none.
func document(data []byte, origin Origin) (*yaml.Node, error) {
	var root *yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, data, origin)
		case blank(doc.Content[0]):
		case root != nil:
			origin.Line = doc.Line
			return nil, hint.With(origin.errorf("a second document starts here"), "remove the --- and merge the two")
		default:
			root = doc.Content[0]
		}
	}
}

// blank reports whether n says nothing. YAML reads a lone ~ as null too, but here it is the home.
func blank(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null" && n.Value != "~"
}

// syntaxError moves the parser's line number to where asb's errors have it, and looks for the
// slips whose message would not help.
func syntaxError(err error, data []byte, origin Origin) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(message, "line %d:", &origin.Line); err == nil {
		_, message, _ = strings.Cut(message, ": ")
	}
	for i, line := range strings.Split(string(data), "\n") {
		if advice := slip(line); advice != "" && i+2 >= origin.Line {
			origin.Line = i + 1
			return hint.With(origin.errorf("not valid YAML: %s", message), "%s", advice)
		}
	}
	return hint.With(origin.errorf("not valid YAML: %s", message),
		"check the indentation, brackets and quotes at or after that line, and that the file is UTF-8")
}

func slip(line string) string {
	line, _, _ = strings.Cut(line, "#")
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(indent, "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(line, "\u00a0"):
		return "replace the no-break space on that line with a plain one"
	case strings.HasPrefix(line, "```"):
		return "remove the Markdown fence"
	}
	for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \r[]{},", r) }) {
		if word[0] == '*' && !isWord(word[1:], "_-") && !strings.ContainsAny(word, `'"`) {
			return fmt.Sprintf("quote a value that starts with *: '%s'", word)
		}
	}
	return ""
}
