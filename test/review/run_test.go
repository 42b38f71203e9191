package review_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"asb/test/harness"
)

func TestSummaryAndRecord(t *testing.T) {
	w := repo(t, `printf '1\n2\n3\n' > kept; echo x > gone`)
	w.run(`sed -i 's/2/two/' kept; rm gone; printf 'a\nb\n' > new; echo out; exit 3`, "--trace").Exits(3).Prints("out").
		Has("run_001 failed (exit 3)", "3 files changed, 3 insertions(+), 2 deletions(-)", "asb diff run_001",
			"asb apply run_001")
	r := w.record("run_001")
	if got := fmt.Sprintln(r.Result, *r.ExitCode, r.Changes,
		r.Applied); got != "failed 3 {[new] [kept] [gone] 3 2} false\n" {
		t.Errorf("the record says %s", got)
	}
	if !slices.ContainsFunc(r.ExecutedCommands,
		func(argv []string) bool { return slices.Equal(argv, []string{"rm", "gone"}) }) {
		t.Errorf("rm is not among %q", r.ExecutedCommands)
	}
	var stored map[string]json.RawMessage
	harness.Must(t, json.Unmarshal([]byte(w.Read(r.RecordPath)), &stored))
	for field := range strings.FieldsSeq(`schemaVersion tool runId startedAt endedAt durationMs
		originalProjectPath sandboxPath command readOnly noNetwork readOnlyViolation exitCode result changes
		applied appliedAt hostsContacted protections`) {
		if stored[field] == nil {
			t.Errorf("the record has no %s", field)
		}
	}
	w.Asb("show").OK().Has(r.RecordPath, "rm gone")
	w.Asb("runs").OK().Has("run_001", "unapplied")
	w.Asb("diff", "--name-status").OK().Prints("D\tgone\nM\tkept\nA\tnew")
	w.Asb("diff", "--stat").OK().Has("kept | 2 +-", "3 files changed")
	w.run("true", "--quiet").OK().Silent()
}

func TestCopyIsAtTheProjectsPath(t *testing.T) {
	w := repo(t, "mkdir sub; echo dep > sub/ignored; echo ignored > .gitignore; touch -d 2020-01-02 sub/old")
	w.sh(`cd sub; asb run -q -- sh -c 'pwd; cat ignored; date -r old +%F; git status --short'`).
		Prints(w.Path("sub") + "\ndep\n2020-01-02")
}

func TestDryRunAndWrongUse(t *testing.T) {
	w := plain(t, "")
	w.run("touch x", "--dry-run").OK().Has("Mounts")
	w.Asb("diff").Exits(125).Has("has no runs", "asb run")
	w.Asb("run").Exits(125).Has("no command")
	w.Asb("run", "--", "no-such-program").Exits(127)
	for _, command := range []string{"show", "diff", "apply", "clean"} {
		for _, name := range []string{"run_009", "../runs/run_001", ""} {
			w.Asb(command, name).Exits(125).Has("has no run", "asb runs")
		}
	}
	w.Asb("__complete", "diff", "").OK().Has("run_001\n")
	w.Asb("diff", ".").Exits(125).Has("asb diff -- .")
	w.Asb("diff", "--", "../x").Exits(125).Has("not in the project")
	w.Asb("apply", "--", "x").Exits(125).Has("did not change x")
}

func TestReadOnly(t *testing.T) {
	w := plain(t, "echo a > a")
	w.run("echo b > a", "--read-only").Fails().Has("Read-only file system")
	w.run("cat a", "--read-only").OK().Prints("a")
	w.apply().Exits(125).Has("read-only")

	// Only the host can reach the copy behind the mount.
	cmd := w.Command(harness.Binary(), "run", "--read-only", "--", "sh", "-c", "echo ready; read x")
	terminal := w.Terminal(cmd)
	terminal.Expect("ready")
	w.Write(w.record("latest").SandboxPath+"/a", "changed")
	terminal.Type("\n")
	if status := terminal.Wait(); status != 125 || w.record("latest").Result != "failed" {
		t.Errorf("exit %d", status)
	}
	w.Asb("show", "--json").Has(`"readOnlyViolation": true`)
}

func TestRunsAtOnce(t *testing.T) {
	w := plain(t, "echo 0 > both")
	first, second := w.pause("echo 1 > one; echo 1 > both"), w.pause("test ! -e one; echo 2 > two; echo 2 > both")
	w.lacks("one", "two")
	w.Asb("diff", "run_001").OK().Has("still running", "-0\n+1\n").Lacks("two")
	w.apply("run_001").Exits(125).Has("still running")
	w.Asb("clean", "run_001", "--yes").Exits(125).Has("still running")
	w.Asb("clean", "--all", "--yes").OK().Has("nothing to remove")
	first.finish().OK()
	w.apply("run_001").OK()
	second.finish().OK()
	w.Asb("diff", "run_002").OK().Has("-0\n+2\n")
	w.apply("run_002").Exits(125).Has("conflict: both")
	w.apply("run_002", "--skip-conflicts").OK().Has("skipped: both")
	w.sh("cat one two both").Prints("1\n2\n1")
}

func TestNothingPlantedReachesALaterRun(t *testing.T) {
	w := repo(t,
		"mkdir d e; echo aaa > d/f; echo bbb > g; echo ignored > .gitignore; mkdir ~/outside; echo mine > ~/outside/f")
	const look = `find . -printf '%p %y %m %l\n' | sort; cat d/f g; git branch; git config -l`
	want := w.run(look).OK().Stdout
	w.run(`touch -r g /tmp/t; echo BBB > g; touch -r /tmp/t g
		mkdir ignored; touch ignored/x .git/planted; git branch planted; git config alias.x '!y'; mkfifo fifo
		rm -r d; ln -s ~/outside d; mkdir e/closed; touch e/closed/x; chmod 0 e/closed e; chmod 500 .`).OK()
	if got := w.run(look).OK().Has("no files changed").Stdout; got != want {
		t.Errorf("the next run saw\n%s\nin place of\n%s", got, want)
	}
	w.holds("~/outside/f", "mine")
	w.Asb("diff", "run_002").OK().Has("+BBB", "e/closed/x")
}

func TestHostEditsReachTheNextRun(t *testing.T) {
	w := plain(t, "echo 0 > f")
	w.sh(`for i in 1 2 3; do touch -r f ~/t; echo $i > f; touch -r ~/t f; asb run -q cat f; done`).Prints("1\n2\n3")
}

func TestHiddenFiles(t *testing.T) {
	w := repo(t, "echo .env > .gitignore; echo TOPSECRET > .env; mkdir secrets; echo TOPSECRET > secrets/key")
	w.run("cat .env secrets/key", "--show", ".env").OK().Prints("TOPSECRET\nTOPSECRET")
	w.run(`cat .env secrets/*; git add -A; git diff --cached; echo 1 > .env.local; echo 1 > .asb.yaml
		echo 1 > later; echo 1 > fine`, "--hide", "secrets").
		OK().
		Prints("").
		Has(".env.local is a hidden path", ".asb.yaml is a protected path")
	w.Host("grep -r TOPSECRET " + w.record("latest").SandboxPath).Exits(1)
	w.Asb("block-path", "later").OK()
	w.apply("--ignored").OK()
	w.lacks(".env.local", ".asb.yaml", "later")
	w.sh("cat .env secrets/key fine").Prints("TOPSECRET\nTOPSECRET\n1")
	w.Asb("clean").OK().Has("kept 1 run with unapplied work")
}

func TestLargeIgnoredPathsAreLeftOut(t *testing.T) {
	w := repo(t, `printf 'big/\nsmall/\nmixed/\n*.iso\n' > .gitignore; mkdir -p big/sub small mixed
		for f in big/sub/f mixed/f a.iso tracked; do head -c 2000000 /dev/zero > $f; done; touch small/f mixed/keep
		git init -q; git add -f mixed/keep`)
	w.run("test -e big/sub/f -a -e a.iso").OK().Lacks("left out")
	w.Write("~/.config/asb/config.yaml", "review: {max_ignored_size: 1m}")
	w.run("find * -type f | sort").
		OK().
		Prints("mixed/keep\nsmall/f\ntracked").
		Has("left out", "a.iso, big, mixed", "review.max_ignored_size", "no files changed")
}

func TestKilledRunCanBeReviewed(t *testing.T) {
	w := repo(t, "echo old > f")
	p := w.pause("echo new > f; git commit -qam work; echo 1 > .env")
	harness.Must(t, p.Process.Process.Kill())
	p.finish()
	w.holds("f", "old")
	w.Asb("clean", "--all").OK().Has("kept 1 run")
	w.run("cat f").OK().Prints("old")
	if r := w.record("run_001"); !r.Interrupted || r.ExitCode != nil || r.Result != "failed" {
		t.Errorf("the record says %+v", r)
	}
	w.apply("run_001").OK()
	w.sh("cat f; git log -1 --format=%s asb/run_001").Prints("new\nwork")
	w.lacks(".env")

	p = w.pause("echo newer > f")
	harness.Must(t, p.Process.Process.Kill())
	p.finish()
	w.run("cat f").OK().Prints("new") // it takes over the same copy
	w.Asb("diff", "run_003").OK().Has("+newer")
}

func TestClean(t *testing.T) {
	w := plain(t, "")
	w.Inside("touch ~/cache").OK()
	w.run("touch applied").OK()
	w.apply().OK()
	w.run("touch unapplied").OK()
	w.run("true").OK()
	copied := w.record("latest").SandboxPath
	w.Asb("clean", "--older-than", "1h", "--all").OK().Has("nothing to remove")
	w.Asb("clean", "--older-than", "soon").Exits(125).Has("not a duration")
	w.Asb("clean", "-n").OK().Prints("would remove run_001\nwould remove run_003")
	w.Asb("clean").OK().Prints("removed run_001\nremoved run_003").Has("run_002")
	w.Asb("clean", "run_002").Exits(125).Has("unapplied work", "--yes")
	w.run("test -e ~/cache").OK().Has("run_004")
	w.Asb("clean", "--all", "--homes").OK().Has("spare copy", "private home")
	w.lacks(copied)
	w.run("test ! -e ~/cache").OK()
	w.Asb("diff", "run_002").OK().Has("unapplied")
	w.Asb("clean", "run_002", "--yes").OK()
	w.Asb("show", "run_002").Exits(125)
}
