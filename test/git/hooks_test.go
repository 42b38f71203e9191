package git

import (
	"runtime"
	"testing"

	"asb/test/harness"
)

func linuxOnly(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("macOS has no private copies")
	}
}

// install is a script that writes a hook which says its words.
func install(path, words string) string {
	return "printf '#!/bin/sh\\necho " + words + "\\n' > " + path + " && chmod +x " + path
}

const commit = "git commit -q --allow-empty -m x"

func TestHooksAreAPrivateCopy(t *testing.T) {
	linuxOnly(t)
	for name, c := range map[string]struct{ before, dir string }{
		"usual":     {"", ".git/hooks"},
		"missing":   {"rm -r .git/hooks", ".git/hooks"},
		"hooksPath": {"mkdir -p .husky/_ && git config core.hooksPath .husky/_", ".husky/_"},
		"not made":  {"mkdir .husky && git config core.hooksPath .husky/_", ".husky/_"},
		"global":    {"mkdir ~/hooks && git config --global core.hooksPath '~/hooks'", "~/hooks"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Host(c.before).OK()
			existed := w.Exists(c.dir)
			w.Inside("mkdir -p "+c.dir+" && "+install(c.dir+"/pre-commit", "hook ran")+" && "+commit).
				OK().
				Has("hook ran", "pre-commit", "asb accept")
			if w.Exists(c.dir) != existed {
				t.Errorf("%s was made or removed on the host", c.dir)
			}
			w.Host(commit).OK().Silent()
			w.Inside(commit).OK().Has("hook ran").Lacks("asb:")
			w.Asb("accept", "--yes").OK().Has("+ echo hook ran")
			w.Host(commit).OK().Has("hook ran")
			w.Inside(install(c.dir+"/pre-commit", "hook ran")).OK().Silent()
			w.Inside("rm " + c.dir + "/pre-commit").OK().Has("pre-commit")
			w.Inside(commit).OK().Has("hook ran")
		})
	}
}

func TestNewerHookOnTheHostWins(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Inside(install(".git/hooks/pre-commit", "from inside")).OK()
	during(w, install(".git/hooks/pre-commit", "from outside"), until("grep -q outside .git/hooks/pre-commit")).
		OK().Lacks("pre-commit")
	w.Inside(commit).OK().Has("from outside")
}

func TestHooksOfARunReachNoOtherSandbox(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	w.Host(install(".git/hooks/post-commit", "the users own")).OK()
	script := install(".git/hooks/pre-commit", "hook ran") + " && " + commit + " && git config core.hooksPath x"
	w.Asb("run", "--", "sh", "-c", script).
		OK().
		Has("hook ran", "the users own", "asb accept")
	w.Asb("apply", "--yes").OK()
	w.Inside(commit).OK().Has("the users own").Lacks("hook ran")
	w.Asb("accept", "--yes", ".git/hooks").OK()
	w.Host(commit).OK().Has("hook ran")
}

func TestHooksDirectoryThatTheHostReplacesIsWatched(t *testing.T) {
	linuxOnly(t)
	w := repository(t)
	during(w, "rm -r .git/hooks && mkdir .git/hooks", install(".git/hooks/pre-commit", "hook ran")).
		OK().Has("it is moved to")
	w.Host(commit).OK().Silent()
}

func TestTrackedHooksTakeACheckoutAndAreNamed(t *testing.T) {
	w := repository(t)
	w.Host("git config core.hooksPath ci/hooks && git branch bare && mkdir -p ci/hooks").OK()
	w.Host(install("ci/hooks/pre-commit", "first") + " && git add . && git commit -qm h && git switch -qc other").OK()
	w.Host(install("ci/hooks/pre-commit", "second") + " && git commit -qam h && git switch -q bare").OK()
	w.Inside("git switch -q main && git status -s").OK().Prints("").Has("run by git on the host: ci/hooks/pre-commit")
	w.Inside("git merge -q other && git status -s && "+commit).
		OK().
		Prints("").
		Has("second", "run by git on the host: ci/hooks/pre-commit")
	w.Host("git status -s").OK().Prints("")
	w.Inside(commit).OK().Lacks("asb:")
	// One that git does not show, and one that would run before the user could read it.
	w.Inside(install("ci/hooks/post-commit", "planted") + "; " + install("ci/hooks/post-index-change", "planted") +
		"; git add ci/hooks/post-index-change; true").Has("it is moved to")
	w.Host("touch file; git status; " + commit).OK().Lacks("planted")
	w.Asb("run", "--", "sh", "-c", install("ci/hooks/pre-commit", "planted")+" && echo two > file").OK()
	w.Asb("apply", "--yes").OK().Has("ci/hooks/pre-commit")
	w.Host("cat file; "+commit).OK().Has("two", "second")
}

func TestGlobalHooksHoldInside(t *testing.T) {
	w := repository(t)
	w.Write("~/dotfiles/scan", "#!/bin/sh\n! git diff --cached | grep -q KEY\n")
	w.Write("~/dotfiles/other", "private")
	w.Host(`chmod +x ~/dotfiles/scan && mkdir ~/hooks && ln -s ../dotfiles/scan ~/hooks/pre-commit &&
		git config --global core.hooksPath ~/hooks`).OK()
	w.Inside("echo two > file && git commit -qam two && ! cat " + w.Path("~/dotfiles/other")).OK()
	w.Inside("echo KEY > file && git commit -qam three").Fails()
	w.Inside("cd $(mktemp -d) && git init -q && echo KEY > f && git add f && git commit -qm one").Fails()
	w.Host("cp ~/dotfiles/scan ~/dotfiles/pre-commit && git config core.hooksPath ~/dotfiles").OK()
	w.Inside("git commit -q --allow-empty -m four").Has("out of view", "--ro")
}

func TestLFSPushHasItsObjects(t *testing.T) {
	linuxOnly(t)
	harness.Need(t, "git-lfs")
	const work = `git lfs track '*.bin' && echo large > m.bin && git add -A && git commit -qm m`
	for name, c := range map[string]struct{ before, inside, outside string }{
		"pushed inside":  {"true", "git lfs install && " + work + " && git push -q origin main", "true"},
		"pushed outside": {"true", work, "test -x .git/hooks/pre-push && git push -q origin main"},
		"global hooks": {
			"mkdir ~/hooks && git config --global core.hooksPath ~/hooks", work + " && git push -q origin main", "true",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Host("git lfs install --skip-repo && git init -q --bare ~/r.git").OK()
			w.Host("git remote add origin file://$HOME/r.git && " + c.before).OK()
			w.Inside(c.inside, "--rw", "../r.git").OK()
			w.Host(c.outside + " && cat ~/r.git/lfs/objects/*/*/*").OK().Has("large")
		})
	}
	t.Run("read-only hooks", func(t *testing.T) {
		w := repository(t)
		w.Host("git lfs install --skip-repo").OK()
		w.Inside(work, "--ro", ".git/hooks").Fails().Has("git lfs install outside")
		w.Host("git lfs install").OK()
		w.Inside(work, "--ro", ".git/hooks").OK()
	})
	t.Run("a look-alike stays inside", func(t *testing.T) {
		w := repository(t)
		w.Inside(`git lfs install && sed -i 's/This repository/$(id)/' .git/hooks/pre-push`).OK().Has("pre-push")
		w.Host("ls .git/hooks | grep -v sample").Prints("post-checkout\npost-commit\npost-merge")
	})
}
