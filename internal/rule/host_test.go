package rule

import (
	"strings"
	"testing"

	"asb/internal/hint"
)

func TestHostSpellings(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com":          "example.com",
		" EXAMPLE.Com. ":       "example.com",
		"*.Example.org.:443":   "*.example.org:443",
		"BÜCHER.example":       "xn--bcher-kva.example",
		"ｅｘａｍｐｌｅ。com":          "example.com",
		"_srv._tcp.db":         "_srv._tcp.db",
		"10.1.2.3/8":           "10.0.0.0/8",
		"10.0.0.0/8:22":        "10.0.0.0/8:22",
		"192.0.2.1/32":         "192.0.2.1",
		"::ffff:192.0.2.1":     "192.0.2.1",
		"::ffff:192.0.2.0/120": "192.0.2.0/24",
		"[2001:DB8::1]":        "2001:db8::1",
		"[2001:db8::1]:80":     "[2001:db8::1]:80",
		"[2001:db8::/32]:80":   "[2001:db8::/32]:80",
		"2001:db8::/32":        "2001:db8::/32",
	} {
		if got, err := ParseHost(typed); err != nil || got.String() != want {
			t.Errorf("ParseHost(%q) = %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestHostThatCannotMatchGetsAHint(t *testing.T) {
	const general = "a rule is"
	for typed, want := range map[string]string{
		"https://API.example.com/v1?x": "as api.example.com",
		"http://u:p@example.com:8080/": "as example.com:8080",
		"example.com/path":             "as example.com",
		"git@example.com:me/repo.git":  "as example.com",
		".example.com":                 "as '*.example.com'",
		"*example.com":                 "as '*.example.com'",
		"*":                            "default_policy",
		"":                             general,
		"a.*.example.com":              general,
		"*.192.0.2.1":                  general,
		"10.0.0.0/33":                  general,
		"example.com:0":                general,
		"example.com:65536":            general,
		"a b.example":                  general,
		"a..example":                   general,
		"127.1":                        general,
		"0x7f000001":                   general,
		"0177.0.0.1":                   general,
		strings.Repeat("a", 64):        general,
	} {
		_, err := ParseHost(typed)
		if hints := hint.Of(err); len(hints) != 1 || !strings.Contains(hints[0], want) {
			t.Errorf("ParseHost(%q): %v, hints %q; want %q", typed, err, hints, want)
		}
	}
}

func FuzzParseHost(f *testing.F) {
	for _, seed := range []string{"*.Example.com.:443", "bücher.example", "[::1/64]:1", "10.0.0.1", "https://a/b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		h, err := ParseHost(s)
		if err != nil {
			return
		}
		if again, err := ParseHost(h.String()); err != nil || again != h || !h.Covers(h) {
			t.Fatalf("%q gave %#v, which reads back as %#v, %v", s, h, again, err)
		}
	})
}
