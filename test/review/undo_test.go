package review_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"asb/test/harness"
)

// inPlace runs script on the project itself, after a snapshot.
func (w world) inPlace(script string, flags ...string) harness.Result {
	w.T.Helper()
	return w.Asb(slices.Concat([]string{"exec", "--snapshot"}, flags, []string{"--", "sh", "-ec", script})...)
}

func (w world) undo(args ...string) harness.Result {
	w.T.Helper()
	return w.Asb(append([]string{"undo", "--yes"}, args...)...)
}

// agent puts on the PATH a program that asb takes for an agent, and that runs its last argument.
func (w world) agent() {
	w.Write("~/.local/bin/claude", "#!/bin/sh\nfor script; do :; done; eval \"$script\"\n")
	w.Env = append(w.Env, "PATH="+w.Path("~/.local/bin")+":"+strings.TrimSpace(w.sh("echo $PATH").Stdout))
}

// A state is a project's files, and what git says of it.
type state struct {
	files tree
	git   string
	// The edits that the user's git status misses, as it does one that keeps a file's size and times.
	overlooked []string
}

// state asks git through a copy of the index that is older than any file, so that git reads them all.
func (w world) state() state {
	w.T.Helper()
	const ask = `exec 2>&1; for dir in . $(git submodule -q foreach 'echo $sm_path' 2>/dev/null); do (cd $dir
		for command in 'fsck --no-dangling' for-each-ref 'stash list' 'ls-files --stage'; do git $command | sort; done
		status() { git status --porcelain --branch --ignore-submodules=dirty 2>/dev/null | sort; }
		rm -f ~/index
		cp "$(git rev-parse --git-path index 2>/dev/null)" ~/index 2>/dev/null && touch -t 197001020000 ~/index
		(export GIT_INDEX_FILE=~/index; status) | tee ~/truth
		status | comm -23 ~/truth - | sed 's/^/overlooked /'); done`
	s := state{files: snapshot(w.T, w.Project, false)}
	for line := range strings.Lines(w.Host(ask).Stdout) {
		if strings.HasPrefix(line, "overlooked ") {
			s.overlooked = append(s.overlooked, line)
		} else {
			s.git += line
		}
	}
	return s
}

func (w world) isIn(want state, when string) {
	w.T.Helper()
	got := w.state()
	want.files.equal(w.T, "the tree "+when, got.files)
	if got.git != want.git {
		w.T.Fatalf("%s git says\n%s\nand not\n%s", when, got.git, want.git)
	}
	for _, line := range got.overlooked {
		if !slices.Contains(want.overlooked, line) {
			w.T.Fatalf("%s git status has %s", when, line)
		}
	}
}

// thereAndBack checks that undo reverts script, and that apply brings its work back.
func (w world) thereAndBack(script string) {
	w.T.Helper()
	before := w.state()
	said := w.inPlace(script).OK().Has("asb undo").Stderr
	id := said[strings.LastIndex(said, "snap_"):][:len("snap_001")]
	after := w.state()
	w.undo().OK()
	w.isIn(before, "after the undo")
	if strings.Contains(script, ".git/objects") {
		return // no apply breaks a repository again by taking objects from it
	}
	w.apply(id).OK()
	w.isIn(after, "after applying again")
	w.undo(id).OK()
	w.isIn(before, "after the second undo")
}

func (g generator) gitStep() string {
	name := pick(g, "main", "one", "two", "deep/er")
	return pick(g, "git add -A", "git add -A; git commit -qm work", "git add -A; git commit -q --amend -m again",
		"git reset -q --hard HEAD~", "git checkout -qB "+name, "git branch "+name, "git branch -D "+name,
		"git tag -fam tag t-"+name, "git checkout -q --detach", "git stash -qu", "git stash drop",
		"git pack-refs --all", "git gc -q", "git reflog expire --expire=now --all; git gc -q --prune=now")
}

func (g generator) damage() string {
	someObject := fmt.Sprintf(`it=$(find .git/objects -type f | sort | sed -n '1h; %dh; ${g;p}'); chmod u+w $it; `,
		1+g.IntN(20))
	return pick(g, ":", ":", someObject+"rm $it", someObject+"echo bad > $it", "rm -rf .git", "rm -rf .git/objects",
		"rm -rf .git/refs .git/packed-refs",
		"echo bad > .git/"+pick(g, "index", "HEAD", "packed-refs", "refs/heads/main"), "rm .git/index",
		"chmod -R u+w .; rm -rf ./* .git")
}

// history mixes changes to files with git commands.
func (g generator) history(rounds int) string {
	var parts []string
	for range rounds {
		parts = append(parts, g.script(4), g.gitStep(), g.gitStep())
	}
	return strings.Join(append(parts, "true"), "\n")
}

// ASB_TEST_SEEDS sets how many seeds are tried. Each takes several snapshots, so the copy is reused.
func TestRandomChangesInPlaceAreUndone(t *testing.T) {
	seeds, _ := strconv.ParseUint(os.Getenv("ASB_TEST_SEEDS"), 10, 32)
	for seed := range max(seeds, 4) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			g := generator{rand.New(rand.NewPCG(seed, 15))}
			w := repo(t, "(\n"+g.script(25)+"\n)")
			for range 2 {
				w.sh(g.history(2))
				w.thereAndBack(g.history(3) + "\necho $$ >> changed\n" + g.damage() + "\ntrue")
			}
		})
	}
}

func TestAgentGetsASnapshot(t *testing.T) {
	w := repo(t, "echo 1 > tracked; echo build > .gitignore")
	w.sh("echo mine > untracked; echo secret > .env; mkdir build; echo object > build/o")
	w.agent()
	w.Inside("touch build/q").OK().Lacks("snap")
	w.Asb("--snapshot=false", "claude", "true").OK()
	w.Asb("runs", "--all", "--json").Prints("[]")
	w.Asb("claude", "git status; touch build/p").OK().Lacks("asb undo")

	before := w.state()
	w.Asb("claude", "rm -rf tracked untracked .gitignore .git; echo new > new; exit 3").
		Exits(3).
		Has("4 files changed", "asb diff snap_001", "asb undo")
	w.Host("grep -rl secret ~/.local/state/asb/projects").Prints("")
	w.Asb("diff", "snap_001").OK().Has("-mine\n", "+new\n").Lacks(".git/")
	w.Asb("show", "snap_001").OK().Has("in place", "untracked", "exit 3")
	w.Asb("undo").Exits(125).Has("--yes", "cannot tell your own edits")
	w.Asb("undo", "--dry-run").OK().Has("A\tuntracked", "D\tnew", "refs/heads/main")
	w.lacks("tracked")

	terminal := w.Terminal(w.Command(harness.Binary(), "undo"))
	terminal.Expect("A\tuntracked")
	terminal.Expect("[y/N]")
	terminal.Type("y\n")
	terminal.Expect("asb apply snap_001")
	terminal.Wait()
	w.isIn(before, "after the undo")
	w.sh("echo later > tracked")
	w.undo().OK().Has("snap_001 is already undone")
	w.holds("tracked", "later")
	w.Asb("runs", "--all").OK().Has("undone")
	w.Asb("clean").OK().Has("kept 1 run")
}

func TestUndoOfWhatIsNotThere(t *testing.T) {
	w := plain(t, "")
	w.undo().Exits(125).Has("nothing to undo", "--snapshot")
	w.undo("snap_007").Exits(125).Has(`no snapshot "snap_007"`)
	w.run("touch f").OK()
	w.undo("run_001").OK().Has("nothing to undo")
	w.inPlace("touch g").OK()
	w.undo("--", "f").Exits(125).Has("did not change f")
	w.apply("snap_001").OK().Has("already applied")
}

func TestUndoLeavesChangedAndNewIgnoredFiles(t *testing.T) {
	w := repo(t,
		"mkdir out; echo 1 | tee out/tracked out/built; git init -q; git add out/tracked; echo out > .gitignore")
	w.inPlace("echo hide > .gitignore; touch hide out/new; echo 2 | tee out/tracked out/built").OK()
	w.undo().OK()
	w.sh("ls . out; cat out/tracked out/built").Prints(".:\nout\n\nout:\nbuilt\nnew\ntracked\n1\n2")
}

func TestUndoTakesPathsAndFindsConflicts(t *testing.T) {
	w := repo(t, "echo 1 | tee a b c")
	w.inPlace("echo 2 | tee a b c; git commit -qam work").OK()
	w.undo("--", "a").OK()
	w.sh("cat a b; git log --format=%s; echo mine | tee a b; git commit -qm later b").Prints("1\n2\nwork\nfirst\nmine")
	w.undo().
		Exits(125).
		Has("conflict: b", "conflict: .git/refs/heads/main", "conflict: .git/index").
		Lacks("conflict: a", "logs")
	w.holds("c", "2")
	w.undo("--skip-conflicts").OK()
	w.sh("cat a b c; git fsck; git log --format=%s").Prints("mine\nmine\n1\nlater\nwork\nfirst")
}

func TestUndoAfterTheUserHasUsedGit(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git branch old")
	w.inPlace("echo 2 > f; git commit -qam work; git tag -am v v1; git branch new; git branch -D old").OK()
	w.sh("git branch mine; git gc -q; touch f; git status")
	w.undo().OK()
	w.sh("git fsck --no-dangling; git status -s; git for-each-ref --format='%(refname:short) %(subject)'").
		Prints("main first\nmine work\nold first")
	w.apply("snap_001").OK()
	w.sh("git fsck; git status -s; git for-each-ref --format='%(refname:short) %(subject)'").
		Prints("main work\nmine work\nnew work\nv1 v")
}

func TestUndoLeavesTheCommandsObjects(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.inPlace("git tag -am v v1").OK()
	w.sh("touch -t 200001010000 f; git status")
	w.undo().OK()
	w.sh("git tag; git fsck | cut -d' ' -f1,2").Prints("dangling tag")
}

func TestUndoBringsBackWhatGitHasPruned(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh(`git branch side $(git commit-tree -m side HEAD^{tree}); echo stashed > f; git stash -q
		echo staged > g; git add g`)
	w.inPlace("git branch -D side; git stash drop; git reset -q --hard").OK()
	w.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	w.undo().OK()
	w.sh("git fsck --no-dangling; git log --format=%s side; git show stash:f :g").Prints("side\nstashed\nstaged")
}

func TestUndoDoesNotPointARefAtNothing(t *testing.T) {
	w := repo(t, "")
	w.sh(`head -c 300000 /dev/urandom > f; git add f; git branch side $(git commit-tree -m side $(git write-tree))
		git gc -q`)
	w.Write("~/.config/asb/config.yaml", "review:\n  max_snapshot_size: 200k\n")
	w.inPlace("git branch -D side; git rm -q --cached f").OK().Has("left out of the snapshot", ".pack")
	w.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	w.undo().Exits(125).Has("git has since removed its commit", "conflict: .git/index: git has since removed")
	w.undo("--skip-conflicts").OK()
	w.sh("git fsck")
}

func TestUndoNamesTheCommitOfARefThatHasMoved(t *testing.T) {
	w := repo(t, "")
	mine := strings.TrimSpace(w.sh("git commit -q --allow-empty -m mine; git rev-parse HEAD").Stdout)
	w.inPlace("git reset -q --hard HEAD~").OK()
	w.sh("git commit -q --allow-empty -m later; git reflog expire --expire=now --all; git gc -q --prune=now")
	w.undo("--skip-conflicts").OK().Has("git branch NAME " + mine)
	w.sh("git branch NAME " + mine + "; git fsck; git log --format=%s -1").Prints("later")
}

func TestUndoInALinkedWorktree(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git worktree add -q ~/linked; git worktree add -q ~/other")
	w.Project = w.Path("~/linked")
	w.thereAndBack("echo 2 > f; git commit -qam work; git branch more; git gc -q")

	agent := w.pauseIn([]string{"exec", "--snapshot"}, "echo 3 > f; git commit -qam work")
	w.sh(
		"for dir in ~/other $(git rev-parse --git-common-dir)/..; do cd $dir; echo 4 > f; git commit -qam theirs; done")
	agent.finish().OK()
	w.undo().OK().Has("another worktree's")
	w.sh(`git fsck --no-dangling; git status -s; git -C ~/other status -s
		git for-each-ref --format='%(refname:short) %(subject)'`).
		Prints("linked first\nmain theirs\nother theirs")
}

func TestUndoInSubmodulesAndNestedRepositories(t *testing.T) {
	w := repo(t,
		`git init -q ~/lib; (cd ~/lib; echo 1 > f; git add f; git commit -qm lib); git init -q
			git submodule -q add ~/lib sub`)
	w.sh("git clone -q ~/lib nested; echo 'echo hook' > nested/.git/hooks/pre-commit")
	w.thereAndBack("cd sub; echo 2 > f; git commit -qam work; cd ..; git commit -qam bump")
	w.thereAndBack("rm -rf sub nested .git || true")
	w.thereAndBack("git init -q made; git -C made commit -q --allow-empty -m made; git worktree add -q tree")
}

func TestUndoWritesNothingThatTheProtectionsStop(t *testing.T) {
	w := repo(t, "")
	w.sh("git init -q nested; echo secret > .env; echo 1 > notes")
	const plant = `echo evil > nested/.git/hooks/post-checkout; git -C nested config core.fsmonitor evil
		echo 2 > notes; mkdir new; echo key > new/.env`
	killed := w.pauseIn([]string{"exec", "--snapshot"}, plant)
	w.sh("echo changed > .env; git config alias.mine status")
	harness.Must(t, killed.Cmd.Process.Kill())
	killed.finish()
	harness.Eventually(t, "the undo", func() bool { return w.undo().Status == 0 && w.Read("notes") == "1\n" })
	w.sh("cat .env new/.env; git config alias.mine; rm new/.env").Prints("changed\nkey\nstatus")
	w.apply("snap_001").OK()
	w.sh("cat notes; ls -A new; ! grep -r evil nested").Prints("2")

	// While another sandbox runs, a hook may be one that its watcher has yet to move.
	w.sh("echo hook > nested/.git/hooks/pre-commit")
	w.Asb("start").OK()
	w.inPlace("rm -rf nested notes").OK()
	w.Asb("stop").OK()
	w.Write(".asb.yaml", "filesystem:\n  deny_read: [notes]\n")
	w.undo().OK().Has("nested/.git/hooks/pre-commit is left as it is", "notes is left as it is")
	w.lacks("nested/.git/hooks/pre-commit", "notes")
	w.sh("test -f nested/.git/HEAD")
}

func TestUndoOfClosedFiles(t *testing.T) {
	w := plain(t, "mkdir d; echo 1 | tee f d/f")
	before := snapshot(t, w.Project, false)
	w.inPlace("echo 2 | tee f d/f; chmod 0 f d/f d").OK()
	w.Asb("undo", "-n").OK()
	w.sh("ls -l | cut -c1-10 | tail -2").Prints("d---------\n----------")
	w.undo().OK()
	before.equal(t, "the tree", snapshot(t, w.Project, false))
}

func TestSnapshotInALongLivedSandbox(t *testing.T) {
	w := plain(t, "echo 1 > f")
	w.agent()
	w.Asb("start", "--", "claude", "echo 2 > f; touch ready; sleep 1000").OK()
	w.Await("ready")
	w.Asb("diff", "snap_001").OK().Has("+2", "still running")
	w.undo().Exits(125).Has("still running")
	w.Asb("sh", "true").OK().Has("a sandbox of its own").Lacks("snap_")
	w.Asb("sh", "claude", "echo 3 > f").OK().Has("asb diff snap_002")
	w.undo().OK()
	w.holds("f", "2")
	w.Asb("stop").OK()
	w.undo().OK()
	w.holds("f", "1")
}

func TestUndoOfAnApply(t *testing.T) {
	w := repo(t, "seq 40 > n; echo 1 > gone; mkdir out; echo 1 > out/o; echo out > .gitignore")
	w.run(`sed -i 's/^2$/two/' n; rm gone; mkdir d; ln -s ../n d/link; echo 2 > out/o; git commit -qam work
		git tag v1`).
		OK()
	w.sh("sed -i 's/^30$/mine/' n")
	before := w.state()
	w.apply("--", "gone").OK()
	w.apply("--merge", "--ignored").OK()
	after := w.state()
	w.undo().OK().Has("undid run_001", "asb apply run_001")
	before.files.equal(t, "the tree after the undo", w.state().files)
	w.sh("git for-each-ref --format='%(refname)'").Prints("refs/heads/main")
	w.undo().OK().Has("already undone")
	w.apply("--merge", "--ignored").OK()
	w.isIn(after, "after applying again")

	w.sh("echo later >> n; git branch -f asb/run_001 main")
	w.undo().Exits(125).Has("conflict: n", "conflict: .git/refs/heads/asb/run_001")
}

func TestRepositoryThatIsAppliedAgainIsStillASandboxs(t *testing.T) {
	w := repo(t, "")
	w.inPlace("git init -q made").OK()
	w.undo().OK()
	w.apply("snap_001").OK()
	w.sh("echo 'filesystem: {cwd: ro}' > .asb.yaml; git init -q mine; cd mine; asb touch new").OK()
	w.sh("cd made; ! asb touch new")
}

func TestUndoOfTrackedHooksAndSettings(t *testing.T) {
	w := repo(t, "mkdir hooks; echo true > hooks/pre-commit; echo '# ours' > .asb.yaml")
	w.sh("git config core.hooksPath hooks; echo hook > .git/hooks/mine")
	before := w.state()
	w.inPlace("rm -rf hooks .asb.yaml .git || true").OK()
	w.undo().OK()
	w.isIn(before, "after the undo")
}

// Git finds such an edit only because the index is no newer than the file.
func TestUndoHidesNoEditFromGitStatus(t *testing.T) {
	w := repo(t, "echo 1 | tee a b")
	w.sh(
		`git config core.trustctime false; touch -t 200001010000 a; git add a; echo 2 > a
			touch -t 200001010000 a .git/index`)
	w.inPlace("echo 2 > b; git add b").OK()
	w.undo().OK()
	w.sh("git diff --name-status").Prints("M\ta")
}

func TestUndoOfADroppedStash(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("for n in 2 3; do echo $n > f; git stash -q; done")
	w.thereAndBack("git stash drop 'stash@{1}'")
}

func TestUndoLeavesABranchThatWasCheckedOutAfterwards(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.inPlace("git branch one; git branch two; git branch three; echo 2 > f").OK()
	w.sh("git checkout -q one; git worktree add -q ~/other two")
	w.undo().OK().Has("refs/heads/one is left as it is: a branch that is checked out")
	w.sh("git status -s; git for-each-ref --format='%(refname:short)'").Prints("main\none\ntwo")
}

func TestUndoOfAFirstCommit(t *testing.T) {
	w := plain(t, "git init -q; echo 1 > f")
	w.thereAndBack("git add f; git commit -qm first")
}

func TestUndoKeepsTheObjectsThatARunBuildsOn(t *testing.T) {
	w := repo(t, "echo 1 | tee a b")
	w.inPlace("echo 2 > a; git commit -qam one").OK()
	w.run("echo 2 > b; git commit -qam two").OK()
	w.undo("snap_001").OK()
	w.apply("run_001").OK()
	w.sh("git fsck; git log --format=%s asb/run_001").Prints("two\none\nfirst")
}

func TestUndoLeadsGitToNothingThatWasPlanted(t *testing.T) {
	const link = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),node_modules/x; "
	const plant = `git init -q node_modules/x; cd node_modules/x; git commit -q --allow-empty -m x
		git config core.fsmonitor 'touch ~/canary; false'`
	check := func(w world, result harness.Result) {
		result.OK().Has("node_modules/x/.git/config appeared or changed", "asb accept")
		w.sh("git status -s; test ! -e ~/canary").Has("node_modules/x")
		w.sh("(" + plant + "); git status; test -e ~/canary")
	}
	t.Run("undo", func(t *testing.T) {
		w := repo(t, "")
		w.Inside(link).OK()
		w.inPlace("git rm -q --cached node_modules/x; " + plant).OK()
		check(w, w.undo())
	})
	t.Run("apply again", func(t *testing.T) {
		w := repo(t, "")
		w.inPlace(link).OK()
		w.undo().OK()
		w.Inside(plant).OK()
		check(w, w.apply("snap_001"))
	})
}

func TestUndoLeavesTheUsersOwnHooksWhereTheyAre(t *testing.T) {
	w := repo(t, "")
	w.sh(
		`git init -q nested; echo mine | tee nested/.git/hooks/pre-commit .git/hooks/pre-commit
			git config core.pager mine`)
	w.Inside("git config user.name someone").OK()
	w.inPlace("rm nested/.git/HEAD .git/HEAD").OK()
	w.undo().OK().Lacks("warning")
	w.sh("cat nested/.git/hooks/pre-commit .git/hooks/pre-commit; git config core.pager").Prints("mine\nmine\nmine")
}
