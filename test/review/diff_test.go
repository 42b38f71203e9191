package review_test

import (
	"strings"
	"testing"

	"asb/test/harness"
)

func TestIgnoredFiles(t *testing.T) {
	w := repo(t,
		"printf 'out/\n*.log\n' > .gitignore; echo 1 > covered; mkdir out; echo 1 > out/tracked; git init -q; "+
			"git add -f out/tracked")
	w.sh("echo 1 > out/built; echo excluded >> .git/info/exclude")
	r := w.run(`mkdir -p node_modules/pkg; (cd node_modules/pkg; seq 500 | xargs touch
		echo '{"scripts":{"a":"b"}}' > package.json)
		printf 'covered\nnew\n' > .gitignore
		for f in covered new out/tracked out/built a.log excluded; do echo 2 > $f; done`).
		OK()
	if n := strings.Count(r.Stderr[strings.Index(r.Stderr, "files changed"):], "node_modules"); n != 1 {
		t.Errorf("node_modules is named %d times in\n%s", n, r.Stderr)
	}
	w.Asb("diff", "--name-status").OK().Prints("M\t.gitignore\nM\tcovered\nA\tnew\nM\tout/tracked")
	w.Asb("diff").
		OK().
		Has("# ignored files in node_modules/: 501 created", "# ignored files in out/: 1 modified").
		Lacks("pkg")
	w.Asb("diff", "--ignored", "--", "out/built").OK().Has("-1\n+2\n")
	w.apply().OK().Has("--ignored")
	w.lacks("node_modules", "a.log", "excluded")
	w.holds("out/built", "1")
	w.apply("--ignored").OK()
	snapshot(t, w.record("latest").SandboxPath, false).equal(t, "the project", snapshot(t, w.Project, false))
}

func TestWhatTheHostRunsIsFlagged(t *testing.T) {
	w := repo(t,
		`mkdir a b; echo '{"scripts": {"test": "x"}, "version": "1"}' | tee a/package.json > b/package.json
			echo .mcp.json > .gitignore`)
	w.run(`mkdir -p .github/workflows .husky elsewhere
		touch .envrc .mcp.json .github/workflows/ci.yml .husky/pre-commit plain
		ln -s elsewhere .vscode; sed -i s/x/y/ a/package.json; sed -i s/1/2/ b/package.json`).
		OK().
		Has(".envrc is run on the host")
	patch := w.Asb("diff").OK().Stdout
	top := patch[:strings.Index(patch, "diff --git")]
	for _, name := range []string{".envrc", ".mcp.json", "ci.yml", "pre-commit", ".vscode", "a/package.json"} {
		if !strings.Contains(top, name+" is run on the host") {
			t.Errorf("%s is not flagged in\n%s", name, top)
		}
	}
	if strings.Contains(top, "b/package.json") || strings.Contains(top, "plain") {
		t.Errorf("too much is flagged in\n%s", top)
	}
	w.sh("asb diff | git apply")
}

func TestDiffOnATerminal(t *testing.T) {
	w := plain(t, "")
	w.run(`printf 'a\033]0;title\007\rb\n' > "$(printf 'f\033[2J')"; printf '\0' > binary`).OK()
	w.Env = append(w.Env, "PAGER=sed s/^/paged:/")
	terminal := w.Terminal(w.Command(harness.Binary(), "diff"))
	terminal.Expect("Binary files /dev/null and b/binary differ")
	terminal.Expect(`"b/f\033[2J"`)
	terminal.Expect("paged:\x1b[32m" + `+a\x1b]0;title\a\rb`)
	if terminal.Wait() != 0 || strings.Contains(terminal.Screen(), "\x1b[2J") {
		t.Error("it failed, or a control character got through")
	}
	for _, args := range [][]string{{"show"}, {"runs"}, {"diff", "--stat"}, {"diff", "--name-status"}, {"apply",
		"-n"}} {
		w.Asb(args...).OK().Lacks("\x1b")
	}
}
