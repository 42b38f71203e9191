package review_test

import "testing"

func TestCommitsArriveAsABranch(t *testing.T) {
	for name, init := range map[string]string{"sha1": "", "sha256": "git init -q --object-format=sha256"} {
		t.Run(name, func(t *testing.T) {
			w := repo(t, "seq 2000 > f; "+init)
			w.sh("git gc -q")
			gitDir := snapshot(t, w.Path(".git"), false)
			w.run(`for i in 1 2 3; do echo $i >> f; git commit -qam "step $i"; done; git gc -q
				git switch -qc side/work; git commit -q --allow-empty -m side; git switch -q main
				echo stashed > f; git stash -q; printf '\0' > uncommitted`).OK().Has("6 commits")
			gitDir.equal(t, "the git directory", snapshot(t, w.Path(".git"), false))
			w.sh("asb diff | git apply --check")
			w.apply().OK().Has("asb/run_001")
			w.apply().OK().Has("already applied")
			w.sh(`git fsck --strict --no-dangling
				git branch --format='%(refname:short) %(subject)' | cut -d' ' -f1,2; git show asb/run_001:f | cmp - f`).
				Prints("asb/run_001 step\nasb/run_001-side-work side\nasb/run_001-stash WIP\nmain first")
		})
	}
}

func TestAdoptingCommits(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.run("echo 2 > f; touch g; git add g; git commit -qam one; touch loose").OK()
	w.sh("asb apply --yes && git reset -q asb/run_001; git status --short").Prints("?? loose")
	w.run("echo 3 > f; git commit -qam two").OK()
	w.sh("git commit -q --allow-empty -m mine; asb apply --yes --commits && git merge -q --no-edit asb/run_002")
	w.holds("f", "3")
	w.apply().OK().Has("already applied")
}

func TestNoGitProgramOnTheHost(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.Write("~/trap/git", "#!/bin/sh\ntouch "+w.Path("~/git-was-run")+"\nexit 1\n")
	w.sh(`git=$(command -v git); PATH=~/trap:$PATH
		asb run -- sh -c "echo 2 > f; $git commit -qam work"; asb diff; asb apply --yes; asb clean`).Has("+2",
		"asb/run_001")
	w.lacks("~/git-was-run")
}

func TestOnlyCommitsAndTakenNames(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git branch asb/run_001; git pack-refs --all")
	w.run("echo 2 > f; git commit -qam work").OK()
	w.Write("f", "mine")
	w.apply().Exits(125).Has("--commits")
	w.sh("git branch").Lacks("run_001.2")
	w.apply("--commits").OK().Has("asb/run_001.2")
	w.sh("git log -1 --format=%s asb/run_001; git log -1 --format=%s asb/run_001.2; cat f").Prints("first\nwork\nmine")
}

func TestGitControlFilesNeverComeBack(t *testing.T) {
	w := repo(t, "mkdir hooks; git init -q; git config core.hooksPath hooks/active")
	gitDir := snapshot(t, w.Path(".git"), false)
	w.run(`git config core.fsmonitor evil; git config branch.main.remote x; echo evil > .git/info/attributes
		mkdir hooks/active; echo evil > hooks/active/pre-commit; git init -q nested; echo 1 > nested/f`).OK().
		Has("hooks/active/pre-commit is a protected path", "nested/.git is not brought back", "it is kept as")
	w.apply("--ignored").OK()
	gitDir.equal(t, "the git directory", snapshot(t, w.Path(".git"), false))
	w.lacks("hooks/active", "nested/.git")
	w.holds("nested/f", "1")
}

func TestBadObjectsAreRefused(t *testing.T) {
	for name, c := range map[string]struct{ script, says string }{
		"forged": {`echo a > a; echo b > b; git add a b; git commit -qm x
			at() { git rev-parse HEAD:$1 | sed 's|..|.git/objects/&/|'; }; cp -f $(at a) $(at b)`,
			"does not match its name"},
		"dot git": {`tree=$(printf '040000 tree %s\t.GIT\n' $(git rev-parse HEAD^{tree}) | git mktree)
			git update-ref HEAD $(git commit-tree -m x $tree)`, "unsafe entry"},
		"fifo": {`echo a > a; git add a; git commit -qm x; f=$(git rev-parse HEAD:a | sed 's|..|.git/objects/&/|')
			rm -f $f; mkfifo $f`, "missing"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repo(t, "touch f")
			gitDir := snapshot(t, w.Path(".git"), false)
			w.run(c.script+"; touch work").OK().Has("commits cannot be brought back", c.says, "it is kept as")
			w.apply().OK()
			w.holds("work", "")
			gitDir.equal(t, "the git directory", snapshot(t, w.Path(".git"), false))
			w.run("git fsck; git log --format=%s").OK().Prints("first")
		})
	}
}

func TestLinkedWorktree(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git worktree add -q ~/linked")
	gitDir := snapshot(t, w.Path(".git"), false)
	w.sh("cd ~/linked; asb run -- sh -ec 'echo 2 > f; git commit -qam work; git branch planted'").Has("1 commit")
	gitDir.equal(t, "the git directory", snapshot(t, w.Path(".git"), false))
	w.sh("cd ~/linked; asb apply --yes; git log --format=%s asb/run_001; cat f").Prints("work\nfirst\n2")
	w.sh("cd ~/linked; asb run -- git branch").Lacks("planted")
}

func TestSubmodule(t *testing.T) {
	w := repo(t,
		"git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m lib; git init -q; git submodule -q add ~/lib lib")
	w.run("cd lib; echo 1 > f; git add f; git commit -qm inner; cd ..; git commit -qam outer").OK().Has("2 commits")
	w.apply().OK()
	w.sh("git -C lib log -1 --format=%s $(git rev-parse asb/run_001:lib); cat lib/f").Prints("inner\n1")
}

func TestInsideASubmodule(t *testing.T) {
	w := repo(t,
		"git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m lib; git init -q; git submodule -q add ~/lib lib")
	gitDir := snapshot(t, w.Path(".git"), false)
	w.sh("cd lib; asb run -- git commit -q --allow-empty -m inner")
	gitDir.equal(t, "the git directory", snapshot(t, w.Path(".git"), false))
	w.sh("cd lib; asb apply --yes; git log -1 --format=%s asb/run_001").Prints("inner")
}
