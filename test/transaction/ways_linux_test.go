package transaction_test

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/test/harness"
)

func ways() map[string]func(*world) {
	return map[string]func(*world){
		"layer":                        func(*world) {},
		"layer on another file system": stateInMemory,
		"copy":                         mountBelow,
	}
}

func stateInMemory(w *world) {
	dir, err := os.MkdirTemp("/dev/shm", "state")
	harness.Must(w.T, err)
	w.T.Cleanup(func() { _ = nofollow.RemoveAll(dir) })
	w.Env = append(w.Env, "XDG_STATE_HOME="+dir)
	w.copies = unix.Setxattr(dir, "user.probe", nil, 0) != nil // before Linux 6.6 a tmpfs takes no layer
}

// mountBelow has asb find a mount in the project, over which the kernel lays no overlay.
func mountBelow(w *world) {
	harness.Need(w.T, "unshare", "mount")
	w.sh("mkdir .git/mounted")
	w.Write("~/below", `#!/bin/sh -e
exec unshare -Urm sh -ec 'mount -t tmpfs tmpfs .git/mounted; exec unshare -U "$@"' - \
	--map-user=$(id -u) --map-group=$(id -g) "$@"
`)
	w.prefix, w.copies = []string{w.Path("~/below")}, true
}

func TestEachWayIsTaken(t *testing.T) {
	everyWay(t, "", func(w world) {
		result := w.install("stat -f -c %T .").OK()
		if !w.copies {
			result.Prints("overlayfs")
		} else {
			result.Lacks("overlay")
		}
	})
}

func TestInstallInALinkedWorktree(t *testing.T) {
	w := repo(t, "")
	w.sh("git worktree add -q ~/linked")
	common := w.Path(".git")
	w.Project = w.Path("~/linked")
	w.install(`mkdir node_modules; git status -s; git config core.pager less; cd ` + common + `
		echo 'echo hooked' > hooks/pre-commit; echo sum > info/checksum; rm -rf refs/heads objects/??`).OK()
	w.sh("test -d node_modules; git fsck; git log --format=%s").Prints("first")
	w.sh("test ! -e " + common + "/hooks/pre-commit")
	w.Asb("accept", "--dry-run").OK().Has("core.pager", "echo hooked")
}

func TestHooksThatAnInstallSetsUpWaitForTheUser(t *testing.T) {
	everyWay(t, "", func(w world) {
		const husky = `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_
			printf '#!/bin/sh\necho hook ran\n' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`
		const commit = "git commit -q --allow-empty -m more 2>&1"
		w.install(husky).OK().Has("core.hookspath").Lacks("held back")
		w.sh(commit).Prints("")
		w.Asb("accept", "--yes").OK().Has("echo hook ran")
		w.sh(commit).Prints("hook ran")
		w.install(husky).OK().Silent()
		w.install("echo 'echo planted' >> .husky/_/pre-commit").OK().Has(".husky/_/pre-commit")
		w.sh(commit).Prints("hook ran")
	})
}

func TestTheProjectsNameStaysTheSame(t *testing.T) {
	everyWay(t, "", func(w world) { w.install("pwd -P").OK().Prints(w.Project) })
}

func TestAReadOnlyShareInTheProjectHolds(t *testing.T) {
	everyWay(t, "mkdir -p node_modules/fixed/open; echo 1 > node_modules/fixed/f", func(w world) {
		w.install("! echo 2 > node_modules/fixed/f; echo 3 > node_modules/fixed/open/g; echo 4 > node_modules/h",
			"--ro", "node_modules/fixed", "--rw", "node_modules/fixed/open").OK()
		w.sh("cd node_modules; cat fixed/f fixed/open/g h").Prints("1\n3\n4")
	})
}
