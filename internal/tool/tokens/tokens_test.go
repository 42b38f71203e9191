package tokens

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
)

const secret = "REAL-secret"

func examples() map[string]string {
	encoded := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	return map[string]string{
		".npmrc":                      "//a.test/x/:_password=" + encoded(secret) + "\n",
		".config/pnpm/auth.ini":       "//a.test/:_auth=" + encoded("me:"+secret) + "\r\n",
		".yarnrc.yml":                 "npmRegistries:\n  //a.test:\n    npmAuthIdent: 'me:REAL-secret'\n",
		"bunfig.toml":                 "[install]\nregistry = {url = 'https://a.test', token = 'REAL-secret'}",
		"pip.conf":                    "[global]\nindex-url = https://me:REAL%2Dsecret@a.test/simple\n",
		".pypirc":                     "[own]\nrepository = https://a.test/\npassword = REAL-secret\n",
		".netrc":                      "machine a.test\n login password\n password REAL-secret\n",
		".cargo/credentials.toml":     "[registry]\ntoken = \"REAL-secret\"\n",
		".gem/credentials":            "---\nhttps://a.test: REAL-secret\n",
		".config/glab-cli/config.yml": "hosts:\n  b.test:\n    user: x\n  a.test:\n    token: REAL-secret\n",
		"auth.json":                   `{"http-basic": {"a.test": {"password": "REAL-secret"}}}`,
	}
}

func standIn(string) string { return "stand-in" }

func TestEachFormKeepsItsShape(t *testing.T) {
	for name, c := range examples() {
		masked, found := Mask(c, Placed(name, c), true, standIn)
		want := "[a.test]"
		if strings.HasPrefix(name, ".cargo") {
			want = "[crates.io]"
		}
		if len(found) == 0 || found[0].Value != secret || fmt.Sprint(found[0].Hosts) != want {
			t.Errorf("%s holds %v", name, found)
		}
		if again := Placed(name, masked); len(again) != 1 || again[0].Value != "stand-in" {
			t.Errorf("%s became %q, which holds %v", name, masked, again)
		}
	}
}

// A token that was replaced is not left where the same reader finds it.
func FuzzMask(f *testing.F) {
	for name, c := range examples() {
		f.Add(name, c)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		masked, found := Mask(text, Placed(name, text), true, standIn)
		isSecret := func(t Token) bool { return t.Value == secret }
		once := strings.Count(text, "REAL") == 1
		if once && slices.ContainsFunc(found, isSecret) && slices.ContainsFunc(Placed(name, masked), isSecret) {
			t.Errorf("%q became %q", text, masked)
		}
	})
}
