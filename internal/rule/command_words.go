package rule

import (
	"slices"
	"strings"
)

// Words returns the rule's words, without a * at its end.
func (c Command) Words() []string { return slices.Clone(c.words) }

// MatchesWord reports whether word fits a pattern in which * stands for any characters.
func MatchesWord(pattern, word string) bool {
	head, rest, wild := strings.Cut(pattern, "*")
	word, starts := strings.CutPrefix(word, head)
	if !wild || !starts {
		return starts && word == ""
	}
	parts := strings.Split(rest, "*")
	for _, part := range parts[:len(parts)-1] {
		var found bool
		if _, word, found = strings.Cut(word, part); !found {
			return false
		}
	}
	return strings.HasSuffix(word, parts[len(parts)-1])
}
