package hostrun

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/lend/autoload"
)

func TestEveryNameCountsAtAnyDepth(t *testing.T) {
	check := func(names string, loaded bool) {
		for _, name := range Expand(names) {
			if strings.HasSuffix(name, "/") {
				name += "deep/file.md"
			}
			name = strings.ReplaceAll(name, "*", "x")
			if By(name, false) == "" || By("a/b/"+name, false) == "" || (loaded && !Loaded(name, false)) {
				t.Errorf("%s is not found", name)
			}
		}
	}
	for _, group := range Groups() {
		check(group.Named, false)
		for _, a := range group.Autoloads {
			check(a.Names, true)
			if a.Form != autoload.Code && a.Form != autoload.VersionList && a.Runs+a.Harmless == "" {
				t.Errorf("no key of %s counts", a.Names)
			}
		}
	}
	const others = "x.envrc .envrc.md .vscode .vscode/extensions.json .huskyx/a promise.toml a.go"
	for rel := range strings.FieldsSeq(others) {
		if by := By(rel, false); by != "" {
			t.Errorf("%q is run by %s", rel, by)
		}
	}
	if ByLink("a/.vscode") == "" || ByLink(".github/workflows") == "" || ByLink(".vs") != "" {
		t.Error("a link in place of a directory is misjudged")
	}
}

func TestAnotherCaseCountsOnlyWhereItOpensTheSameFile(t *testing.T) {
	for _, rel := range []string{"docs/agents.md", ".VSCode/Tasks.json", "MISE.LOCAL.TOML"} {
		if Leads(rel, false) || !Leads(rel, true) {
			t.Errorf("%s is misjudged", rel)
		}
	}
}

func TestLinksAndPath(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	links := map[string]string{".envrc": "hop", "hop": "env.sh", ".vscode": "editor", ".venv": "envs/one"}
	for link, target := range links {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	p := In(root, root+"/.venv/bin:node_modules/.bin:/usr/bin", []string{".envrc", "hop", ".vscode", ".venv"})
	for rel, want := range map[string]bool{
		"env.sh": true, "hop": true, "editor/tasks.json": true, "editor/notes": false, "other": false,
	} {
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
