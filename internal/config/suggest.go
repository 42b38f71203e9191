package config

import (
	"strings"

	"asb/internal/hint"
)

// suggest adds the option nearest to word as a hint, or all of them if none is near.
func suggest(err error, word string, options []string) error {
	if best, ok := nearest(word, options); ok {
		return hint.With(err, "did you mean %q?", best)
	}
	return hint.With(err, "choose from: %s", strings.Join(options, ", "))
}

// nearest compares the last parts of dotted names, so it also finds a key in the wrong section.
// Of two that are equally near, the earlier wins.
func nearest(word string, options []string) (best string, ok bool) {
	word = lastPart(strings.ToLower(word[:min(len(word), 100)]))
	least := max(1, len(word)/3) + 1
	for _, option := range options {
		name := lastPart(option)
		d := distance(word, name)
		if len(word) > 2 && (strings.Contains(name, word) || strings.HasPrefix(word, name)) {
			d = min(d, 1)
		}
		if d < least {
			best, least = option, d
		}
	}
	return best, best != ""
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// distance counts the letters to add, drop, change or swap that turn a into b.
func distance(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
