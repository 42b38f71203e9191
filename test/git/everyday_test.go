package git

import "testing"

func TestHiddenFileIsNoPhantom(t *testing.T) {
	w := repository(t)
	w.Write(".env", "KEY=planted\n")
	w.Write("a [b]/.env.local", "KEY=planted\n")
	w.Write("~/.config/git/ignore", "*.swp\n")
	w.Inside(`set -e; touch x.swp; test -z "$(git status --porcelain)"
		echo two > file; echo new > new; git stash -qu; test ! -e new; git stash pop -q
		git add -A; git commit -qm two; git clean -qfd; git ls-files`).OK().Prints("file\nnew")
	w.Inside("git add -f .env").Fails()
	w.Host("git ls-files .env; cat .env").Prints("KEY=planted")
}

func TestTrackedHiddenFileIsNeverCommittedEmpty(t *testing.T) {
	w := repository(t)
	w.Host("echo planted > key.pem && git add key.pem && git commit -qm key").OK()
	w.Inside("cat key.pem; echo two > file; git add -A && git commit -qam two", "--hide", "*.pem").
		OK().
		Lacks("planted").
		Has("tracked by git")
	w.Host("git show HEAD:key.pem HEAD:file; git status --porcelain").Prints("planted\ntwo")
}

func TestTrackedHiddenDirectoryIsNeverCommittedAsDeleted(t *testing.T) {
	w := repository(t)
	w.Write("secrets/deep/key", "planted\n")
	w.Host("git add secrets && git commit -qm key").OK()
	w.Write("secrets/untracked", "planted\n")
	const work = "cat secrets/deep/key; ls secrets; echo two > file; git add -A && git commit -qam two"
	w.Inside(work, "--hide", "secrets/**").
		OK().
		Lacks("planted", "untracked")
	w.Host("git show HEAD:secrets/deep/key HEAD:file").Prints("planted\ntwo")
}

func TestCommitFromASubdirectory(t *testing.T) {
	w := repository(t)
	w.Write("sub/x", "x")
	w.Host("cd sub && asb exec -- sh -c 'echo two > ../file && git commit -qam two && basename $PWD'").
		OK().
		Prints("sub").
		Silent()
	w.Host("git log -1 --format='%s %ae'").Prints("two ada@example.com")
}

func TestCommitInALinkedWorktree(t *testing.T) {
	w := repository(t)
	w.Host("git worktree add -q ../linked && asb exec -- sh -c 'echo warm > ~/cache'").OK()
	main := w.Project
	w.Project = w.Path("~/linked")
	w.Inside("echo two > file && git commit -qam two && cat ~/cache").OK().Prints("warm").Silent()
	w.Host("git log -1 --format=%s").Prints("two")
	w.Inside("cat " + main + "/file").Fails()
	for _, attempt := range []string{
		"echo x > .git", "rm .git", "echo /x > ../project/.git/worktrees/linked/commondir",
	} {
		w.Inside(attempt).Fails()
	}
	w.Inside("echo x > ../project/.git/hooks/pre-commit").OK().Has("not on the host")
	w.Host("test -e ../project/.git/hooks/pre-commit").Fails()
}

func TestCommitInASubmodule(t *testing.T) {
	w := repository(t)
	w.Host("git clone -q . ../lib && git submodule -q add ../lib lib && git commit -qm lib").OK()
	w.Write("lib/.env", "planted")
	w.Inside(`cd lib && cat .env && echo two > file && git add -A && git commit -qm two && git ls-files`).
		OK().
		Prints("file")
	w.Inside("echo x > .git/modules/lib/hooks/pre-commit").OK().Has("not on the host")
	w.Host("test -e .git/modules/lib/hooks/pre-commit").Fails()
	w.Project = w.Path("lib")
	w.Inside("echo three > file && git commit -qam three && ! cat ../file").OK()
	w.Host("git log --format=%s").Prints("three\ntwo\none")
}

func TestTrackingGoesBack(t *testing.T) {
	w := repository(t)
	w.Host(`git clone -q --bare --no-hardlinks . ../origin.git && git remote add origin ../origin.git &&
		git push -q origin main:theirs && git fetch -q &&
		echo '# mine' >> .git/config`).
		OK()
	w.Inside(`set -e; git switch -q theirs; git switch -qc old; git push -qu origin old; git branch -m old new
		git remote add other ../origin.git; git switch -qc elsewhere; git push -qu other elsewhere
		git config core.fsmonitor evil; git config core.fsmonitor`, "--rw", "../origin.git").
		OK().Has("evil", "core.fsmonitor", "remote.other.url", "branch.elsewhere.remote")
	w.Host("git rev-parse --abbrev-ref theirs@{u} new@{u}").Prints("origin/theirs\norigin/old")
	w.Host("cat .git/config").Has("# mine").Lacks("evil", "other", "elsewhere", `"old"`)
	w.Inside("git branch -qD new").OK().Silent()
	w.Host("cat .git/config").Has(`"theirs"`).Lacks(`"new"`)
}

func TestSubmoduleUpdateInit(t *testing.T) {
	w := repository(t)
	w.Host("git clone -q . ../lib && git submodule -q add ~/lib lib && git commit -qm lib && git clone -q . ../fresh").
		OK()
	w.Project = w.Path("~/fresh")
	w.Inside("git submodule -q update --init && cat lib/file", "--ro", "../lib").
		OK().
		Has("one", "submodule.lib.url").
		Lacks("it is moved to")
	w.Host("git -C lib log --format=%s").Prints("one")
}

func TestSiblingWorktreesSurvivePruning(t *testing.T) {
	w := repository(t)
	w.Host("set -e; for dir in ../near ../../far ../gone; do git worktree add -q $dir; done; rm -r ../gone").
		OK()
	w.Inside("git worktree prune && git -c gc.worktreePruneExpire=now gc -q && ! cat ../near/file ../../far/file").OK()
	w.Host("ls .git/worktrees; git -C ../near status --porcelain").OK().Prints("far\nnear")
}

func TestNewWorktreeDoesNotVanishSilently(t *testing.T) {
	w := repository(t)
	w.Inside("git worktree add -q .trees/here && git worktree add -q .trees/brief && git worktree remove .trees/brief").
		OK().
		Silent()
	r := w.Inside("git worktree add -q ../x && echo work > ../x/file").OK().Has("in the private home")
	w.Host(hinted(t, r.Stderr, "mv ")).OK()
	w.Host("git -C ../x status --porcelain").Prints("M file")
}

func TestIdentityFromIncludeIfAndSigning(t *testing.T) {
	w := repository(t)
	w.Write("~/.gitconfig", w.Read("~/.gitconfig")+`[includeIf "gitdir:~/project/"]
	path = .gitconfig-work
[includeIf "gitdir:~/other/"]
	path = .gitconfig-other
[alias]
	last = log -1 --format=%ae
[http]
	extraHeader = planted
[url "https://planted@example.com/"]
	insteadOf = ex:
`)
	w.Write("~/.gitconfig-work", "[user]\nemail = work@example.com\n[commit]\ngpgsign = true\n")
	w.Write("~/.gitconfig-other", "[user]\nemail = other@example.com\n")
	w.Inside("git config -l").OK().Silent().Lacks("planted")
	w.Inside("git commit -q --allow-empty -m two && git last").OK().Prints("work@example.com").Has("unsigned")
}

func TestProtectionReturnsWhenTheHostReplacesAFile(t *testing.T) {
	w := repository(t)
	w.Write(".env", "KEY=old\n")
	w.Inside("true").OK()
	during(
		w,
		"sed -i s/old/planted/ .env && git config user.name Grace",
		until("[ ! -s .env ] && [ -L .git/config ]")+"cat .env; "+
			until("git config core.pager evil 2>/dev/null"), // the lock is taken while the copy follows the host
	).OK().Lacks("planted").Has(".env", ".git/config")
	w.Host("git config -l --local").Has("Grace").Lacks("evil")
}
