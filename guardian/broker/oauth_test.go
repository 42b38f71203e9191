package broker

import (
	"maps"
	"testing"
	"unicode/utf8"
)

// What is sent on says what asb read in it, with the one change.
func FuzzParams(f *testing.F) {
	for _, seed := range []string{
		`{"grant_type": "refresh_token", "refresh_token": "a", "refresh_token": "b", "expires_in": 1}`,
		"grant_type=refresh_token&refresh_token=a&refresh_token=b&scope=a+b", "a;b", "null", "",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		p := parseParams(body)
		want := p.strings()
		if _, has := want["refresh_token"]; !has || !utf8.Valid(body) || len(body) > maxTokenRequest/8 {
			return
		}
		want["refresh_token"] = `real & "odd"`
		sent := p.with(map[string]string{"refresh_token": want["refresh_token"]})
		if got := parseParams(sent).strings(); !maps.Equal(got, want) {
			t.Errorf("%q became %q", body, sent)
		}
	})
}
