package git

import (
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

// started gives the project a long-lived sandbox.
func started(w *harness.World) {
	w.Asb("start").OK()
	w.T.Cleanup(func() { w.Asb("stop") })
}

func idle(w *harness.World) bool {
	marks, _ := filepath.Glob(w.Path("~/.local/state/asb/sandboxes/*/idle"))
	return len(marks) > 0
}

func TestWhatChangesWhileTheSandboxIsIdleIsTheUsers(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Host("git init -q svc").OK()
	started(w)
	w.Asb("sh", "true").OK()
	harness.Eventually(t, "the sandbox to be idle", func() bool { return idle(w) })
	w.Host(install("svc/.git/hooks/pre-commit", "mine")).OK()
	w.Host("git init -q new && git -C new config core.pager mine && git remote add up ../up").
		OK()
	w.Asb("sh", "git", "remote").OK().Prints("up")

	// A process that outlives its session is still the sandbox's.
	plant := strings.ReplaceAll(install("svc/.git/hooks/pre-push", "planted"), `\`, `\\`)
	later := "until [ -e go ]; do sleep 0.02; done; " + plant + "; touch done"
	w.Asb("sh", "sh", "-c", `(setsid sh -c "`+later+`" >/dev/null 2>&1 </dev/null &); sleep 0.1`).
		OK()
	w.Write("go", "")
	w.Await("done")
	harness.Eventually(t, "the sandbox to be idle", func() bool { return idle(w) })
	w.Asb("stop").OK().Has("pre-push")
	w.Host("ls svc/.git/hooks | grep -v sample; git -C new config core.pager").Prints("pre-commit\nmine")
}

func TestRemoteThatTheHostAddsShowsInside(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Host("git remote add old ../old").OK()
	during(w, "git remote add up ../up && git remote remove old",
		until(`[ -L .git/config ] && [ "$(git remote)" = up ]`)+"git config x.y z").OK().
		Has("x.y").
		Lacks("remote.")
}

func TestWorktreeThatTheHostAddsSurvivesPruning(t *testing.T) {
	w := repository(t)
	started(w)
	w.Host("set -e; for dir in ../near ../../far ../gone; do git worktree add -q $dir; done; rm -r ../gone").
		OK()
	w.Asb("sh", "git", "worktree", "prune").OK()
	w.Asb("stop").OK()
	w.Host("ls .git/worktrees; git worktree remove ../near && git worktree remove ../../far").OK().Prints("far\nnear")
	during(w, "git worktree add -q ../../late", until("[ -e .git/worktrees/late/locked ]")+"git worktree prune").OK()
	w.Host("git worktree remove ../../late").OK()
}

func TestKeysThatRunNothingStay(t *testing.T) {
	w := repository(t)
	w.Host("echo two > file && git commit -qam two && git config uploadpack.allowFilter true").OK()
	w.Inside(`git clone -q --filter=blob:none "file://$PWD" dep && cd dep &&
		git config push.default current && git config user.signingKey ABC`).
		OK().
		Lacks("moved")
	w.Host("cd dep && git show HEAD~1:file && git config push.default && git config user.signingKey").
		OK().
		Prints("one\ncurrent\nABC")
	w.Inside(`git -C dep config -- 'remote.--upload-pack=x.promisor' true`).OK().Has("it is moved to")
}

func TestTrackingWaitsForTheConfigsLock(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Host("git branch topic && touch .git/config.lock").OK()
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c", "git branch -qu main topic && touch done"))
	w.Await("done")
	w.Host("sleep 0.3; rm .git/config.lock").OK()
	p.Wait().OK().Silent()
	w.Host("git config branch.topic.merge").Prints("refs/heads/main")
}

func TestWhatHidesAnEditIsNamed(t *testing.T) {
	w := repository(t)
	w.Host("touch a b && git add . && git commit -qm two && git update-index --assume-unchanged b").OK()
	w.Inside("echo two > file && git commit -qam three").OK().Silent()
	w.Inside("git update-index --skip-worktree file && git update-index --assume-unchanged a").
		OK().
		Has("hides the edit: a, file")
	w.Inside("echo x > b").OK().Has("hides the edit: b")
	w.Inside("echo new >> .git/info/exclude").OK().Has(".git/info/exclude")
	w.Inside("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor/x").
		OK().
		Has("submodule", "vendor/x")
	w.Inside("git status").OK().Silent()
}

func TestIdentityUnderEveryKindOfIncludeIf(t *testing.T) {
	w := repository(t)
	config := w.Read("~/.gitconfig")
	for name, condition := range map[string]string{
		"dir": "gitdir:~/project/client/", "case": "gitdir/i:SHOUT/", "branch": "onbranch:release/",
		"remote": "hasconfig:remote.*.url:https://work.test/**", "far": "gitdir:~/far/",
	} {
		config += "[includeIf \"" + condition + "\"]\npath = id-" + name + "\n"
		w.Write("~/id-"+name, "[user]\nemail = "+name+"@example.com\n[http]\nextraHeader = planted\n")
	}
	w.Write("~/.gitconfig", config)
	w.Write("~/id-own", "[user]\nemail = own@example.com\n")
	w.Host("git config includeIf.onbranch:own.path ~/id-own").OK()
	const script = `set -e; who() { git -C $1 config user.email; }; who .
		for d in client/a shout/b c; do git init -q $d; done; git -C c remote add origin https://work.test/x/y
		who client/a; who shout/b; who c
		git switch -qc release/1; who .; git switch -qc own; who .; git switch -q main
		git branch -qD release/1 own; rm -rf client shout c`
	want := strings.ReplaceAll("ada@\ndir@\ncase@\nremote@\nbranch@\nown@", "@", "@example.com")
	w.Host(script).OK().Prints(want)
	w.Inside(script).OK().Prints(want)
	w.Inside("cat ~/.gitconfig ~/.config/git/*").OK().Lacks("planted", "far")
}

func TestCloneWithAlternatesGetsAHint(t *testing.T) {
	w := repository(t)
	w.Host("git clone -q --shared . ../borrower").OK()
	w.Project = w.Path("~/borrower")
	r := w.Inside("git log").Fails().Has("borrows")
	w.Host(hinted(t, r.Stderr, "asb grant --save --ro ")).OK()
	w.Inside("git log --format=%s").OK().Prints("one").Silent()
}

func TestMaintenanceEndsBeforeTheCommand(t *testing.T) {
	w := repository(t)
	w.Host("git repack -q && " + commit + " && git repack -q").OK()
	w.Host("git config gc.autoPackLimit 1 && git config maintenance.strategy gc").
		OK()
	w.Inside(commit).OK()
	w.Host("find .git -name '*.lock' -o -name gc.pid; ls .git/objects/pack/*.pack | wc -l").Prints("1")
}
