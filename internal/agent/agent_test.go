package agent

import (
	"slices"
	"strings"
	"testing"

	"asb/internal/rule"
)

func TestRecognise(t *testing.T) {
	for command, want := range map[string]string{
		"claude -p go":   "claude",
		"/opt/bin/codex": "codex",
		"npx -y @anthropic-ai/claude-code@latest": "claude",
		"npm exec -- @openai/codex exec":          "codex",
		"pnpm dlx @google/gemini-cli":             "gemini",
		"uvx --from aider-chat==1.0 aider":        "aider",
		"env A=1 bunx opencode-ai":                "opencode",
		"python3 -m aider":                        "aider",
		"npx @evil/claude":                        "",
		"npx evil/claude":                         "",
		"npx github:evil/claude":                  "",
		"npx @openai/codex@https://example.com/x": "",
		"npm install @anthropic-ai/claude-code":   "",
		"echo claude":                             "",
		"npx -p":                                  "",
		"":                                        "",
	} {
		if a, _, _ := Recognise(strings.Fields(command)); a.Name != want {
			t.Errorf("%q is %q, want %q", command, a.Name, want)
		}
	}
}

func TestTableIsWellFormed(t *testing.T) {
	for _, a := range all() {
		hosts := slices.Concat(a.Hosts, a.Telemetry)
		for _, p := range a.Uses() {
			hosts = append(hosts, p.Hosts...)
		}
		for _, h := range hosts {
			if _, err := rule.ParseHost(h); err != nil {
				t.Errorf("%s: %v", a.Name, err)
			}
		}
		if len(a.Uses()) != len(a.Providers) || len(a.Dirs) == 0 {
			t.Errorf("%s names an unknown provider, or no directory", a.Name)
		}
		for _, login := range a.Logins {
			if !Structured(login.Path) {
				t.Errorf("%s cannot be parsed", login.Path)
			}
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"a.json": "\ufeff{\r\n// comment\r\n\"k\": \"v\",\r\n}",
		"a.toml": "\ufeffk = 'v' # comment\r\n",
		".env":   "\ufeff# comment\r\nexport k=\"v\" # comment\r\n",
	} {
		if doc, err := Parse(name, text); err != nil || len(doc) != 1 || doc.Text("k") != "v" {
			t.Errorf("%s: %v, %v", name, doc, err)
		}
	}
}

func TestMerge(t *testing.T) {
	parse := func(text string) Document {
		doc, err := Parse(".json", text)
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}
	doc := parse(`{"mine": 1, "edited": 9, "changed": 1, "gone": 1, "t": {"mine": 12345678901234567890, "gone": 1}}`)
	doc.Merge(parse(`{"edited": 1, "changed": 1, "gone": 1, "t": {"gone": 1}}`), parse(`{"edited": 1, "changed": 2, "new": 1}`))
	got, _ := doc.Format(".json")
	if want, _ := parse(`{"mine": 1, "edited": 9, "changed": 2, "new": 1, "t": {"mine": 12345678901234567890}}`).Format(".json"); got != want {
		t.Fatalf("got %s", got)
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(`{"a": {"b": [1, {"c": null}]}, /* c */}`, byte(0))
	f.Add("a = 1\n[b]\nc = 'd'\n", byte(1))
	f.Add("export A='b'\nC=d # e\n", byte(2))
	f.Fuzz(func(t *testing.T, text string, kind byte) {
		name := []string{".json", ".toml", ".env"}[kind%3]
		doc, err := Parse(name, text)
		if err != nil {
			return
		}
		doc.Set("a.b.c", "v")
		if doc.Get("a.b.c") != "v" {
			t.Fatal("Set was lost")
		}
		if out, err := doc.Format(name); err == nil {
			if _, err := Parse(name, out); err != nil {
				t.Fatalf("%q does not parse: %v", out, err)
			}
		}
	})
}
