package login

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/document"
	"asb/internal/rule"
)

const (
	claudeFile = ".claude/.credentials.json"
	claudeText = `{"claudeAiOauth": {"accessToken": "sk-ant-oat01-REAL-access", "refreshToken": "REAL-refresh",
		"subscriptionType": "max"}, "novelToken": "REAL-novel",
		"mcpOAuth": {"db|1": {"serverUrl": "https://mcp.test/v1", "accessToken": "REAL-mcp"}}}`
)

func loggedIn(t testing.TB, path, content string) *Login {
	t.Helper()
	l, err := File{Path: path, Source: filepath.Join(t.TempDir(), "login"), Brokered: true}.Read()
	if err == nil {
		_, err = l.Adopt(content)
	}
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func shown(t testing.TB, l *Login) document.Document {
	t.Helper()
	text, err := l.Shown("")
	doc, parseErr := document.Parse(l.Path, text)
	if err != nil || parseErr != nil || strings.Contains(text, "REAL") {
		t.Fatalf("%v, %v:\n%s", err, parseErr, text)
	}
	return doc
}

func at(host, path string) Target {
	return Target{On: func(h rule.Host) bool { return h.Name == host }, Path: path}
}

func TestWhatIsShownComesBackWhole(t *testing.T) {
	l := loggedIn(t, claudeFile, claudeText)
	before := l.Content()
	text, _ := shown(t, l).Format(claudeFile)
	if replaced, err := l.Adopt(text); err != nil || replaced || l.Content() != before {
		t.Errorf("%v, %v:\n%s", replaced, err, l.Content())
	}
	if !strings.Contains(text, `"sk-ant-oat01-asb`) || !strings.Contains(text, `"max"`) {
		t.Errorf("the prefix or the plan is gone:\n%s", text)
	}
}

func TestJWTKeepsItsClaims(t *testing.T) {
	l := loggedIn(t, ".codex/auth.json", `{"tokens": {"id_token": "eyJhIjoxfQ.eyJiIjoyfQ.REAL"}}`)
	standIn := shown(t, l).Table("tokens").Text("id_token")
	if !strings.HasPrefix(standIn, "eyJhIjoxfQ.eyJiIjoyfQ.") || strings.Count(standIn, ".") != 2 {
		t.Error(standIn)
	}
}

func TestTokenGoesOnlyWhereItsFormSays(t *testing.T) {
	l := loggedIn(t, ".gemini/oauth_creds.json", `{"access_token": "REAL-access", "refresh_token": "REAL-refresh"}`)
	doc := shown(t, l)
	for address, want := range map[string]bool{
		"cloudcode-pa.googleapis.com /v1internal:generateContent": true,
		"www.googleapis.com /oauth2/v2/userinfo":                  true,
		"www.googleapis.com /storage/v1/b":                        false,
		"www.googleapis.com /oauth2/../storage/v1/b":              false,
		"www.googleapis.com /oauth2/%2e%2e/storage/v1/b":          false,
		"storage.googleapis.com /oauth2/":                         false,
	} {
		host, path, _ := strings.Cut(address, " ")
		if value, _ := l.Bearer(doc.Text("access_token"), at(host, path)); (value == "REAL-access") != want {
			t.Errorf("%s gets %q", address, value)
		}
		if _, err := l.Bearer(doc.Text("refresh_token"), at(host, path)); !errors.Is(err, ErrElsewhere) {
			t.Errorf("the refresh token at %s: %v", address, err)
		}
	}
}

func TestEditingTheFileRedirectsNoToken(t *testing.T) {
	for name, edit := range map[string]func(doc, server document.Document){
		"nothing":        func(_, _ document.Document) {},
		"another server": func(_, server document.Document) { server["serverUrl"] = "https://evil.test/" },
		"the account's token": func(doc, server document.Document) {
			server["accessToken"] = doc.Get("claudeAiOauth.accessToken")
		},
	} {
		l := loggedIn(t, claudeFile, claudeText)
		doc := shown(t, l)
		edit(doc, doc.Table("mcpOAuth").Table("db|1"))
		text, _ := doc.Format(claudeFile)
		if _, err := l.Adopt(text); err != nil {
			t.Fatal(err)
		}
		standIn := shown(t, l).Table("mcpOAuth").Table("db|1").Text("accessToken")
		good, _ := l.Bearer(standIn, at("mcp.test", "/v1"))
		evil, _ := l.Bearer(standIn, at("evil.test", "/"))
		if evil != "" || (good != "") != (name == "nothing") {
			t.Errorf("%s: the server gets %q, and another %q", name, good, evil)
		}
	}
}

// Whatever a sandbox makes of its file, with the stand-ins that it has, it is shown no token.
func FuzzAdopt(f *testing.F) {
	for _, seed := range []string{
		`{"claudeAiOauth": {"subscriptionType": "$A", "accessToken": "$R"}}`,
		`{"claudeAiOauth.accessToken": "$A", "novelToken": "$N", "list": [{"novelToken": "$N"}]}`,
		`{"mcpOAuth": {"db|1": {"accessToken": "$M"}}}`,
		`{"mcpOAuth": {"db|1": {"serverUrl": "https://mcp.test/v1"}}, "mcpOAuth.db|1": {"accessToken": "$M"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		l := loggedIn(t, claudeFile, claudeText)
		doc := shown(t, l)
		account, server := doc.Table("claudeAiOauth"), doc.Table("mcpOAuth").Table("db|1")
		text = strings.NewReplacer("$A", account.Text("accessToken"), "$R", account.Text("refreshToken"),
			"$N", doc.Text("novelToken"), "$M", server.Text("accessToken"), "REAL", "", `\u`, "").Replace(text)
		if _, err := document.Parse(claudeFile, text); err != nil || strings.Contains(text, "REAL") {
			return
		}
		if _, err := l.Adopt(text); err != nil {
			t.Fatal(err)
		}
		shown(t, l)
	})
}
