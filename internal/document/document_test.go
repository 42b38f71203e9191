package document

import "testing"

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
	doc.Merge(parse(`{"edited": 1, "changed": 1, "gone": 1, "t": {"gone": 1}}`),
		parse(`{"edited": 1, "changed": 2, "new": 1}`))
	got, _ := doc.Format(".json")
	if want, _ := parse(
		`{"mine": 1, "edited": 9, "changed": 2, "new": 1, "t": {"mine": 12345678901234567890}}`,
	).Format(".json"); got != want {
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
