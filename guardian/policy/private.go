package policy

import "strings"

// In reports whether a text is the value, or holds it. A short value turns up in other texts by chance.
func (p Private) In(text string) bool {
	const shortest = 8
	value := p.Reveal()
	return value != "" && (text == value || (len(value) >= shortest && strings.Contains(text, value)))
}
