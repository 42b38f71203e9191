package review_test

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"asb/test/harness"
)

func TestUntouchedProjectIsNotReadAgain(t *testing.T) {
	w := repo(t, "echo 1 > f; echo secret > .env")
	const baseline = "ls -i ~/.local/state/asb/projects/*/copies/*/baseline"
	for range 2 {
		time.Sleep(30 * time.Millisecond) // until the files are no longer too fresh to trust
		w.Inside("true").OK()
	}
	before := w.sh(baseline).Stdout
	for range 3 {
		w.Inside("cat f").OK()
		w.sh(baseline + " | grep -F '" + before[:len(before)-1] + "'")
	}
}

func TestWipeIsUndoneInAnyKindOfRepository(t *testing.T) {
	const first = "echo 1 > f; git add f; git commit -qm first; "
	for name, script := range map[string]string{
		"SHA-256":     "git init -q --object-format=sha256; " + first,
		"split index": "git init -q; " + first + "git update-index --split-index",
		"packed":      "git init -q; " + first + "git gc -q; git commit-graph write; git multi-pack-index write",
		"shallow": "git init -q ~/far; (cd ~/far; " + first +
			"git commit -q --allow-empty -m second); git clone -q --depth 1 file://$HOME/far .",
		"linked": "git init -q ~/main; (cd ~/main; " + first + "git worktree add -q $OLDPWD)",
	} {
		t.Run(name, func(t *testing.T) {
			w := plain(t, script)
			w.Inside("rm f; git checkout -q f").OK().Silent()
			before := w.state()
			w.Inside("cd $(git rev-parse --git-common-dir); rm -rf objects refs *index* packed-refs shallow; true").
				OK().Has("is gone")
			w.undo().OK()
			w.isIn(before, "after the undo")
		})
	}
}

func TestSQLiteSurvivesAClean(t *testing.T) {
	harness.Need(t, "python3")
	w := repo(t, "printf '\\357\\273\\277*.db*\\r\\n' > .gitignore")
	const open = `python3 -c "import os, sqlite3; db = sqlite3.connect('x.db', isolation_level=None)` + "\n"
	w.sh(open + `db.executescript('pragma journal_mode=wal; create table t(x); insert into t values (7)'); os._exit(0)"
		test -s x.db-wal`)
	w.Inside("git clean -qfdx").OK().Has("is gone: x.db;")
	w.undo().OK()
	w.sh(open + `print(db.execute('select x from t').fetchone()[0])"`).Prints("7")
}

func TestManyCommandsAtOnce(t *testing.T) {
	w := repo(t, "")
	w.sh("for i in $(seq 8); do echo mine $i > f$i; done")
	var all []*harness.Process
	for i := 1; i <= 8; i++ {
		all = append(all, w.Start(w.Command(harness.Binary(), "exec", "rm", fmt.Sprint("f", i))))
	}
	for _, p := range all {
		p.Wait().OK().Has("is gone")
	}
	w.sh(`for id in $(asb runs --all | grep -o 'snap_[0-9]*'); do asb undo $id --yes; done; cat f? | wc -l`).Prints("8")
}

func TestSnapshotEndsHoweverTheCommandDoes(t *testing.T) {
	w := repo(t, "")
	for script, status := range map[string]int{"kill -9 $$": 137, "sleep 1000": 124, "chmod 0 .": 0} {
		w.sh(`echo mine > "$(printf 'a\033[2Jb')"`)
		flags := map[int][]string{124: {"--timeout", "5s"}}[status]
		w.Inside("rm a*; "+script, flags...).Exits(status).Has(`is gone: "a\033[2Jb"`).Lacks("\x1b")
		w.Run(w.inHome("chmod 755 project")).OK()
		w.undo().OK()
		w.sh("cat a*").Prints("mine")
	}
}

func TestInstallCanBeUndone(t *testing.T) {
	w := repo(t, `echo '{"dependencies": {}}' > package.json; echo node_modules > .gitignore`)
	w.Write("~/.local/bin/npm", `#!/bin/sh
		mkdir -p node_modules/p; touch node_modules/p/f; echo '{"dependencies": {"p": "1"}}' > package.json`)
	w.agent()
	w.sh("asb npm install p; grep -c '\"p\"' package.json").Prints("1").Lacks("undo")
	w.undo("snap_001").OK()
	w.sh("git status -s").Prints("")
}

// inHome returns a script that does not need to enter the project.
func (w world) inHome(script string) *exec.Cmd {
	cmd := w.Command("sh", "-c", script)
	cmd.Dir = w.Home
	return cmd
}

func TestDirectoryThatWasClosedSinceIsAConflict(t *testing.T) {
	w := plain(t, "mkdir d; echo 1 | tee a d/b")
	w.inPlace("echo 2 | tee a d/b").OK()
	w.sh("chmod 555 d")
	w.undo().Exits(125).Has("conflict: d/b: its directory is now read-only", "the other version is")
	w.holds("a", "2")
	w.sh("chmod 755 d; asb undo --yes; cat a d/b").Prints("1\n1")
}
