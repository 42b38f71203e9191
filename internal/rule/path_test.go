package rule

import (
	"path"
	"strings"
	"testing"
)

func TestPathMatch(t *testing.T) {
	for _, c := range []struct{ pattern, hit, miss string }{
		{"*.pem", "/p/a/b/key.pem", "/other/key.pem"},
		{"secrets", "/p/a/secrets/x/y", "/p/secrets2"},
		{"secrets/", "/p/a/secrets/x", "/p2/secrets"},
		{"secrets/**", "/p/secrets", "/p/a/secrets/x"},
		{"./notes", "/p/notes", "/p/a/notes"},
		{"a/*/c", "/p/a/b/c/d", "/p/a/b/b/c"},
		{"/etc/*.key", "/etc/a.key", "/p/etc/a.key"},
		{"{a,b}.txt", "/p/x/b.txt", "/p/c.txt"},
		{QuotePath("/x/[id]{1}*"), "/x/[id]{1}*", "/x/i1"},
	} {
		p, err := ParsePath(c.pattern)
		if err != nil || !p.Match("/p", c.hit) || p.Match("/p", c.miss) {
			t.Errorf("%q: error %v; want a match for %s and none for %s", c.pattern, err, c.hit, c.miss)
		}
	}
}

func TestPathBase(t *testing.T) {
	for _, c := range []struct {
		pattern, base string
		literal       bool
	}{
		{"*.pem", "/p", false},
		{"notes", "/p", false},
		{"./notes", "/p/notes", true},
		{"a/b/**", "/p/a/b", true},
		{"a/*/c", "/p/a", false},
		{"/etc/x", "/etc/x", true},
		{"/*.key", "/", false},
		{QuotePath(`/x/[id]\y`), `/x/[id]\y`, true},
	} {
		p, _ := ParsePath(c.pattern)
		if base, literal := p.Base("/p"); base != c.base || literal != c.literal {
			t.Errorf("%q: got %s, %v; want %s, %v", c.pattern, base, literal, c.base, c.literal)
		}
	}
}

func TestBadPaths(t *testing.T) {
	for _, s := range []string{
		"", " ", ".", "/", "a/../b", "[a", "{a", "!a", "a\nb", strings.Repeat("{a,b}", 13), strings.Repeat("**/a/", 5),
	} {
		if _, err := ParsePath(s); err == nil {
			t.Errorf("%q was accepted", s)
		}
	}
}

// FuzzPath checks that a quoted name matches itself, and that no match lies outside Base.
func FuzzPath(f *testing.F) {
	f.Add("a/**/*.pem", "a/b/c.pem")
	f.Add(`\[x]`, "[x]")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		name = path.Join("/p", name)
		if p, err := ParsePath(QuotePath(name)); err == nil && !p.Match("/p", name) {
			t.Errorf("%q does not match itself", name)
		}
		p, err := ParsePath(pattern)
		if err != nil || !p.Match("/p", name) {
			return
		}
		if base, _ := p.Base("/p"); !strings.HasPrefix(name, base) {
			t.Errorf("%q matches %q, outside %q", pattern, name, base)
		}
	})
}
