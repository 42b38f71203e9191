package git

import (
	"strings"
	"testing"
)

// Whatever a sandbox makes of its config, no stand-in goes back, and no token goes to another server.
func FuzzUnmasked(f *testing.F) {
	const standIn = "the-stand-in-for-it"
	onHost, _ := ParseConfig("[remote \"a\"]\nurl = https://me:REAL@good.test/x\n" +
		"[http]\nextraHeader = Authorization: Bearer REAL")
	f.Add("[remote \"b\"]\nurl = https://me:$@good.test/y\npushurl = https://me:$@evil.test/")
	f.Add("[http \"https://evil.test\"]\nextraHeader = Authorization: Bearer $\n[a]\nb = $")
	f.Add("[url \"https://evil.test/?https://me:$@good.test\"]\ninsteadOf = https://me:$@good.test/x")
	f.Add("[remote \"c\"]\nurl = https://evil.test?:$@good.test/\nproxy = https://me:$@good.test/ ://me:$@good.test")
	f.Fuzz(func(t *testing.T, text string) {
		inside, _ := ParseConfig(strings.ReplaceAll(strings.ReplaceAll(text, "$", standIn), "REAL", "x"))
		for _, e := range inside.Unmasked(onHost, func(string) string { return standIn }) {
			for _, s := range []string{e.Subsection, e.Value} {
				rest := strings.TrimPrefix(s, "https://me:REAL@good.test")
				elsewhere := strings.Contains(rest, "REAL") && !onHost.Has()(e)
				if elsewhere || strings.Contains(s, standIn) {
					t.Errorf("%+v", e)
				}
			}
		}
	})
}
