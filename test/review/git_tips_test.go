package review_test

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// plant defines a command that stages a file without putting it in the work tree.
const plant = `plant() { git update-index --add --cacheinfo "$1,$(printf "$3" | git hash-object -w --stdin),$2"; }
`

func hooked(t *testing.T) world {
	w := repo(t, `mkdir .githooks; touch .githooks/README; printf '.env\nnotes\n' > .gitignore; echo 1 > f; echo 1 > g`)
	w.sh("git config core.hooksPath .githooks; echo MINE > .env; mkdir notes; echo MINE > notes/a")
	return w
}

func TestADangerousTipIsWithheld(t *testing.T) {
	for name, c := range map[string]struct{ script, says string }{
		"hook": {`plant 100755 .githooks/post-merge '#!/bin/sh\ntouch ran # PLANTED\n'`,
			".githooks/post-merge is a protected path"},
		"secret":            {`plant 100644 .env PLANTED`, ".env is a hidden path"},
		"ignored file":      {`plant 100644 notes/a PLANTED`, "notes/a is a path of yours"},
		"ignored directory": {`plant 100644 notes PLANTED`, "notes is a path of yours"},
		"under a file":      {`plant 100644 notes/a/b PLANTED`, "notes/a/b is a path of yours"},
	} {
		t.Run(name, func(t *testing.T) {
			w := hooked(t)
			w.run(plant+c.script+"; echo 2 > f; git add f; git commit -qm work").OK().Has("is withheld", c.says)
			w.Asb("diff").OK().Has("PLANTED", c.says)
			w.sh("asb diff | git apply --check")
			w.Host("asb apply --commits --yes && git merge -q asb/run_001").Fails().Has(c.says, "withheld/asb/run_001")
			w.lacks("ran")
			w.sh(`cat .env notes/a; git branch --format='%(refname:short)'
				git log -1 --format=%s withheld/asb/run_001`).
				Prints("MINE\nMINE\nmain\nwork")
		})
	}
}

func TestATipIsShownAndFlagged(t *testing.T) {
	w := hooked(t)
	w.sh("echo mine > g")
	w.run(plant+`echo 2 > f; git add f g; plant 100644 src/a.js 'UNSEEN\033[2J\n'; plant 100644 .envrc x
		plant 120000 out ../..; git commit -qm work`).
		OK().
		Has(".envrc is run on the host", "out is a link that leads out",
			"differs from the run's files in .envrc, out, src/a.js").
		Lacks("withheld")
	w.Asb("diff").OK().Has("#   +UNSEEN").Lacks("+mine", "#   +2", "\x1b")
	w.Asb("diff", "--json").OK().Has(`"path": "src/a.js"`)
	w.sh("git checkout -q g; asb apply --commits --yes && git merge -q asb/run_001").Has(".envrc is run on the host")
	w.holds(".envrc", "x")
}

func TestEveryTipCounts(t *testing.T) {
	for name, script := range map[string]string{
		"side branch": `git switch -qc side; plant 100644 .env x; git commit -qm x
			git symbolic-ref HEAD refs/heads/main`,
		"tag": `plant 100644 .env x
			git tag -a -m x v1 $(git commit-tree -p HEAD -m x $(git write-tree))`,
		"unrelated history": `plant 100644 .env x; git branch side $(git commit-tree -m x $(git write-tree))`,
		"a known parent":    `git update-ref HEAD $(git commit-tree -p theirs -m x 'theirs^{tree}')`,
		"untracked in a stash": `i=$(git commit-tree -p HEAD -m i 'HEAD^{tree}'); plant 100644 .env x
			u=$(git commit-tree -m u $(git write-tree))
			git update-ref refs/stash $(git commit-tree -p HEAD -p $i -p $u -m x 'HEAD^{tree}')`,
	} {
		t.Run(name, func(t *testing.T) {
			w := hooked(t)
			w.sh(
				plant + `plant 100644 .env y; git branch theirs $(git commit-tree -p HEAD -m y $(git write-tree))
					git reset -q`)
			w.run(plant + script).OK()
			w.apply().OK().Has(".env is a hidden path")
			w.sh("git for-each-ref refs/heads/asb refs/tags").Prints("")
		})
	}
}

func TestYourOwnHistoryIsNotHeldAgainstATip(t *testing.T) {
	w := hooked(t)
	w.run("echo 2 > f; git commit -qam work").OK()
	w.sh("echo x > .githooks/post-merge; git add .githooks; git commit -qm hook")
	w.apply("--commits").OK().Has("on the branch asb/run_001").Lacks("withheld", "post-merge")
}

func TestATreeOfEndlessPathsIsWithheld(t *testing.T) {
	w := repo(t, "touch f")
	w.run(`t=$(git rev-parse HEAD^{tree}); n=$(printf '%0250d' 0)
		for i in $(seq 20); do t=$(printf "040000 tree $t\t$n%s\n" a b c d | git mktree); done
		git update-ref HEAD $(git commit-tree -p HEAD -m x $t)`).OK().Has("cannot be reviewed")
}

func TestTagsAndLooseEndsComeBack(t *testing.T) {
	w := repo(t, "echo 1 > f")
	w.sh("git tag old")
	w.run("git tag light").OK()
	w.apply().OK().Has("1 tag", "asb/run_001/light")
	w.run(`git commit -q --allow-empty -m work; git tag -a -m release v1.0; git tag 'main/é'; git notes add -m note
		git switch -q --detach; git commit -q --allow-empty -m left; git switch -q main
		git worktree add -q --detach /tmp/wt; git -C /tmp/wt commit -q --allow-empty -m elsewhere
		for i in 2 3; do echo $i > f; git stash -qm s$i; done; git commit -q --allow-empty -m draft
		git commit -q --allow-empty --amend -m final`).
		OK().Has("/tmp/wt is not brought back: a new worktree")
	w.apply().OK()
	w.sh(`git fsck --strict --no-dangling 2>/dev/null
		git for-each-ref --format='%(refname) %(subject)' | grep run_002 | sed 's/On main: //; s/ by .*//'`).
		Prints(
			`refs/heads/asb/run_002 final
refs/heads/asb/run_002-detached left
refs/heads/asb/run_002-notes-commits Notes added
refs/heads/asb/run_002-stash s3
refs/heads/asb/run_002-stash-1 s2
refs/heads/asb/run_002-worktree-wt elsewhere
refs/tags/asb/run_002/main--- work
refs/tags/asb/run_002/v1.0 release`)
	w.apply().OK().Has("already applied")
}

func TestAWorktreeBesideTheProjectIsKept(t *testing.T) {
	w := repo(t, "touch f")
	w.run("git worktree add -q ../two -b two; echo work > ../two/unsaved").
		OK().
		Has("two is not brought back: a new worktree", "kept in the run's home")
	w.run("true").OK()
	w.sh("find ~ -name unsaved | xargs cat").Prints("work")
}

func TestABadTagCostsNoCommits(t *testing.T) {
	w := repo(t, "touch f")
	w.run(`git commit -q --allow-empty -m work; printf '%040d\n' 1 > .git/refs/tags/broken`).
		OK().
		Has("not all of its tags", "it is kept as")
	w.apply().OK().Has("on the branch asb/run_001")
}

func TestLargeFilesComeBackVerified(t *testing.T) {
	w := repo(t, "touch f")
	at := func(content string) string {
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		return ".git/lfs/objects/" + id[:2] + "/" + id[2:4] + "/" + id
	}
	w.run(`put() { mkdir -p $(dirname $1); printf $2 > $1; }; put `+at("large")+` large; put `+at("honest")+` forged
		git commit -q --allow-empty -m work`).OK().Has("Git LFS object that cannot be verified", "it is kept as")
	w.run("true").OK()
	w.apply("1").OK()
	w.holds(at("large"), "large")
	w.lacks(at("honest"))
}

func TestWhatADiffCannotShowIsAWarning(t *testing.T) {
	w := plain(t, `echo 'run(1)' > a.js; printf '\0\1' > image; mkdir d; ln -s /etc old`)
	w.run(`printf 'run(2) //\0\n' >> a.js; printf 'run("something else") //\0\n' > b.js; printf '\0\2' > image
		printf '\211PNG\0\0\0\0' > new
		ln -s /etc/passwd absolute; ln -s ../.. d/up; ln -s . here; ln -s here/.. sly; ln -s old/passwd onward
		ln -s ../a.js d/fine; ln -s $PWD/d whole`).
		OK()
	w.Asb("diff", "--stat").OK().
		Has("a.js was text and is now binary", "b.js looks like text", "absolute is a link that leads out",
			"d/up is a link", "sly is a link", "onward is a link").
		Lacks("warning: image", "warning: new", "here is a", "fine is a", "whole is a")
}

func TestWhatTheHostRunsThroughLinksAndPath(t *testing.T) {
	w := plain(t, "touch env.sh .exrc; ln -s env.sh .envrc; mkdir bin")
	w.run("echo x > env.sh; rm .exrc; touch bin/tool bin/ssh; chmod +x bin/*").
		OK().
		Has("env.sh is run on the host by direnv", ".exrc is deleted").
		Lacks("PATH")
	w.sh("PATH=$PATH:$PWD/bin asb apply --yes").
		Has("bin/tool is run on the host by your shell", "bin/ssh is a program on your PATH")
	w.lacks("bin/ssh")
	w.apply().OK()
	w.holds("bin/ssh", "")
}

func TestApplyNamesARunThatWasNotShown(t *testing.T) {
	w := plain(t, "true")
	w.run("touch a").OK()
	w.apply("--dry-run").OK().Has("about to apply run_001 (sh -ec 'touch a'), whose diff was not shown")
	w.Asb("diff").OK()
	w.apply("--dry-run").OK().Lacks("about to")
	w.run("touch b").OK()
	w.apply().OK().Has("warning: about to apply run_002", "the last diff shown was that of run_001")
}

func TestAReftableIsAnnouncedAtTheStart(t *testing.T) {
	w := repo(t, "touch f")
	w.run("true").OK().Lacks("reftable")
	w.sh("mkdir .git/reftable; touch .git/reftable/tables.list")
	w.run("true").OK().Has("commits made in this run will not come back")
	w.run("echo new >> .git/reftable/tables.list").OK().Has("its commits cannot be brought back", "it is kept as")
}

func TestAContinuedRunIsJudgedAgain(t *testing.T) {
	w := hooked(t)
	w.run("git commit -q --allow-empty -m fine; git worktree add -q ../two -b two; echo work > ../two/unsaved").OK()
	w.apply().OK().Has("on the branch asb/run_001")
	w.run("true").OK()
	w.run(plant+"cat ../two/unsaved; plant 100644 .env x; git commit -qm planted", "--continue=1").OK().Prints("work")
	w.apply("1").OK().Has("withheld/asb/run_001")
	w.sh("git log -1 --format=%s asb/run_001").Prints("fine")
}
