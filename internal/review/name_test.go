package review

import (
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func FuzzName(f *testing.F) {
	f.Add("\"a\xff\n")
	f.Fuzz(func(t *testing.T, s string) {
		var back Name
		if err := back.UnmarshalText(must(Name(s).MarshalText())); err != nil || string(back) != s {
			t.Errorf("%q came back as %q, %v", s, back, err)
		}
		if quoted := QuotePath(Name(s)); strings.ContainsAny(quoted, "\n\r\t\x1b") {
			t.Errorf("%q is quoted as %q", s, quoted)
		}
	})
}
