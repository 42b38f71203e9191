package hostrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryNameCountsAtAnyDepth(t *testing.T) {
	for _, group := range Groups() {
		for _, name := range group.Names {
			if strings.HasSuffix(name, "/") {
				name += "deep/file"
			}
			if By(name, false) == "" || By("a/b/"+name, false) == "" {
				t.Errorf("%s is not found", name)
			}
		}
	}
	for _, rel := range []string{"x.envrc", ".envrc.md", ".vscode", ".vscode/extensions.json", ".huskyx/a", "src/main.go", ""} {
		if by := By(rel, false); by != "" {
			t.Errorf("%q is run by %s", rel, by)
		}
	}
	if ByLink("a/.vscode") == "" || ByLink(".github/workflows") == "" || ByLink(".vs") != "" {
		t.Error("a link in place of a directory is misjudged")
	}
}

func TestOnlyScriptsOfAManifestCount(t *testing.T) {
	part := func(text string) string { return Part("a/package.json", []byte(text)) }
	if part(
		`{"scripts":{"a":"1","b":"2"}}`,
	) != part(
		"\ufeff{\"version\":\"2\",\r\n\"scripts\":{\"b\":\"2\",\"a\":\"1\"}}",
	) {
		t.Error("the same scripts differ")
	}
	if part(`{"name":"a"}`) != "" || part(`{"scripts":{}}`) != "" {
		t.Error("no scripts are something")
	}
	if part(`{"scripts":{"a":"1"},"Scripts":{}}`) == "" || part(`{"scripts":1}`) == part(`{"scripts":2}`) {
		t.Error("scripts can be hidden")
	}
}

func TestLinksAndPath(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for link, target := range map[string]string{".envrc": "hop", "hop": "env.sh", ".vscode": "editor", ".venv": "envs/one"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	p := In(root, root+"/.venv/bin:node_modules/.bin:/usr/bin", []string{".envrc", "hop", ".vscode", ".venv"})
	for rel, want := range map[string]bool{"env.sh": true, "hop": true, "editor/tasks.json": true, "editor/notes": false, "other": false} {
		if by, _ := p.By(rel, false); (by != "") != want {
			t.Errorf("%s: run by %q", rel, by)
		}
	}
	for rel, want := range map[string]bool{
		".venv/bin/git": true, "envs/one/bin/ls": true, "web/node_modules/.bin/sh": true,
		".venv/bin/pytest": false, "node_modules/.bin/which": false, "bin/git": false, "git": false,
	} {
		if p.Shadows(rel) != want {
			t.Errorf("%s: want %v", rel, want)
		}
	}
	if !p.LeadsToPath("node_modules") || p.LeadsToPath("src") || !In(root, "/bin:", nil).Shadows("a/ls") {
		t.Error("the way to PATH is misjudged")
	}
}
