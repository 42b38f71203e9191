//go:build managers

package git

import (
	"testing"

	"asb/test/harness"
)

// The real hook managers, which `make test-git` installs.
func TestHookManagers(t *testing.T) {
	const pc = "repos: [{repo: local, hooks: [{id: x, name: x, entry: touch hook-ran, language: system, " +
		"always_run: true, pass_filenames: false}]}]"
	for name, c := range map[string]struct{ file, content, install string }{
		"husky": {".husky/pre-commit", "touch hook-ran\n", "husky"},
		"lefthook": {
			"lefthook.yml", "pre-commit:\n  commands:\n    x:\n      run: touch hook-ran\n", "lefthook install",
		},
		"pre-commit": {".pre-commit-config.yaml", pc, "pre-commit install"},
	} {
		const change = "rm -f hook-ran; echo x >> file; git commit -qam x && test -e hook-ran"
		project := func(t *testing.T) *harness.World {
			w := repository(t)
			w.Write(c.file, c.content)
			w.Host("git add . && git commit -qm hooks").OK()
			return w
		}
		t.Run(name+"/inside first", func(t *testing.T) {
			w := project(t)
			w.Inside(c.install + " && " + change).OK().Has("asb accept")
			w.Inside(change).OK().Lacks("asb accept")
			w.Host(change).Fails()
			w.Asb("accept", "--yes").OK()
			w.Host(change).OK()
		})
		t.Run(name+"/outside first", func(t *testing.T) {
			w := project(t)
			w.Host(c.install).OK()
			w.Inside(c.install + " && " + change).OK().Lacks("asb accept")
			w.Host(change + " && git worktree add -q ../linked").OK()
			w.Project = w.Path("~/linked")
			w.Inside(c.install + " && " + change).OK()
			w.Inside(change).OK()
		})
		t.Run(name+"/run and start", func(t *testing.T) {
			w := project(t)
			w.Asb("run", "--", "sh", "-c", c.install+" && "+change).OK()
			w.Inside(change).Fails()
			started(w)
			w.Asb("sh", "sh", "-c", c.install).OK()
			w.Asb("sh", "sh", "-c", change).OK()
			w.Asb("stop").OK()
			w.Inside(change).OK()
		})
	}
}

func TestJujutsuHasAnIdentity(t *testing.T) {
	const author = "jj new && jj log --no-graph -r @ -T 'author.email()'"
	w := repository(t)
	w.Host("jj git init --colocate").OK()
	w.Inside(author).OK().Prints("ada@example.com")
	w.Write(
		"~/.config/jj/config.toml",
		"[user]\nname = 'J'\nemail = 'jj@example.com'\n"+
			"[[--scope]]\n--when.repositories = ['~/project']\nuser.email = 'work@example.com'\n",
	)
	w.Host(author).OK().Prints("work@example.com")
	w.Inside(author).OK().Prints("work@example.com")
}
