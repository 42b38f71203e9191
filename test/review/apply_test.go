package review_test

import (
	"fmt"
	"os"
	"testing"

	"asb/test/harness"
)

func TestKindsOfChange(t *testing.T) {
	w := repo(
		t,
		`mkdir -p moved/sub remade to-file closed
			for f in moved/sub/f remade/old to-file/f closed/f to-dir to-link mode; do seq 9 > $f; done
		printf 'a\0b' > binary; ln -s mode link; ln -s mode was-link; chmod 555 closed`,
	)
	w.roundTrip(
		`git mv moved renamed; rm -r remade to-file to-dir to-link was-link; mkdir remade to-dir empty
			echo 1 > remade/new
		echo 1 > to-file; echo 1 > to-dir/f; ln -s /etc/passwd to-link; echo 1 > was-link; chmod +x mode
		ln -sf binary link
		head -c 70000 /dev/urandom >> binary; seq 900000 > long; : > nothing; echo 1 >> closed/f`,
	)
}

func TestLoopOfLinksIsReplaced(t *testing.T) {
	w := plain(t, "ln -s loop loop")
	w.run("rm loop; mkdir loop; echo 1 > loop/f").OK()
	w.apply().OK()
	w.holds("loop/f", "1")
}

func TestApplyAsks(t *testing.T) {
	w := plain(t, "")
	w.run("touch f").OK()
	w.Asb("apply").Exits(125).Has("--yes")
	w.Asb("apply", "--dry-run").OK().Prints("A\tf")
	for _, answer := range []string{"n", "y"} {
		w.lacks("f")
		terminal := w.Terminal(w.Command(harness.Binary(), "apply"))
		terminal.Expect("Apply 1 file from run_001?")
		terminal.Type(answer + "\n")
		terminal.Wait()
	}
	w.holds("f", "")
}

func TestChosenPathsAndApplyingTwice(t *testing.T) {
	w := repo(t, "mkdir sub")
	w.run("mkdir sub/new; echo 1 > sub/new/a; echo 1 > sub/new/ab; echo 1 > c").OK()
	w.sh("cd sub; asb diff -- new/a").Has("b/sub/new/a").Lacks("new/ab", "b/c")
	w.sh("cd sub; asb apply --yes -- new/a")
	w.lacks("sub/new/ab", "c")
	if r := w.record("latest"); r.Applied || fmt.Sprint(r.AppliedPaths) != "[sub/new/a]" {
		t.Errorf("the record says %+v", r)
	}
	w.Write("sub/new/a", "mine")
	w.apply().OK().Has("applied 2 files")
	w.Write("c", "mine")
	before := w.Read(w.record("latest").RecordPath)
	w.apply().OK().Has("already applied")
	w.sh("cat c sub/new/a sub/new/ab").Prints("minemine1")
	if r := w.record("latest"); !r.Applied || w.Read(r.RecordPath) != before {
		t.Errorf("the record says %+v", r)
	}
}

func TestConflicts(t *testing.T) {
	for name, c := range map[string]struct{ run, host, path string }{
		"both edit":            {"echo run > f", "echo host > f", "f"},
		"both create":          {"echo run > n", "echo host > n", "n"},
		"edit and delete":      {"echo run > f", "rm f", "f"},
		"delete and edit":      {"rm f", "echo host > f", "f"},
		"edit and chmod":       {"echo run > f", "chmod +x f", "f"},
		"replace a directory":  {"rm -r d; touch d", "touch d/mine", "d"},
		"file becomes a link":  {"echo run > f", "mv f ~/f; ln -s ~/f f", "f"},
		"parent is a link":     {"echo run > d/n", "mv d ~/d; ln -s ~/d d", "d/n"},
		"parent links inwards": {"echo run > d/pre-commit", "rm -r d; ln -s .git/hooks d", "d/pre-commit"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repo(t, "echo old > f; mkdir d; echo old > d/f")
			w.run("touch a z; " + c.run).OK()
			w.Asb("apply", "--dry-run").OK()
			w.sh(c.host)
			before := snapshot(t, w.Project, false)
			w.apply().Exits(125).Has("conflict: "+c.path+":", "nothing was written")
			before.equal(t, "the project", snapshot(t, w.Project, false))
			w.apply("--skip-conflicts").OK()
			w.sh("rm a z")
			before.equal(t, "the conflicting path", snapshot(t, w.Project, false))
			w.lacks("~/d/n", ".git/hooks/pre-commit")
		})
	}
}

func TestEditDuringTheRun(t *testing.T) {
	w := repo(t, "seq 9 > tracked; echo same > saved")
	w.sh("git gc -q; echo old > untracked")
	p := w.pause("sed -i s/1/run/ tracked; echo run > untracked; echo run > saved")
	w.sh("sed -i s/9/host/ tracked; echo host > untracked; echo same > saved; echo host > other")
	p.finish().OK().Has("untracked changed in the project during the run")
	w.Asb("diff").OK().Has("-1\n+run\n", "+run\n").Lacks("host\n")
	w.Host("asb diff -- untracked | git apply").Exits(1)
	w.apply().Exits(125).Has("conflict: tracked", "conflict: untracked", "2 conflicts")
	w.sh(`eval "$(asb apply --yes 2>&1 | sed -n 's/.*to merge the two: //p')"; sed -n '1p;$p' tracked
		cat untracked saved`).
		Prints("run\nhost\nhost\nsame")
}

func TestDeletedDirectoryKeepsTheUsersFiles(t *testing.T) {
	w := plain(t, "mkdir d; touch d/old")
	w.run("rm -r d").OK()
	w.Write("d/mine", "mine")
	w.apply().OK()
	w.sh("ls d").Prints("mine")
}

func TestApplyIsWhatWasReviewed(t *testing.T) {
	w := plain(t, "")
	w.run("echo first > a; ln a b; echo first > c").OK()
	w.run("for f in a b c; do echo second >> $f; done").OK()
	w.Asb("diff", "run_001").OK().Lacks("second")
	w.sh(`echo altered > "$(dirname ` + w.record("run_001").RecordPath + `)/new/c"`)
	w.apply("run_001").Exits(125).Has("no longer what the run left")
	w.lacks("a", "b", "c")
	w.apply("run_001", "--", "a").OK()
	w.holds("a", "first")
}

func TestApplyKilledHalfway(t *testing.T) {
	t.Parallel()
	for range 20 {
		if applyIsCutShort(t) {
			return
		}
	}
	t.Error("apply always ended before the kill")
}

// applyIsCutShort kills an apply and repeats it. It reports whether the kill came in time.
func applyIsCutShort(t *testing.T) bool {
	w := world{harness.New(t)}
	w.sh("mkdir old; cd old; seq 300 | xargs touch; cd ..; touch was-file")
	w.run(`rm was-file; mkdir was-file new; for i in $(seq 300); do echo $i > old/$i; echo $i > new/$i; done
		chmod 555 new`).
		OK()
	want := snapshot(t, w.record("latest").SandboxPath, false)
	p := w.Start(w.Command(harness.Binary(), "apply", "--yes"))
	harness.Eventually(t, "the first file", func() bool {
		for range 10000 { // the usual pause would let it finish
			if _, err := os.Lstat(w.Path("new/1")); err == nil {
				return true
			}
		}
		return false
	})
	harness.Must(t, p.Process.Kill())
	p.Wait()
	killed := w.record("latest")
	if killed.Applied == killed.ApplyInterrupted {
		t.Errorf("the record says %+v", killed)
	}
	w.apply().OK()
	want.equal(t, "the project", snapshot(t, w.Project, false))
	if r := w.record("latest"); !r.Applied || len(r.AppliedPaths) != 601 {
		t.Errorf("applied: %v, %d paths", r.Applied, len(r.AppliedPaths))
	}
	return killed.ApplyInterrupted
}
