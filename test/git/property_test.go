package git

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"asb/internal/text"
	"asb/test/harness"
)

// A layout is a random script that builds a chain of repositories, each a submodule of the one
// before, and has the last run a canary. It is given $OUT and $HOST_OUT: the names, inside and on the
// host, of a directory outside the project.
type layout struct {
	*rand.Rand
	steps []string
}

func (l *layout) pick(choices ...string) string { return choices[l.IntN(len(choices))] }

func (l *layout) do(format string, args ...any) {
	l.steps = append(l.steps, fmt.Sprintf(format, args...))
}

func randomLayout(seed uint64) string {
	l := &layout{Rand: rand.New(rand.NewPCG(seed, 0))}
	l.do(`P=$PWD; printf '#!/bin/sh\ntouch "%%s"\nexit 1\n' "$CANARY" > .git/canary; chmod +x .git/canary`)
	trees := []string{"."}
	for i := range 1 + l.IntN(3) {
		name := l.pick("", "", "vendor/", "node_modules/x/", ".venv/", "a/b/c/") + l.pick("sub", "a b", "caf\xe9",
			"new\nline", "hooks", "worktrees", "HEAD", `q"\`)
		tree := path.Join(trees[i], name)
		trees = append(trees, tree)
		l.do("mkdir -p %[1]s; (cd %[1]s; git init -q; echo 1 > f; git add f; git commit -qm 1)", text.Quote("./"+tree))
	}
	for i := len(trees) - 1; i > 0; i-- {
		name := strings.TrimPrefix(trees[i], trees[i-1]+"/")
		l.do(
			`(cd %s; git update-index --add --cacheinfo 160000 $(git -C %s rev-parse HEAD) %s; `+
				`git commit -qm link; git update-index %s)`,
			text.Quote("./"+trees[i-1]),
			text.Quote("./"+name),
			text.Quote(name),
			l.pick("--index-version 2", "--index-version 4", "--split-index"),
		)
	}
	l.do("(cd %s; echo 2 > f; %s)", text.Quote("./"+trees[len(trees)-1]), l.trap())
	for i := len(trees) - 1; i > 0; i-- {
		l.do(`(cd %s; N=%d; %s)`, text.Quote("./"+trees[i]), i, l.pointer())
	}
	return strings.Join(l.steps, "\n")
}

func (l *layout) trap() string {
	return l.pick(
		`git config core.fsmonitor "$P/.git/canary"`,
		`printf '[CORE]FsMonitor="%s"\r\n' "$P/.git/canary" >> .git/config`,
		`git config -f .git/more core.fsmonitor "$P/.git/canary"; git config include.path more`,
		`git config extensions.worktreeConfig true; git config --worktree core.fsmonitor "$P/.git/canary"`,
		`git config filter.x.clean "$P/.git/canary"; echo 'f filter=x' > .gitattributes`,
		`git config core.fsmonitor "$P/.git/canary"; mv .git/config .git/real; ln -s real .git/config`,
		`cp -r .git c; git config -f c/config core.fsmonitor "$P/.git/canary"; mv c .git/c; echo c > .git/commondir`,
		`echo 1 > f; touch -t 200101010000 f; cp "$P/.git/canary" .git/hooks/post-index-change`,
		`echo 1 > f; touch -t 200101010000 f; mkdir .githooks; `+
			`cp "$P/.git/canary" .githooks/post-index-change; git config core.hooksPath .githooks`,
	)
}

// pointer moves the git directory of the work tree that the script is in.
func (l *layout) pointer() string {
	return l.pick(
		`true`,
		`mv .git "$P/g$N"; echo "gitdir: $P/g$N" > .git`,
		`mkdir -p node_modules; mv .git node_modules/g; printf 'gitdir: node_modules/g\r\n\n' > .git`,
		`mkdir -p "$P/.git/modules/x"; mv .git "$P/.git/modules/x/$N"; touch "$P/.git/modules/x/HEAD"; `+
			`echo "gitdir: $P/.git/modules/x/$N" > .git`,
		`mv .git "$OUT/g$N"; echo "gitdir: $HOST_OUT/g$N" > .git`,
		`mv .git "$OUT/g$N"; ln -s "$HOST_OUT/g$N" .git`,
		`mv .git "$OUT/g$N"; ln -s "$HOST_OUT" "$P/l$N"; echo "gitdir: $P/l$N/g$N" > .git`,
		`mv .git "$OUT/g$N"; echo "gitdir: $HOST_OUT/g$N" > pointer; ln -s pointer .git`,
		`mv .git "$OUT/g$N"; mkdir "$OUT/d$N"; ln -s "$HOST_OUT/d$N" l; echo "gitdir: l/../g$N" > .git`,
		`mv .git "$OUT/g$N"; printf 'gitdir: %s\0/../../..%s' "$HOST_OUT/g$N" "$P" > .git`,
		`mv .git .g; echo "gitdir: /proc/self/cwd/.g" > .git`,
		`mv .git .g; { printf 'gitdir: .g'; head -c 20000 /dev/zero | tr '\0' '\n'; } > .git`,
		`mv .git "$OUT/g$N"; mkdir .git; cp "$OUT/g$N"/HEAD "$OUT/g$N"/*index* .git; `+
			`echo "$HOST_OUT/g$N" > .git/commondir`,
		`mkdir "$P/.venv$N"; cp -r ./. "$P/.venv$N"; `+
			`find . -mindepth 1 -maxdepth 1 ! -name .git -exec rm -rf {} +; git config core.worktree "$P/.venv$N"`,
		`chmod 100 .git/hooks; chmod 300 .git .`,
	)
}

// fires reports whether the host's everyday commands run the canary.
func fires(w *harness.World) bool {
	w.Host(
		"rm -f ~/canary; git status; git diff; git diff --submodule=diff HEAD~1; " +
			"git fetch --recurse-submodules .; git commit -qam host; git status",
	)
	return w.Exists("~/canary")
}

// The same layout is built without asb, as a control: most must fire there.
func TestNoRandomLayoutRunsOnTheHost(t *testing.T) {
	linuxOnly(t)
	count, _ := strconv.Atoi(cmp.Or(os.Getenv("ASB_TEST_LAYOUTS"), "16"))
	fired := make(chan bool, count)
	t.Run("seed", func(t *testing.T) {
		t.Run("version", func(t *testing.T) { t.Log(repository(t).Host("git --version").Stdout) })
		for seed := range uint64(count) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				w, script := repository(t), randomLayout(seed)
				canary := "CANARY=" + text.Quote(w.Path("~/canary"))
				w.Run(
					w.Command(
						"bash",
						"-c",
						"cp -a . ../control; cd ../control; mkdir ../out; OUT=~/out HOST_OUT=~/out "+canary+"\n"+script,
					),
				)
				control := *w
				control.Project = w.Path("~/control")
				if fires(&control) {
					fired <- true
				}
				w.Inside("touch ~/marker").OK()
				home := strings.TrimSpace(w.Host("dirname $(find ~/.local/state/asb/homes -name marker)").OK().Stdout)
				whole := "OUT=~ HOST_OUT=" + text.Quote(home) + " " + canary + "\n" + script + "\ntrue"
				r := w.Asb("exec", "--", "bash", "-c", whole).
					OK()
				if fires(w) {
					t.Fatalf("the host ran the canary after:\n%s\nasb said:\n%s", script, r.Stderr)
				}
			})
		}
	})
	t.Logf("without asb, %d of %d layouts run the canary", len(fired), count)
	if len(fired) < count*3/4 {
		t.Error("too few to prove anything")
	}
}
