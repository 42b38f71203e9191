package home

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/credential/login"
	"asb/internal/document"
	"asb/internal/plan"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) *Home {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &Home{plan: plan.Home{Source: dir, Lock: dir}}
}

// contents returns what the files that match hold, without white space.
func contents(pattern string) (text string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		text += strings.Join(strings.Fields(string(data)), "")
	}
	return text
}

func TestCarry(t *testing.T) {
	for name, c := range map[string]struct {
		before, inside, after string // inside is an edit that a sandbox made
		merge, named          bool
		want, aside           string
	}{
		"new":                     {after: "a", want: "a"},
		"changed outside":         {before: "a", after: "b", want: "b"},
		"changed inside":          {before: "a", inside: "mine", after: "a", want: "mine"},
		"changed on both sides":   {before: "a", inside: "mine", after: "b", want: "b", aside: "mine"},
		"removed outside":         {before: "a"},
		"removed, but edited":     {before: "a", inside: "mine", want: "mine"},
		"a named home's own file": {inside: "mine", after: "a", named: true, want: "mine"},
		"merged": {before: `{"a":1,"b":1}`, inside: `{"a":1,"b":1,"c":1}`, after: `{"a":2}`,
			merge: true, want: `{"a":2,"c":1}`},
		"too broken to merge": {before: `{"a":1}`, inside: "{", after: `{"a":2}`, merge: true, want: `{"a":2}`,
			aside: "{"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			if c.named {
				h.plan.Named = true
			}
			path := filepath.Join(h.plan.Source, "f.json")
			must(t, h.carry(plan.Carried{Path: "f.json", Content: c.before, Merge: c.merge}))
			if c.inside != "" {
				must(t, os.WriteFile(path, []byte(c.inside), 0o600))
			}
			must(t, h.carry(plan.Carried{Path: "f.json", Content: c.after, Merge: c.merge}))
			got, aside := contents(path), contents(path+".moved-*")
			if got != c.want || aside != c.aside || (aside != "") != (len(h.Notices()) > 0) {
				t.Errorf("got %q, with %q aside and the notices %v", got, aside, h.Notices())
			}
		})
	}
}

func TestCarryFollowsNoLink(t *testing.T) {
	h, outside := newHome(t), t.TempDir()
	must(t, os.Symlink(outside, filepath.Join(h.plan.Source, "dir")))
	must(t, h.carry(plan.Carried{Path: "dir/f", Content: "a"}))
	if contents(outside+"/*") != "" || contents(h.plan.Source+"/dir/f") != "a" {
		t.Error("the file is not in the home alone")
	}
}

func TestWhichLoginLeads(t *testing.T) {
	// Only the home's file exists, so it counts as the newer.
	l := &sharedFile{path: newHome(t).plan.Source}
	file := func(version string) string {
		token, note, _ := strings.Cut(version, " ")
		if version == "" {
			return ""
		}
		doc := document.Document{"token": strings.Trim(token, "-"), "note": note}
		text, _ := doc.Format("auth.json")
		return text
	}
	for name, c := range map[string]struct {
		local, shared, agreed string
		everAgreed, want      bool
	}{
		"the first login":            {"a", "", "", false, true},
		"refreshed here":             {"b", "a", "a", true, true},
		"refreshed elsewhere":        {"a", "b", "a", true, false},
		"logged out here":            {"", "a", "a", true, true},
		"logged out elsewhere":       {"a", "", "a", true, false},
		"both changed, here later":   {"b", "c", "a", true, true},
		"a logout against a refresh": {"", "b", "a", true, false},
		"a new home with its own":    {"b", "a", "", false, false},
		"blanked here":               {"-", "a", "a", true, false},
		"a note against a refresh":   {"a later", "b", "a", true, false},
		"a refresh against a note":   {"b", "a earlier", "a", true, true},
	} {
		shared, err := login.File{Path: "auth.json", Source: filepath.Join(l.path, "none")}.Read()
		must(t, err)
		_, err = shared.Adopt(file(c.shared))
		must(t, err)
		if l.leads(shared, file(c.local), file(c.shared), file(c.agreed), c.everAgreed) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
