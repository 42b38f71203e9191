package broker

import (
	"strings"
	"testing"
	"unicode"

	"asb/internal/rule"
)

// A yes is remembered under the question's words, so two uploads must never share them.
func FuzzQuestion(f *testing.F) {
	f.Add("a push to a", "a push to \x1b[2Jb")
	f.Add(strings.Repeat("a", 500)+"b", strings.Repeat("a", 500)+"c")
	f.Fuzz(func(t *testing.T, one, other string) {
		word := func(what string) string {
			return Upload{Method: "POST", Dest: rule.Dest{Name: "a.test"}, What: what}.String()
		}
		if a, b := word(one), word(other); (a == b) != (one == other) {
			t.Errorf("%q and %q are %q and %q", one, other, a, b)
		}
		if words := word(one); len(words) > 2*longestPart || strings.ContainsFunc(words, unicode.IsControl) {
			t.Errorf("%q is shown", words)
		}
	})
}
