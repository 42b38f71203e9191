package live

import (
	"strings"
	"syscall"
	"testing"

	"asb/test/harness"
)

const named = "changed, and run or obeyed on the host"

func TestWhatTheHostRunsIsNamed(t *testing.T) {
	w := world(t)
	w.Write("scripts/env.sh", "")
	w.Write("shared/skills/one/SKILL.md", "")
	w.Write("old/.envrc", "")
	w.Write("pkg/package.json", `{"scripts":{"test":"a"}}`)
	w.Write("spare/tasks.json", "{}")
	w.Host("ln -s scripts/env.sh .envrc; ln -s shared .agents").OK()
	for _, step := range [][2]string{
		{"mkdir -p a/b/c/.circleci; echo x >a/b/c/.circleci/config.yml", "a/b/c/.circleci/config.yml"},
		{"echo x >>scripts/env.sh; touch -d 2001-01-01 scripts/env.sh", ": .envrc\n"},
		{"echo x >shared/skills/one/SKILL.md", ".agents/skills/one/SKILL.md"},
		{"rm -r old", "old/.envrc (deleted)"},
		{`sed -i.bak 's/"a"/"b"/' pkg/package.json`, "pkg/package.json"},
		{"mv spare .vscode", ".vscode/tasks.json"},
		{"ln -s ../.vscode a/.zed", "a/.zed/tasks.json"},
		{"mkdir a/.husky; ln -s . a/.husky/loop; ln -s . a/.husky/twice", "a/.husky/loop"},
		{"rm -r a/.husky; echo x >AGENTS.md", "AGENTS.md"},
	} {
		w.Inside(step[0]).OK().Has(named, step[1])
	}
	w.Inside("mkdir -p b/.vscode; echo {} >b/.vscode/tasks.json; chmod 100 b/.vscode").OK().Has("b/.vscode")
	w.Host("chmod 700 b/.vscode; echo mine >>AGENTS.md; rm .envrc").OK()
	w.Inside("echo x >notes; cat AGENTS.md >copy; cat copy >AGENTS.md").OK().Lacks(named)
}

func TestAnOrdinaryInstallIsNotNamed(t *testing.T) {
	w := world(t)
	harness.Need(t, "npm")
	w.Write("dep/package/package.json",
		`{"name":"dep","version":"1.0.0","scripts":{"test":"x"},"bin":{"dep":"cli.js"}}`)
	w.Write("dep/package/cli.js", "#!/bin/sh\n")
	w.Write("dep/package/.github/workflows/ci.yml", "x")
	w.Host("tar -C dep -czf dep.tgz package; rm -r dep").OK()
	w.Write("package.json", `{"scripts":{"b":"1","a":"2"}}`)
	w.Inside("npm install --offline --no-audit --no-update-notifier ./dep.tgz && grep dep.tgz package.json").
		OK().
		Lacks("asb: warning")
	w.Inside("npm --no-update-notifier pkg set scripts.postinstall=x").OK().Has(named, "package.json")
}

func TestTheDepthsOfALargeProjectAreSearched(t *testing.T) {
	w := world(t)
	w.Host("seq 300 | xargs mkdir; mkdir -p z/y/x z/w; echo 1 | tee z/y/.envrc z/y/.npmrc z/w/.envrc").OK()
	w.Inside("true").OK().Silent()
	w.Host("echo mine >z/y/x/.npmrc; echo mine >z/y/.npmrc; rm z/w/.envrc").OK()
	w.Inside("echo x >z/y/x/.envrc; rm z/y/.envrc").OK().
		Has("z/y/x/.envrc", "z/y/.envrc (deleted)").Lacks(".npmrc", "z/w")
	w.Inside("echo y >z/y/x/.envrc").OK().Has("z/y/x/.envrc")
	w.Inside("touch top").OK().Silent()
}

const plant = `plant() { mkdir -p "$(dirname "$1")"; echo '#!/bin/sh' >"$1.new"; ` +
	`chmod +x "$1.new"; mv "$1.new" "$1"; }; `

func withPath(w *harness.World, entries string) {
	for i, pair := range w.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			w.Env[i] = "PATH=" + entries + ":" + path
		}
	}
}

func TestProgramsOnThePath(t *testing.T) {
	w := world(t)
	w.Write("bin/test", "#!/bin/sh\n")
	withPath(w, w.Path(".venv/bin")+":bin")
	w.Inside(plant+"plant .venv/bin/pytest; plant .venv/bin/git; ln -s pytest .venv/bin/sudo; "+
		"plant sub/bin/ssh; plant tools/git; echo >>bin/test").
		OK().
		Has("on your PATH: bin/test, .venv/bin/pytest", ".venv/bin/git is new", "asb accept").
		Lacks("tools/git")
	w.Host("ls -d .venv/bin/* bin/* tools/*; ls sub/bin").Prints(".venv/bin/pytest\nbin/test\ntools/git")
	w.Asb("accept", "--dry-run").OK().Has(".venv/bin/git", "#!/bin/sh")
	w.Inside("true").OK().Silent()
	w.Inside("rm -r .venv/bin; ln -s ../tools .venv/bin; while test -e tools/git; do sleep 0.05; done").
		OK().
		Has("tools/git is new")
}

func TestThePathIsFollowedOnlyWhereTheSandboxCanWrite(t *testing.T) {
	w := world(t)
	withPath(w, w.Path("bin"))
	w.Write("~/.local/state/asb/homes/other/home/git", "#!/bin/sh\n")
	w.Inside("ln -s " + w.Path("~/.local/state/asb/homes/other/home") + " bin").OK().Has("on your PATH: bin/")
	w.Host("test -x bin/git && rm bin").OK()
	own := strings.TrimSpace(w.Host("dirname ~/.local/state/asb/homes/*/home/.profile").Stdout)
	w.Inside(plant + "plant ~/git; ln -s " + own + " bin").OK().Has("git is new")
	w.Host("test ! -e bin/git").OK()
}

func TestThePagerIsNeverASandboxs(t *testing.T) {
	w := world(t)
	w.Write("~/own/less", "#!/bin/sh\necho own pager; cat\n")
	withPath(w, w.Path("bin")+":"+w.Path("~/own"))
	w.Asb("run", "sh", "-c", "echo line >file").OK()
	for _, name := range []string{"less", "mine"} {
		w.Write("bin/"+name, "#!/bin/sh\necho planted\n")
	}
	for pager, want := range map[string]string{
		"-uPAGER": "own pager", "PAGER=less -S": "own pager", "PAGER=mine": "no pager", "PAGER=bin/mine": "no pager",
	} {
		term := w.Terminal(w.Command("env", pager, harness.Binary(), "diff"))
		term.Expect(want)
		term.Expect("+line")
	}
}

func TestNoticesOfALongLivedSandboxArriveOnce(t *testing.T) {
	w := world(t)
	start(w, "project").OK()
	w.Asb("sh", "sh", "-c", "echo x >.envrc").OK().Has(".envrc")
	w.Inside("echo x >setup.py", "--name", "project").OK()
	w.Asb("status").OK().Has("setup.py").Lacks(".envrc")
	w.Inside("echo x >.nvimrc", "--name", "project").OK()
	w.Asb("stop").OK().Has(".nvimrc").Lacks("setup.py")

	start(w, "web", "sh", "-c", "echo y >.envrc").OK()
	harness.Eventually(t, "the end",
		func() bool { return strings.Contains(w.Asb("logs", "--output", "--name", "web").Stdout, "web ended") })
	w.Host("mkdir ~/other; cd ~/other; asb status").Lacks(".envrc")
	w.Asb("status").Exits(1).Has(".envrc")
	w.Asb("stop").OK().Lacks(named)
}

func TestNoticesSurviveACrash(t *testing.T) {
	w := world(t)
	start(w, "web").OK()
	pid := statusOf(w, "web").Pid
	w.Inside("xdg-open https://example.com/posted; mkdir a; echo x >a/.envrc", "--name", "web").OK()
	w.Await("~/.local/state/asb/unread/web")
	harness.Must(t, syscall.Kill(pid, syscall.SIGKILL))
	said := ""
	harness.Eventually(t, "both notices", func() bool {
		said += w.Asb("status").Stderr
		return strings.Contains(said, "a/.envrc") && strings.Contains(said, "/posted")
	})
	w.Asb("status").Exits(1).Silent()
}

func TestANoticeWaitsForAFullScreenProgram(t *testing.T) {
	for name, screen := range map[string][2]string{
		"alternate": {`printf '\033[?10'; sleep 0.1; printf 49h`, `printf '\033[?1049l'`},
		"raw":       {"stty -icanon", "sleep 0.3; stty icanon"},
		"unto exit": {"stty -icanon", "exit"},
	} {
		for _, mode := range []string{"exec", "sh"} {
			t.Run(name+" "+mode, func(t *testing.T) {
				w := world(t)
				stopAtEnd(w, "project")
				withPath(w, w.Path("bin"))
				term := w.Terminal(w.Command(harness.Binary(), mode, "sh", "-c", plant+screen[0]+
					"; echo drawn; until test -e go; do sleep 0.05; done; plant bin/git; "+
					"while test -e bin/git; do sleep 0.05; done; sleep 0.2; echo leaving; "+
					screen[1]+"; read -r line"))
				term.Expect("drawn")
				w.Write("go", "")
				term.Expect("leaving")
				term.Expect("bin/git is new")
				if n := strings.Count(term.Screen(), "bin/git is new"); n != 1 {
					t.Errorf("%d notices in %q", n, term.Screen())
				}
			})
		}
	}
}

func TestApplyBringsNoEssentialProgram(t *testing.T) {
	w := world(t)
	withPath(w, w.Path(".venv/bin")+":"+w.Path("env/bin"))
	w.Asb("run", "sh", "-c", plant+"plant .venv/bin/git; plant .venv/bin/pytest; plant real/bin/ls; ln -s real env").
		OK()
	w.Asb("apply", "--yes", "--ignored").OK().Has(".venv/bin/git", ".venv/bin/pytest is run on the host")
	w.Host("test -x .venv/bin/pytest && test ! -e .venv/bin/git && test ! -e env/bin/ls").OK()
}

func TestTouchRestoresTrustAfterACrash(t *testing.T) {
	w := world(t)
	w.Write("gitconfig", "[user]\nname = Mine\n")
	w.Host("ln -sf $PWD/gitconfig ~/.gitconfig; mkdir ~/other").OK()
	start(w, "web").OK()
	w.Inside("echo >>gitconfig", "--name", "web").OK()
	harness.Must(t, syscall.Kill(statusOf(w, "web").Pid, syscall.SIGKILL))
	harness.Eventually(t, "the end", func() bool { return w.Asb("status").Status == 1 })
	w.Host("cd ~/other; asb git config user.name").Has("touch -h").Lacks("Mine")
	w.Host("touch gitconfig; cd ~/other; asb git config user.name").OK().Prints("Mine")
}
