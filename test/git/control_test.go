package git

import (
	"runtime"
	"strings"
	"testing"

	"asb/test/harness"
)

// hinted returns the command that a hint offers, from its first words on.
func hinted(t *testing.T, stderr, start string) string {
	t.Helper()
	_, rest, ok := strings.Cut(stderr, ": "+start)
	if !ok {
		t.Fatalf("no hint with %q in:\n%s", start, stderr)
	}
	return start + rest[:strings.IndexAny(rest, ";\n")]
}

func TestWhatGitRunsIsReadOnly(t *testing.T) {
	w := repository(t)
	for _, name := range []string{
		".husky/_/pre-commit", "scripts/push", ".git/fsmon", "my tools/clean", "tools/lint", "conv.py", "plain",
	} {
		w.Write(name, "#!/bin/sh\n")
	}
	w.Write("shared.gitconfig", "")
	w.Host(`set -e; git config core.hooksPath .husky/_; git config include.path ../shared.gitconfig
		ln -s ../../scripts/push .git/hooks/pre-push
		git config core.fsmonitor .git/fsmon; git config --global filter.x.clean '"$HOME"/project/my\ tools/clean %f'
		git config hook.lint.command 'cat | ./tools/lint'; git config diff.x.textconv 'python3 conv.py'`).
		OK()
	w.Inside("chmod 1777 . && touch .git/ok .husky/ok scripts/ok tools/ok && echo >> plain").OK()
	w.Inside(`for try in 'echo >> scripts/push' 'echo >> shared.gitconfig' 'echo >> .git/fsmon' 'echo >> my*/clean' \
		'echo >> tools/lint' 'echo >> conv.py' 'mv .husky h' 'mv .husky/_ .husky/h' 'mv .git g' 'mv scripts s' \
		'mv .git/hooks .git/h' 'rm .git/config'; do sh -c "$try" 2>/dev/null && echo "$try"; done; true`).
		OK().Prints("")
}

func TestControlFilesThatAppearAreMovedOut(t *testing.T) {
	const evil = `[core]\nfsmonitor = "touch ~/ran"\n`
	for name, c := range map[string]struct{ before, script, path string }{
		"commondir": {
			"", `cp -rL .git e && printf '` + evil + `' >> e/config && echo ../e > .git/commondir`, ".git/commondir",
		},
		"worktree config": {
			"git config extensions.worktreeConfig true", `printf '` + evil + `' > .git/config.worktree`,
			".git/config.worktree",
		},
		"new program": {
			"git config core.fsmonitor tools/watch", "mkdir tools && echo 'touch ~/ran' > tools/watch", "tools/watch",
		},
		"optional program": {"git config core.fsmonitor ':(optional)./watch'", "echo 'touch ~/ran' > watch", "watch"},
		"unread index":     {"", "printf 'DIRC%040d' 9 > .git/index", ".git/index"},
		"stray pointer":    {"", "mkdir sub && echo 'gitdir: /tmp/x' > sub/.git", "sub/.git"},
		"new hooksPath": {
			"git config core.hooksPath .husky/_", "mkdir -p .husky/_ && echo x > .husky/_/pre-commit", ".husky/_",
		},
		"optional hooksPath": {
			"git config core.hooksPath ':(optional)hk'", "mkdir hk && echo x > hk/pre-commit", "hk/pre-commit",
		},
		"optional hooksPath, to a git that knows no such thing": {
			"git config core.hooksPath ':(optional)hk'", "mkdir ':(optional)hk' && cd :* && echo x > pre-commit",
			":(optional)hk/pre-commit",
		},
		"linked hooksPath": {"git config core.hooksPath .husky/_", "mkdir -p h/_ && ln -s h .husky", ".husky"},
		"submodule's hook": {
			"", "git init -q --bare .git/modules/a/b && echo x > .git/modules/a/b/hooks/post-checkout",
			".git/modules/a/b/hooks/post-checkout",
		},
		"nested hook": {"git init -q sub", "echo x > sub/.git/hooks/pre-commit", "sub/.git/hooks/pre-commit"},
		"alternates":  {"", "echo ~/other/.git/objects > .git/objects/info/alternates", ".git/objects/info/alternates"},
		"alternates of alternates": {
			"", "mkdir -p o/info && echo ~/other > o/info/alternates && echo $PWD/o > .git/objects/info/alternates",
			"o/info/alternates",
		},
		"linked objects": {
			"git init -q sub", "rm -r sub/.git/objects && ln -s /tmp sub/.git/objects", "sub/.git/objects",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Host(c.before).OK()
			w.Inside(c.script).OK().Has(c.path, "it is moved to", "asb accept")
			w.Host("git status").OK()
			if w.Exists(c.path) || w.Exists("~/ran") {
				t.Fatalf("%s is still there, or git ran it", c.path)
			}
			w.Asb("accept", "--yes").OK().Has(c.path, "can run a program")
			if !w.Exists(c.path) {
				t.Fatalf("%s was not restored", c.path)
			}
		})
	}
}

func TestNewRepositoryLosesOnlyWhatRuns(t *testing.T) {
	w := repository(t)
	w.Inside("git clone -q . plain").OK().Silent()
	// The search skips node_modules, but git status follows the index there.
	w.Inside(`git clone -q . node_modules/x && git -c advice.addEmbeddedRepo=false add node_modules/x 2>/dev/null &&
		git -C node_modules/x config core.fsmonitor 'touch ~/ran'`).OK().Has("core.fsmonitor", "it is moved to")
	w.Host("git status >/dev/null; git -C node_modules/x rev-parse --abbrev-ref @{u}; test ! -e ~/ran").
		OK().
		Prints("origin/main")
}

func TestDetectionDuringTheRun(t *testing.T) {
	w := repository(t)
	w.Inside("echo ../e > .git/commondir; " + until("[ ! -e .git/commondir ]")).OK().Has("it is moved to")
}

func TestDetectionAfterACrash(t *testing.T) {
	w := repository(t)
	w.Host("git remote add origin ../origin && git update-ref refs/remotes/origin/main HEAD").OK()
	// Only the last look finds a new repository.
	p := w.Start(w.Command(
		harness.Binary(),
		"exec",
		"--",
		"sh",
		"-c",
		`git branch -qu origin/main && git init -q new && echo x > new/.git/hooks/pre-commit &&
			touch ready && sleep 600`,
	))
	w.Await("ready")
	harness.Must(t, p.Process.Kill())
	p.Wait()
	var notices string
	harness.Eventually(t, "the next run to tidy up", func() bool {
		notices += w.Inside("true").OK().Stderr
		return !w.Exists("new/.git/hooks/pre-commit")
	})
	if !strings.Contains(notices, "new/.git/hooks/pre-commit") {
		t.Fatalf("no notice in %q", notices)
	}
	w.Host("git rev-parse --abbrev-ref @{u}").Prints("origin/main")
}

func TestHooksUnderANameThatIsNotUTF8(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("APFS refuses such names")
	}
	w := repository(t)
	const hooks = "caf\xe9/.git/hooks/"
	w.Host("git init -q caf\xe9").OK()
	w.Write(hooks+"pre-push", "mine")
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c",
		"git init -q new && echo x > new/.git/hooks/pre-commit && touch ready && sleep 600"))
	w.Await("ready")
	harness.Must(t, p.Process.Kill())
	p.Wait()
	harness.Eventually(t, "the next run to tidy up", func() bool {
		w.Inside("true").OK().Lacks("pre-push")
		return !w.Exists("new/.git/hooks/pre-commit")
	})
	w.Host("cat " + hooks + "pre-push").Prints("mine")

	w.Inside("echo planted >" + hooks + "pre-commit").OK()
	w.Host("cat " + hooks + "pre-commit").Fails()
	w.Asb("accept", "--yes", hooks+"pre-commit").OK()
	w.Host("cat " + hooks + "pre-commit").Prints("planted")
}

func TestFilesThatTheHostRunsAreNamed(t *testing.T) {
	w := repository(t)
	w.Write(".mcp.json", "{}")
	w.Inside("echo x > README; cat .mcp.json").OK().Silent()
	w.Inside("echo x > .envrc; mkdir .vscode; echo x > .vscode/tasks.json").
		OK().
		Has(".envrc", ".vscode/tasks.json").
		Lacks(".mcp.json")
}

func TestPointerThatDoesNotPointBack(t *testing.T) {
	w := repository(t)
	w.Host("git worktree add -q ../linked").OK()
	victim := w.Project
	for _, gitDir := range []string{"/.git", "/.git/worktrees/linked"} {
		w.Project = w.Path("~/plain")
		w.Write(".git", "gitdir: "+victim+gitDir+"\n")
		w.Inside("ls " + victim + "/.git/objects").Fails().Has("does not point back")
	}
}

func TestRepositoryMadeInsideKeepsWhatWasHidden(t *testing.T) {
	w := repository(t)
	w.Write("planted/.env", "KEY=planted")
	w.Inside("git init -q planted").OK()
	w.Host("git init -q mine").OK()
	w.Host("cd mine && asb exec -- cat ../file").Fails()
	w.Host("cd planted && asb exec -- cat .env ../file").Fails().Lacks("KEY=planted")
}

func TestANewRepositoryKeepsTheHooksOfTheUsersTemplate(t *testing.T) {
	w := repository(t)
	w.Write("~/template/hooks/pre-commit", "#!/bin/sh\necho mine\n")
	w.Host("git config --global init.templateDir ~/template").OK()
	w.Inside("git init -q honest").OK().Lacks("it is moved to")
	w.Host("cmp honest/.git/hooks/pre-commit ~/template/hooks/pre-commit").OK()
	w.Inside("git init -q edited && echo planted >> edited/.git/hooks/pre-commit").OK().
		Has("edited/.git/hooks/pre-commit", "it is moved to")
}
