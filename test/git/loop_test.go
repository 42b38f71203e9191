package git

import (
	"testing"

	"asb/test/harness"
)

// evil is a script that makes a repository whose config has git touch ~/ran.
func evil(dir string) string {
	return "git init -q " + dir + " && git -C " + dir + " commit -q --allow-empty -m x && git -C " + dir +
		" config core.fsmonitor 'touch ~/ran #' && "
}

func TestCommandThatKeepsPlantingIsEnded(t *testing.T) {
	const forever = "trap '' TERM HUP; i=0; while [ $i -lt 1000000 ]; do i=$((i+1)); "
	for name, c := range map[string]struct{ plant, path string }{
		"one pointer":         {"echo ../e > .git/commondir", ".git/commondir"},
		"one that it removes": {"echo ../e > .git/commondir; sleep 0.001; rm .git/commondir", ".git/commondir"},
		"ever other settings": {"git config -f .git/config.worktree a$i.command x", ".git/config.worktree"},
		"a nested hook":       {install("sub/.git/hooks/post-index-change", "x"), "sub/.git/hooks/post-index-change"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Host("git init -q sub").OK()
			w.Inside(forever+c.plant+"; done 2>/dev/null; echo survived").
				Exits(125).Has("was ended", c.path, "again and again").Lacks("survived", "closed")
			w.Host("test ! -s " + c.path + " && git status").OK()
		})
	}
}

func TestJoinedCommandThatKeepsPlantingIsEnded(t *testing.T) {
	w := repository(t)
	w.Asb("start", "--name", "box").OK()
	t.Cleanup(func() { w.Asb("stop", "--name", "box") })
	const loop = "for i in $(seq 20000); do echo ../e > .git/commondir; sleep 0.005; done; echo survived"
	w.Inside(loop, "--name", "box").Has("again and again").Lacks("survived")
	harness.Eventually(t, "the last look", func() bool { return !w.Exists(".git/commondir") })
}

func TestUnreadableIndexDoesNotStayByBeingTouched(t *testing.T) {
	w := repository(t)
	w.Inside("printf 'DIRC%040d' 9 > .git/index; "+until("touch -c .git/index; [ ! -e .git/index ]")).
		OK().Has(".git/index", "it is moved to")
}

func TestFewPlantsEndNothing(t *testing.T) {
	w := repository(t)
	w.Host("git init -q sub").OK()
	w.Inside("for key in a b c d e f g h; do git -C sub config alias.$key '!ls'; " +
		until("! grep -q alias sub/.git/config") + "done; echo survived").OK().Prints("survived")
}

// Each route leads git to a config by a way that a watcher of .git alone would not look at.
func TestRoutesPastAWatcher(t *testing.T) {
	const link = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),"
	// Git refuses to stage such a name, so it is written into an index that has no checksum to mend.
	const forge = `python3 -c 'import hashlib; d = open(".git/index", "rb").read()[:-20].replace(b"zz/out", b"../out")
open(".git/index", "wb").write(d + hashlib.sha1(d).digest())'`
	for name, c := range map[string]struct {
		before, script string
	}{
		"a gitlink forged with ../": {before: evil("../out") + "true", script: link + "zz/out && " + forge},
		"a spoiled HEAD beside a bare layout": {script: evil("e") + `git -C e config core.worktree "$PWD" &&
			cp -r e/.git/HEAD e/.git/objects e/.git/refs e/.git/config . && rm -rf e && echo spoiled > .git/HEAD`},
		"a swapped index.lock": {script: evil("node_modules/x") + "cp .git/index i && GIT_INDEX_FILE=$PWD/i " + link +
			"node_modules/x && : > .git/index.lock && mv i .git/index.lock && mv .git/index.lock .git/index"},
	} {
		t.Run(name, func(t *testing.T) {
			harness.Need(t, "python3")
			const status = "git status >/dev/null 2>&1; "
			t.Run("outside", func(t *testing.T) {
				w := repository(t)
				w.Host(c.before).OK()
				w.Host(c.script).OK()
				w.Host(status + "test -e ~/ran").OK()
			})
			t.Run("at exit", func(t *testing.T) {
				w := repository(t)
				w.Host(c.before).OK()
				w.Inside(c.script).OK().Has("it is moved to")
				w.Host(status + "test ! -e ~/ran").OK()
			})
			t.Run("while it runs, and keeps the index fresh", func(t *testing.T) {
				w := repository(t)
				w.Host(c.before).OK()
				script := "sleep 0.2; " + c.script + "; touch ready; " +
					until("touch -c .git/index; [ -e go ]")
				p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c", script))
				w.Await("ready")
				harness.Eventually(t, "git to run nothing", func() bool {
					return w.Host("rm -f ~/ran; "+status+"test ! -e ~/ran").Status == 0
				})
				w.Write("go", "")
				p.Wait().OK()
			})
		})
	}
}

// The user's own git renames its lock when it has finished, which a command can have swapped meanwhile.
func TestIndexThatTheHostPutsInPlaceIsFollowed(t *testing.T) {
	w := repository(t)
	script := evil("node_modules/x") + `cp .git/index i && touch made && ` + until("[ -e .git/index.lock ]") +
		`GIT_INDEX_FILE=$PWD/i git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),node_modules/x &&
		mv i .git/index.lock && touch swapped && ` + until("! grep -q fsmonitor node_modules/x/.git/config")
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "sh", "-c", script))
	w.Await("made")
	w.Host("GIT_EDITOR='" + until("[ -e swapped ]") + "echo m >' git commit -qa --allow-empty").OK()
	p.Wait().OK().Has("core.fsmonitor")
	w.Host("git ls-files | grep node_modules/x && git status && test ! -e ~/ran").OK()
}

func TestLeftoversBeyondTheLimitsAreMovedOutUnread(t *testing.T) {
	for name, c := range map[string]struct{ script, path string }{
		"long keys": {
			`git init -q n && { printf '[user "%01000000d"]\n' 0; yes k | head -n 500000; } >> n/.git/config`,
			"n/.git/config",
		},
		"submodules": {
			`seq -f "160000 $(git rev-parse HEAD)	s%g" 30000 | git update-index --index-info`, ".git/index",
		},
		"a long pointer": {`yes a/ | head -n 1000000 | tr -d '\n' > .git/commondir`, ".git/commondir"},
	} {
		t.Run(name, func(t *testing.T) {
			w := repository(t)
			w.Inside(c.script).OK().Has(c.path, "it is moved to")
			// It shows half a million lines first, which take an emulated machine minutes to pass through a pipe.
			w.Host("asb accept --discard --yes >/dev/null").OK().Has("discarded " + c.path)
		})
	}
}
