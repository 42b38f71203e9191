package review_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

func (w world) configure(review string) {
	w.Write("~/.config/asb/config.yaml", "review: {"+review+"}\n")
}

func (w world) hasNoSnapshot() {
	w.T.Helper()
	w.Asb("runs", "--all", "--json").OK().Prints("[]")
}

// stateSize returns the KiB that asb keeps of projects.
func (w world) stateSize() (kib int) {
	_, err := fmt.Sscan(w.sh("du -sk ~/.local/state/asb/projects").Stdout, &kib)
	harness.Must(w.T, err)
	return kib
}

func TestAnyCommandInAProjectCanBeUndone(t *testing.T) {
	w := repo(t, "mkdir d; echo 1 | tee a d/b")
	w.sh("echo uncommitted > wip")
	w.Inside("git status; cat a").OK().Silent()
	w.hasNoSnapshot()
	before := w.state()
	w.Inside("rm -rf a d wip .git/objects .git/refs").OK().Has("is gone", "wip", ".git", "revert: asb undo")
	w.undo().OK()
	w.isIn(before, "after the undo")
}

func TestWhichCommandsGetASnapshot(t *testing.T) {
	w := plain(t, "echo 1 | tee a b c d e")
	w.agent()
	w.Inside("rm a").OK().Silent()
	w.hasNoSnapshot()
	w.Asb("sh", "rm", "b").OK().Has("is gone: b")
	w.Asb("stop").OK()
	w.sh("echo {} > package.json")
	w.Inside("rm c").OK().Has("is gone: c")
	w.configure("snapshot: agents")
	w.Inside("rm d").OK().Silent()
	w.Asb("claude", "rm e").OK().Has("1 file changed")
	w.Asb("runs", "--all").OK().Has("rm b", "rm c", "rm e").Lacks("rm a", "rm d")
}

func TestOnlyMissingWorkIsTold(t *testing.T) {
	w := repo(t, "echo 1 | tee tracked edited; printf 'dist\\n*.o\\n*.db*\\n' > .gitignore")
	for script, told := range map[string]string{
		"rm tracked":                      "",
		"echo 3 > edited; echo 3 > new":   "",
		"mv new renamed":                  "",
		"rm -r dist x.o x.db-wal .a.swp":  "",
		"git stash -qu":                   "",
		"git add -A; git commit -qm work": "",
		"git gc -q":                       "",
		"rm new":                          "new",
		"rm x.db":                         "x.db",
		": > edited":                      "edited",
		"git checkout -q edited":          "edited",
		"rm -r .git/refs/* .git/HEAD":     ".git",
	} {
		w.sh(`git reset -q --hard $(git rev-list --max-parents=0 HEAD); git clean -qfdx; mkdir dist
			for f in edited new dist/a.js x.o x.db x.db-wal .a.swp; do echo $f $$ > $f; done`)
		if result := w.Inside(script).OK(); told == "" {
			result.Silent()
		} else {
			result.Has("is gone: " + told + ";")
			w.undo().OK()
		}
	}
}

func TestBareUndoPassesOverOrdinaryCommands(t *testing.T) {
	w := repo(t, "echo 1 | tee a b")
	w.agent()
	w.Inside("echo 2 > b").OK().Silent()
	w.undo().Exits(125).Has("asb undo snap_001")
	w.Asb("claude", "echo 2 > a").OK()
	w.Inside("echo 3 > b").OK().Silent()
	w.undo().OK().Has("passing over", "snap_003", "undid snap_002").Lacks("snap_001")
	w.sh("cat a b").Prints("1\n3")
	w.undo("snap_003").OK()
	w.holds("b", "2")
}

func TestJoinedCommandGetsASnapshot(t *testing.T) {
	w := repo(t, "")
	w.sh("echo mine > wip; echo secret > hidden")
	w.Asb("start", "--name", "up", "--hide", "hidden").OK()
	defer w.Asb("stop", "--name", "up")
	for range 2 { // the second finds the project as the first left it
		time.Sleep(30 * time.Millisecond)
		w.Inside("true", "--name", "up").OK().Silent()
	}
	w.hasNoSnapshot()
	w.Inside(`echo 'filesystem: {deny_read: ["*"]}' > .asb.yaml; rm wip`, "--name", "up").OK().Has("is gone: wip")
	w.sh("rm -f .asb.yaml; ! grep -r secret ~/.local/state/asb/projects/*/contents")
	w.undo().OK()
	w.holds("wip", "mine")
}

func TestSnapshotsShareTheirContent(t *testing.T) {
	w := repo(t, "head -c 2000000 /dev/urandom > large")
	w.agent()
	w.Asb("claude", "echo morning > work").OK()
	first := w.stateSize()
	servers := []paused{w.pauseIn([]string{"exec"}, ":"), w.pauseIn([]string{"exec"}, ":")}
	for i := range 12 {
		w.Inside(fmt.Sprintf("echo %d > count; mv large moved || mv moved large", i)).OK()
	}
	for _, server := range servers {
		server.finish().OK()
	}
	if grown := w.stateSize() - first; grown > 1500 {
		t.Errorf("the state has grown by %d KiB", grown)
	}
	w.undo().OK().Has("undid snap_001")
}

func TestSnapshotsArePruned(t *testing.T) {
	w := repo(t, "")
	w.configure("max_snapshot_size: 300k")
	w.inPlace("touch work").OK()
	w.undo().OK()
	w.inPlace("yes morning | head -c 100000 > morning").OK()
	for i := 3; i <= 10; i++ {
		w.Inside(fmt.Sprintf("yes %d | head -c 40000 > large", i)).OK()
	}
	w.Asb("runs", "--all").Has("snap_001", "snap_002", "snap_009", "snap_010").Lacks("snap_003", "snap_007")
	w.sh("rm morning large")
	w.inPlace("yes | head -c 250000 > later").OK()
	w.Asb("runs", "--all").Has("snap_001", "snap_011").Lacks("snap_002", "snap_009")

	w.sh("rm later; asb clean --all --yes; test -z \"$(find ~/.local/state/asb/projects/*/contents -type f)\"")
	w.inPlace("touch again").OK().Has("snap_012")
}

func TestLargeFileIsLeftOutAndNamed(t *testing.T) {
	w := plain(t, "yes | head -c 20000 | tee large > ignored; echo ignored > .gitignore; echo 1 > small")
	w.agent()
	w.configure("max_snapshot_size: 10k")
	w.Asb("claude", "rm small large ignored").OK().
		Has("left out of the snapshot (larger than a snapshot may be): large", "too large): ignored").
		Has("gone, and not in the snapshot: ignored, large")
	w.undo().OK().Has("large is left as it is: it is gone")
	w.holds("small", "1")
}

func TestIgnoredFilesAreLeftOutFirst(t *testing.T) {
	w := plain(t, `mkdir data; echo data > .gitignore; yes | head -c 9000 > work
		for i in $(seq 8); do yes $i | head -c 500 > data/$i; done`)
	w.configure("max_snapshot_size: 10k")
	w.inPlace("rm -r work data").OK().Has("too large): data")
	w.undo().OK()
	w.sh("ls; wc -c < work").Prints("work\n9000")
}

func TestProjectTooLargeForASnapshot(t *testing.T) {
	w := plain(t, "echo {} > package.json; for i in $(seq 30); do yes $i | head -c 500 > $i; done")
	w.agent()
	w.configure("max_snapshot_size: 10k")
	w.Inside("echo ran").OK().Prints("ran").Has("ordinary commands get no snapshot")
	w.Inside("echo ran").OK().Prints("ran").Silent()
	for range 2 {
		w.Asb("claude", "echo ran").OK().Prints("ran").Has("asb undo will not work", "review.max_snapshot_size")
	}
	w.Asb("sh", "echo", "ran").OK().Prints("ran").Has("asb undo will not work")
	w.Asb("stop").OK()
	w.inPlace("echo ran").Exits(125).Prints("")
	w.sh("rm 1? 2?; touch -t 202001010000 ~/.local/state/asb/projects/*/snapshots.none")
	w.Inside("rm 1").OK().Has("is gone: 1")
}

// Reading the holes of these files would take longer than the test may.
func TestHolesCostNothing(t *testing.T) {
	w := repo(t, "")
	const write = "printf %s | dd of=%s bs=1 seek=%d conv=notrunc 2>/dev/null"
	const read = "dd if=disk bs=1 skip=500000000000 count=3 2>/dev/null"
	w.sh("truncate -s 1T disk; " + fmt.Sprintf(write, "old", "disk", 500_000_000_000))
	w.inPlace(fmt.Sprintf(write, "new", "disk", 500_000_000_000)).OK().Has("1 file changed")
	w.undo().OK()
	w.sh(read).Prints("old")
	w.apply("snap_001").OK()
	w.sh(read).Prints("new")

	w.run("truncate -s 7G made; " + fmt.Sprintf(write, "run", "made", 5_000_000_001)).OK()
	w.apply().OK()
	w.sh("dd if=made bs=1 skip=5000000001 count=3 2>/dev/null; echo; du -sm . | cut -f1").Prints("run\n1")
	if kib := w.stateSize(); kib > 5000 {
		t.Errorf("the state takes %d KiB", kib)
	}
}

func TestUndoRestoresIgnoredFiles(t *testing.T) {
	w := repo(t, "printf 'notes\\ntarget\\n.cache\\n' > .gitignore")
	w.sh(`mkdir -p notes node_modules target .cache; echo 1 | tee notes/gone notes/edited
		echo refetched | tee node_modules/f target/CACHEDIR.TAG .cache/f`)
	w.inPlace("rm -r notes/gone node_modules target .cache; echo 2 | tee notes/edited notes/new").OK().
		Has("1 ignored file deleted", "1 ignored file changed")
	w.Host("grep -rl refetched ~/.local/state/asb/projects").Prints("")
	w.undo().OK().Has("stay as they are: notes/edited", "asb undo snap_001 --ignored")
	w.sh("ls -A; cat notes/gone notes/edited notes/new").Prints(".git\n.gitignore\nnotes\n1\n2\n2")
	w.undo("--ignored").OK()
	w.sh("cat notes/gone notes/edited notes/new").Prints("1\n1\n2")
	w.apply("snap_001").OK()
	w.sh("ls notes; cat notes/edited").Prints("edited\nnew\n2")
}

func TestDatabaseComesBackWholeOrNotAtAll(t *testing.T) {
	const show = "grep -r . --include='x.db*' --include='pg*' | sort | xargs"
	for _, c := range []struct{ name, script, later, plain, ignored string }{
		{"deleted", "rm x.db*", ":", "x.db-wal:1 x.db:1", "x.db-wal:1 x.db:1"},
		{"checkpointed", "echo 2 > x.db; rm x.db-wal", ":", "x.db:2", "x.db-wal:1 x.db:1"},
		{"new journal", "echo 2 | tee x.db x.db-shm", ":", "x.db-shm:2 x.db-wal:1 x.db:2", "x.db-wal:1 x.db:1"},
		{"journal outlives it", "rm x.db; echo 2 > x.db-wal", ":", "x.db-wal:1 x.db:1", "x.db-wal:1 x.db:1"},
		{"made afresh", "rm x.db*", "echo 3 > x.db", "x.db:3", "x.db:3"},
		{"open now", "rm x.db", "echo 3 > x.db-wal", "x.db-wal:3", "x.db-wal:3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := plain(t, "echo 'x.db*' > .gitignore; echo 1 | tee x.db x.db-wal")
			w.inPlace(c.script).OK()
			w.sh(c.later)
			w.undo("--skip-conflicts").OK()
			w.sh(show).Prints(c.plain)
			w.undo("--skip-conflicts", "--ignored").OK()
			w.sh(show).Prints(c.ignored)
		})
	}
	t.Run("a directory", func(t *testing.T) {
		w := plain(t, "echo db > .gitignore; mkdir db; touch db/PG_VERSION; echo 1 | tee db/pg_1 db/pg_control")
		w.inPlace("rm db/pg_1; echo 2 | tee db/pg_2 db/pg_control").OK()
		w.undo().OK()
		w.sh(show).Prints("db/pg_2:2 db/pg_control:2")
		w.undo("--ignored").OK()
		w.sh(show).Prints("db/pg_1:1 db/pg_control:1")
	})
	t.Run("too large", func(t *testing.T) {
		w := plain(t, "echo 'x.db*' > .gitignore; yes | head -c 20000 > x.db; echo 1 > x.db-wal")
		w.configure("max_snapshot_size: 10k")
		w.inPlace("echo 2 > x.db; rm x.db-wal").OK()
		w.undo("--ignored").OK().Has("x.db-wal is left as it is: a part of a database")
		w.sh(show).Prints("x.db:2")
	})
}

func TestUndoLeavesIgnoredFilesThatMoved(t *testing.T) {
	w := repo(t, "mkdir d; echo 1 > d/f; printf '/d/data\\n/d/large\\n' > .gitignore")
	w.sh("mkdir d/data; echo precious > d/data/x; yes | head -c 2000000 > d/large")
	w.configure("max_snapshot_size: 1m")
	w.inPlace("mv d e; echo later >> e/data/x").OK()
	w.undo().OK().Has("e/data is left as it is", "e/large is left as it is")
	w.sh("cat d/f d/data/x e/data/x; ls e").Prints("1\nprecious\nprecious\nlater\ndata\nlarge")
}

func TestIgnoredWorktrees(t *testing.T) {
	w := repo(t, "echo 1 > f; echo trees > .gitignore")
	w.sh("git worktree add -q trees/old; echo mine > trees/old/wip")
	const look = "git -C trees/old status -s; git -C trees/old log --format=%s -1; git -C trees/new status -sb"
	w.inPlace("git worktree add -q trees/new; cd trees/old; echo 2 > f; git commit -qam work; rm wip").OK()
	w.undo().OK()
	w.sh(look).Prints("?? wip\nwork\n## new")
	w.undo("--ignored").OK()
	w.sh(look).Prints("?? wip\nfirst\n## new")
	w.inPlace("git worktree remove --force trees/old; git branch -qD old").OK()
	w.undo().OK()
	w.sh(look).Prints("?? wip\nfirst\n## new")
}

func TestUndoLeavesWhatTheUserHasWorkedIn(t *testing.T) {
	const made = "git init -q made; cd made; echo 1 > f; git add f; git commit -qm agent"
	for _, c := range []struct{ name, script, later, look, want string }{
		{"a commit", made, "git -C made commit -q --allow-empty -m mine", "git -C made log --format=%s", "mine\nagent"},
		{"an edit", made, "echo mine > made/g", "git -C made status -s", "?? g"},
		{"only a look", made, "touch made/f; git -C made status", "ls", ""},
		{"a worktree", "git worktree add -q tree", "echo mine > tree/g", "git -C tree status -sb", "## tree\n?? g"},
		{"a branch", "git switch -qc new", "git commit -q --allow-empty -m mine", "git status -sb", "## new"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := repo(t, "")
			w.inPlace("touch other; " + c.script).OK()
			w.sh(c.later)
			w.undo("--skip-conflicts").OK()
			w.sh("test ! -e other; git fsck --no-dangling; " + c.look).Prints(c.want)
		})
	}
}

func TestUndoSparesWhatWasDoneInAnotherWorktree(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git worktree add -q ~/other -b one")
	agent := w.pauseIn([]string{"exec", "--snapshot"}, "echo 2 > f; git commit -qam work; git branch agents")
	w.sh(`cd ~/other; git commit -q --allow-empty -m mine; git tag mine; git switch -qc two main
		echo stashed > f; git stash -q`)
	agent.finish().OK()
	w.undo().OK()
	w.sh("git fsck --no-dangling; git for-each-ref --format='%(refname:short) %(subject)' | cut -c1-10").
		Prints("main first\none mine\ntwo work\nstash WIP \nmine mine")
}

func TestUndoKeepsTheObjectsOfAnotherWorktreesRun(t *testing.T) {
	w := repo(t, "")
	w.sh("git worktree add -q ~/other")
	w.inPlace("git commit -q --allow-empty -m one").OK()
	w.sh("cd ~/other; asb run -- sh -c 'git merge -q main; git commit -q --allow-empty -m two'")
	w.undo().OK()
	w.sh("cd ~/other; asb apply --yes; git fsck; git log --format=%s asb/run_001").Prints("two\none\nfirst")
}

func TestUndoRemovesWhatOnlyPassesForAnObject(t *testing.T) {
	w := repo(t, "")
	w.inPlace("mkdir -p .git/objects/ab; echo bad > .git/objects/ab/" + strings.Repeat("c", 38) + "; touch f").OK()
	w.Host("git fsck").Fails()
	w.undo().OK()
	w.sh("git fsck")
}

func TestSnapshotBelongsToItsDirectory(t *testing.T) {
	for _, killed := range []bool{false, true} {
		t.Run(fmt.Sprint("killed=", killed), func(t *testing.T) {
			w := repo(t, "echo 1 > f")
			command := w.pauseIn([]string{"exec", "--snapshot"}, "echo 2 > f; echo new > new")
			w.sh("cd ..; mv project old; git clone -q old project; echo mine > project/mine")
			if killed {
				harness.Must(t, command.Cmd.Process.Kill())
			}
			command.finish()
			w.undo().Exits(125).Has("nothing to undo")
			w.inPlace("touch later").OK()
			w.sh("cd ../old; asb undo --yes; ls; cat f").Prints("f\n1")
			w.undo().OK()
			w.sh("ls").Prints("f\nmine")
		})
	}
}

func TestCopyOfAProjectCanAdoptItsSnapshots(t *testing.T) {
	w := repo(t, "")
	w.inPlace("touch f").OK()
	w.sh("cd ..; cp -a project copy; rm -rf project; mv copy project")
	w.undo("snap_001").Exits(125).Has("another directory", "asb runs --adopt")
	w.Asb("runs", "--adopt", w.Project).OK()
	w.undo().OK()
	w.lacks("f")
}

func TestSharesAreCoveredOrNamed(t *testing.T) {
	w := repo(t, "")
	w.sh("git init -q ~/lib; mkdir ~/data; echo mine | tee ~/lib/f ~/data/f; echo secret > ~/lib/.env")
	lib, data := w.Path("~/lib"), w.Path("~/data")
	shares := []string{"--rw", lib, "--rw", data}
	w.inPlace("touch made; rm "+lib+"/f", shares...).OK().Has("not covered: "+data+";", "asb -C "+lib+" undo")
	w.undo().OK().Has("not covered by snap_001")
	w.sh("asb -C ~/lib undo --yes; cat ~/lib/f; ! grep -r secret ~/.local/state/asb/projects").Prints("mine")

	w.run("rm "+lib+"/f", shares...).OK().Has("writable in place: ", data, "asb -C "+lib+" undo")
	w.Asb("diff", "run_001").OK().Has("# not covered by run_001")
	w.sh("asb -C ~/lib undo --yes; cat ~/lib/f").Prints("mine")
}

func TestGrantedDirectoryIsCovered(t *testing.T) {
	w := repo(t, "")
	w.sh("git init -q ~/lib; echo mine > ~/lib/f")
	lib := w.Path("~/lib")
	terminal := w.Terminal(w.Command(harness.Binary(), "run", "sh", "-c", "asb grant --rw $0 && rm $0/f", lib))
	terminal.Expect("in place, with no review")
	terminal.Expect("[n]o? ")
	terminal.Type("y\r")
	terminal.Expect("asb -C " + lib + " undo")
	terminal.Wait()
	w.sh("asb -C ~/lib undo --yes; cat ~/lib/f").Prints("mine")
}

// A limit on the size of files ends the write as a full disk would.
func TestTheNextOneFinishesWhatWasCutShort(t *testing.T) {
	w := plain(t, "mkdir d; seq 100000 > d/z; chmod 555 d")
	w.run("echo new > a; chmod 755 d; seq 2 100000 > d/z; chmod 555 d").OK()
	w.sh("asb apply --yes; asb undo --yes") // so that what the apply replaces is saved already
	const look = "ls; head -1 d/z; ls -ld d | cut -c1-10"
	for _, c := range []struct{ cutShort, next, want string }{
		{"apply", "apply", "a\nd\n2"}, {"undo", "apply", "a\nd\n2"}, {"undo", "undo", "d\n1"}, {"apply", "undo", "d\n" +
			"1"},
	} {
		w.Host("ulimit -f 100; asb " + c.cutShort + " run_001 --yes").Exits(125).Has("repeat the command")
		w.Asb("runs").Has("cut short")
		w.Asb(c.next, "run_001", "--yes").OK()
		w.Asb("runs").Lacks("cut short")
		w.sh(look).Prints(c.want + "\ndr-xr-xr-x")
	}
}

func TestLostStoreIsFilledAgain(t *testing.T) {
	w := repo(t, "echo 1 > f")
	time.Sleep(30 * time.Millisecond) // until the files are no longer too fresh to trust
	w.Inside("true").OK()
	w.sh("rm -r ~/.local/state/asb/projects/*/contents")
	w.Inside("rm f").OK()
	w.undo("snap_001").OK()
	w.holds("f", "1")
}
