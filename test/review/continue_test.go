package review_test

import (
	"fmt"
	"testing"

	"asb/test/harness"
)

func TestContinue(t *testing.T) {
	for _, reused := range []bool{false, true} {
		t.Run(fmt.Sprint("copy reused ", reused), func(t *testing.T) {
			w := repo(t, "echo 1 | tee a b gone; echo out > .gitignore")
			w.run(`echo 2 > a; rm gone; git checkout -qb topic; git commit -qam one; echo s > staged
				git add staged; mkdir out; echo o > out/o; git init -q made`).
				OK()
			w.sh("echo mine > a")
			if reused {
				w.run("echo other > b").OK()
			}
			w.run(`cat a b out/o; git status -sb; git log --format=%s; test -d made/.git; echo 3 >> a
				git commit -qam two`, "--continue=1").
				OK().
				Prints("2\n1\no\n## topic\nA  staged\n?? made/\none\nfirst").
				Has("run_001 ok", "2 commits")
			w.Asb("diff", "run_001", "--", "a", "gone").OK().Has("-1\n+2\n+3\n", "deleted file").Lacks("mine")
			w.apply("run_001").Exits(125).Has("conflict: a")
			w.sh("echo 1 > a")
			w.apply("run_001").OK()
			w.sh("cat a staged; git fsck; git log --format=%s asb/run_001").Prints("2\n3\ns\ntwo\none\nfirst")

			w.run("echo 4 >> a; git commit -qam three", "--continue=run_001").OK().Has("1 file changed")
			w.apply("run_001").OK()
			w.holds("a", "2\n3\n4")
			w.sh("git log --all --format=%s | grep three")
		})
	}
}

func TestContinueKeepsWhatTheRunSaw(t *testing.T) {
	w := plain(t, "echo 1 > f")
	w.run("touch new").OK()
	w.sh("echo mine > f")
	w.run("cat f; rm new; echo 2 > g", "--continue").OK().Prints("1")
	w.Asb("diff", "--name-status").Prints("A\tg")
}

func TestWhatCannotBeContinued(t *testing.T) {
	w := plain(t, "")
	w.run("true", "--continue").Exits(125).Has("has no runs")
	running := w.pause("echo 1 > f; mkdir -m 0 closed")
	w.run("true", "--continue").Exits(125).Has("still running")
	w.Asb("diff").OK().Has("+1\n", "so far")
	w.apply().Exits(125).Has("still running")
	running.finish().OK()
	w.Asb("diff", "--json").Has(`"kind": "directory"` + "\n")
	w.Asb("run", "--continue", "run_001", "true").Exits(125).Has("equals sign")
	w.run("true", "--continue", "--read-only").Exits(125).Has("read-only")
	w.Host("ls ~/.local/state/asb/projects/*/runs").Prints("run_001")
}

func TestHintForAResumedConversation(t *testing.T) {
	w := plain(t, "")
	w.agent()
	w.Asb("run", "claude", "touch f").OK()
	w.Asb("run", "claude", "true").OK().Lacks("--continue")
	w.Asb("run", "claude", "--resume", "true").
		OK().
		Has("run_001 is unapplied", "asb run --continue=run_001 -- claude --resume")
	w.Asb("claude", "--resume", "true").OK().Has("run_001 is unapplied")
	w.apply("run_001").OK()
	w.Asb("run", "claude", "--resume", "true").OK().Lacks("unapplied")
}

func TestRunsFollowARenamedProject(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.inPlace("touch g").OK()
	killed := w.pause("echo 2 > f; git commit -qam work")
	harness.Must(t, killed.Cmd.Process.Kill())
	killed.finish()
	w.sh("mv $PWD ~/renamed")
	w.Project = w.Path("~/renamed")
	w.Asb("diff").OK().Has("-1\n+2\n", "have followed")
	w.apply().OK()
	w.undo("snap_001").OK()
	w.sh("ls; cat f; git log --format=%s asb/run_001").Prints("f\n2\nwork\nfirst")
}

func TestProjectThatIsGone(t *testing.T) {
	w := plain(t, "echo 1 > f")
	old := w.Project
	w.Inside("yes | head -c 2000000 > ~/cache").OK()
	w.run("echo 2 > f").OK()
	w.sh("cp -a $PWD ~/moved; rm -r $PWD")
	w.Project = w.Path("~/moved")
	w.Asb("runs").OK().Lacks("run_001")
	w.Asb("runs", "--all").OK().Has("run_001", "asb runs --adopt "+old)
	w.Asb("clean", "--yes").OK().Has(old+" is gone", "MiB", "unapplied work of 1 run")
	w.Asb("clean", "--gone").OK().Has("removed the private home", "removed the spare copy", "MiB in all")
	w.run("touch g").OK()
	w.Asb("runs", "--adopt", "/nowhere").Exits(125).Has("not a project that is gone")
	w.Asb("runs", "--adopt", old).OK().Has("run_002")
	w.apply("run_002").OK()
	w.holds("f", "2")
	w.Asb("clean").OK().Lacks("is gone")
}

func TestContinueAfterTheUserHasCommitted(t *testing.T) {
	w := repo(t, "echo 1 | tee a b")
	w.run("echo 2 > a; git add a").OK()
	w.run("true").OK()
	w.sh("echo mine > b; git commit -qam mine")
	w.run("git status -sb; git commit -qam work", "--continue=1").OK().Prints("## main\n M a")

	w.apply("run_001").OK()
	w.sh("git reset -q asb/run_001; echo later > b; git commit -qam later")
	w.run("git status -s; git log --format=%s", "--continue=1").OK().Prints("later\nwork\nmine\nfirst")
	w.undo().Exits(125).Has("can no longer be undone")
}
