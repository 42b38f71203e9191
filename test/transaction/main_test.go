// Package transaction_test tests that an install changes what installs are for, and nothing else.
package transaction_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// stub is an npm whose install runs its last argument as a script.
const stub = "#!/bin/sh\nfor script; do :; done\nexec sh -ec \"$script\"\n"

type world struct {
	*harness.World
	prefix []string // what starts asb
	copies bool     // an install gets a copy, and no layer
}

// repo returns a project in which what script makes is committed, unless git ignores it.
func repo(t *testing.T, script string) world {
	t.Helper()
	t.Parallel()
	harness.Need(t, "git")
	w := world{World: harness.New(t)}
	w.Write("~/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	w.Write("~/stubs/bin/npm", stub)
	w.addToPath(w.Path("~/stubs/bin"))
	w.Write("package.json", `{"name": "app", "scripts": {"test": "true"}}`)
	w.sh("printf 'node_modules\\ndist\\n*.local\\n' > .gitignore; echo source > index.js\n" + script +
		"\ngit init -q; git add -A; git commit -qm first")
	return w
}

func (w world) addToPath(dir string) {
	for i, pair := range w.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			w.Env[i] = "PATH=" + dir + ":" + path
		}
	}
}

// sh runs a script on the host, which must succeed.
func (w world) sh(script string) harness.Result {
	w.T.Helper()
	return w.Host("set -e\n" + script).OK()
}

func (w world) argv(script string, flags ...string) []string {
	return slices.Concat(w.prefix, []string{harness.Binary(), "exec"}, flags, []string{"--", "npm", "install", script})
}

func (w world) start(script string, flags ...string) *harness.Process {
	argv := w.argv(script, flags...)
	return w.Start(w.Command(argv[0], argv[1:]...))
}

func (w world) install(script string, flags ...string) harness.Result {
	w.T.Helper()
	return w.start(script, flags...).Wait()
}

// pause starts an install that runs a script, and ends when resume is called.
func (w world) pause(script string, flags ...string) (p *harness.Process, resume func()) {
	w.T.Helper()
	gate := w.Path("~/gate")
	w.sh("rm -rf ~/gate; mkdir ~/gate")
	wait := "; touch " + gate + "/at; until [ -e " + gate + "/open ]; do sleep 0.02; done"
	p = w.start(script+wait, append(flags, "--rw", gate)...)
	w.Await("~/gate/at")
	return p, func() { w.Write("~/gate/open", "") }
}

// treeAt describes the work tree at a path: the kind and mode of everything in it, and the content.
func (w world) treeAt(top string) string {
	var all strings.Builder
	harness.Must(w.T, filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			content = w.Read(path)
		}
		fmt.Fprintf(&all, "%s .%s %q\n", info.Mode(), strings.TrimPrefix(path, top), content)
		return nil
	}))
	return all.String()
}

func (w world) tree() string { return w.treeAt(w.Project) }

func (w world) sameTree(want string) {
	w.T.Helper()
	if got := w.tree(); got != want {
		w.T.Fatalf("the project has\n%s\nwant\n%s", got, want)
	}
}

// outside returns the tree that a script leaves in a copy of the project, with no asb.
func (w world) outside(script string) string {
	w.T.Helper()
	w.sh("chmod -R u+w ~/twin 2>/dev/null || true; rm -rf ~/twin; cp -pR . ~/twin; cd ~/twin\n" + script)
	return w.treeAt(w.Path("~/twin"))
}

// everyWay runs a test on each way of keeping an install's writes apart.
func everyWay(t *testing.T, setup string, test func(world)) {
	t.Parallel()
	for name, arrange := range ways() {
		t.Run(name, func(t *testing.T) {
			w := repo(t, setup)
			arrange(&w)
			test(w)
		})
	}
}
