package review_test

import "testing"

func TestBareDiffAndShowMeanTheWorkInHand(t *testing.T) {
	w := repo(t, "")
	w.agent()
	w.Asb("claude", "echo agent > first").OK()
	w.Asb("diff").OK().Has("+agent").Silent()
	w.run("echo run > f").OK()
	w.Asb("diff").OK().Has("+run", "asb diff snap_001").Lacks("+agent")
	w.apply().OK()
	w.Asb("diff").OK().Has("+run").Silent()
	w.Asb("claude", "echo again > second").OK()
	w.Inside("echo ordinary > third").OK()
	w.Asb("diff").OK().Has("+again", "asb diff run_001").Lacks("+run", "+ordinary")
	w.Asb("show").OK().Has("second", "asb show run_001")
	w.Asb("diff", "latest").OK().Has("+run").Silent()
}

func TestMergedRunIsFinished(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.run("echo run > f; git commit -qam run").OK()
	w.sh("echo mine > f; git commit -qam mine")
	w.apply("--commits").OK()
	w.Asb("clean", "--dry-run").OK().Has("kept 1 run")
	w.sh("git merge -q asb/run_001 || true; echo both > f; git commit -qam merge")
	w.Asb("runs").OK().Has("merged")
	w.apply().OK().Has("already applied")
	w.Asb("clean", "--dry-run").OK().Has("would remove run_001")
	w.Asb("run", "--continue", "--", "sh", "-c", "cat f; git log --format=%s -1").OK().Prints("both\nmerge")
}

func TestMergeDoesNotFinishWhatWasNeverCommitted(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.run("echo run > f; git commit -qam run; echo more > g").OK()
	w.apply("--commits").OK()
	w.sh("git merge -q asb/run_001; echo later > f")
	w.Asb("clean").OK().Has("kept 1 run")
	w.apply().OK()
	w.sh("cat f g").Prints("later\nmore")
}

func TestEveryCommitOfARunIsChecked(t *testing.T) {
	const passing = `git update-index --add --cacheinfo 100644,$(echo other | git hash-object -w --stdin),$0
		git commit -qm add; git rm -q --cached $0; git commit -qm remove`
	w := repo(t, "printf '.env\\nnotes\\n' > .gitignore")
	w.sh("echo mine | tee .env notes")
	for path, want := range map[string]string{
		".env": "is a hidden path", "notes": "git does not track", ".envrc": "is run on the host",
	} {
		w.Asb("run", "--", "sh", "-ec", passing, path).OK()
		w.Asb("diff").OK().Has("in the earlier commit", path, want, "#   +other")
		if result := w.apply("--commits").OK(); path != ".envrc" {
			result.Has("withheld/asb/run_")
		}
	}
	w.Asb("run", "--", "sh", "-ec", passing, "harmless").OK().Lacks("warning")
	w.apply("--commits").OK().Lacks("withheld")
}

func TestCleanKeepsOutputThatWasNeverApplied(t *testing.T) {
	w := repo(t, "printf 'out\\ntarget\\n' > .gitignore")
	w.run("mkdir node_modules target; touch a node_modules/f target/CACHEDIR.TAG").OK()
	w.apply().OK()
	w.run("mkdir out; echo work > out/result; touch b").OK()
	w.apply().OK()
	w.Asb("clean").OK().Has("removed run_001", "kept 1 run")
	w.apply("run_002", "--ignored").OK()
	w.holds("out/result", "work")
	w.Asb("clean").OK().Has("removed run_002")
}

func TestNoProjectIsNotAProjectThatIsGone(t *testing.T) {
	w := plain(t, "")
	w.Inside("echo kept > ~/f", "--no-project").OK()
	w.Asb("clean", "--gone").OK().Lacks("is gone")
	w.Inside("cat ~/f", "--no-project").OK().Prints("kept")
}
