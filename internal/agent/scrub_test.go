package agent

import (
	"fmt"
	"strings"
	"testing"

	"asb/internal/document"
)

func TestScrub(t *testing.T) {
	for want, text := range map[string]string{
		"A_TOKEN A_X_API_KEY A_PASSWORD": `{"a": {
			"args": ["--token", "SECRET with spaces", "--header", "X-Api-Key: SECRET", "-u", "u:SECRET"]}}`,
		"A_AUTHORIZATION@m.test A_TOKEN": `{"a": {
			"url": "https://m.test/?key=SECRET", "headers": {"Authorization": "Bearer SECRET"}}}`,
		"A_OPENAI_API_KEY@api.openai.com A_OTHER_TOKEN": `{"a": {
			"url": "https://m.test/", "env": {"OTHER_TOKEN": "SECRET", "OPENAI_API_KEY": "SECRET"}}}`,
		"P_APIKEY@m.test Q_PASSWORD": `{"p": {"options": {"baseURL": "https://m.test/v1", "apiKey": "SECRET"}},
			"q": {"options": {"password": 1234}}}`,
		"OPENAI_API_KEY_2": `{"openai": {"args": ["--api-key", "SECRET"]}}`,
		"HOOKS_TOKEN HOOKS_TOKEN_2": `{"hooks": [
			{"command": "notify --token=SECRET"}, {"command": "TOKEN=SECRET notify"}]}`,
		"": `{"a": {"env_key": "A_KEY", "env_http_headers": {"X-Api-Key": "KEY"},
			"headers": {"Authorization": "Bearer ${T}"}},
			"instructions": "Use Bearer tokens. password: never",
			"permissions": {"deny": ["Bash(gh auth token:*)", "Read(./.env)"]},
			"b": {"args": ["-y", "@scope/server@1.0.0", "--token-file", "/run/t", "--model", "gpt-5.1-codex"],
			"maxTokens": 100000}}`,
	} {
		doc, err := document.Parse(".json", text)
		if err != nil {
			t.Fatal(err)
		}
		before, _ := doc.Format(".json")
		var names []string
		Scrub(doc, func(f Found) string {
			for _, h := range f.Hosts() {
				f.Name += "@" + h.Name
			}
			names = append(names, f.Name)
			return ""
		})
		after, _ := doc.Format(".json")
		leaked := strings.Contains(fmt.Sprint(doc), "SECRET") || strings.Contains(after, "spaces")
		spoiled := want == "" && after != before
		if got := strings.Join(names, " "); got != want || leaked || spoiled {
			t.Errorf("found %q, want %q, and left %s", got, want, after)
		}
	}
}
