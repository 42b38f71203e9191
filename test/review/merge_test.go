package review_test

import (
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

const edited = `sed -i.bak "$1" $2; rm $2.bak`

// edit returns a script that runs a sed program on a file.
func edit(program, file string) string {
	return strings.NewReplacer("$1", program, "$2", file).Replace(edited) + "\n"
}

// words returns the lines of a file of numbers that are no longer numbers.
func (w world) words(file, want string) {
	w.T.Helper()
	w.sh("echo $(grep '[a-z]' " + file + ")").Prints(want)
}

// answer runs apply on a terminal, and types each answer at the next question.
func (w world) answer(flags string, answers ...string) *harness.Terminal {
	w.T.Helper()
	term := w.Terminal(w.Command(harness.Binary(), strings.Fields("apply "+flags)...))
	for _, answer := range answers {
		term.Expect("? [y")
		term.Type(answer + "\n")
	}
	return term
}

func (w world) ends(term *harness.Terminal, status int, says string) {
	w.T.Helper()
	term.Expect(says)
	if got := term.Wait(); got != status {
		w.T.Fatalf("exit status %d, want %d:\n%s", got, status, term.Screen())
	}
}

func TestMerge(t *testing.T) {
	w := plain(t, "seq 40 > f; seq 40 > g")
	w.run(edit("s/^2$/run/", "f") + edit("s/^2$/run/", "g") + "chmod +x f; touch new").OK()
	w.sh(edit("s/^20$/mine/", "f") + edit("s/^3$/mine/", "g"))
	before := snapshot(t, w.Project, false)
	w.apply().Exits(125).Has("asb apply run_001 --merge")
	w.apply("--merge").Exits(125).Has("conflict: g", "overlap", "git merge-file").Lacks("conflict: f")
	w.sh(edit("s/^mine$/3/; s/^4$/mine/", "g"))
	before["/g"] = snapshot(t, w.Project, false)["/g"]
	w.apply("--merge", "--dry-run", "--json").OK().Has(`"merging": "merged"`)
	before.equal(t, "the project", snapshot(t, w.Project, false))
	w.apply("--merge").OK().Has("applied 3 files", "merged with your edits: f")
	w.words("f", "run mine")
	w.words("g", "run mine")
	w.sh("test -x f; test -f new")
	w.apply().OK().Has("already applied")
}

func TestMergeKeepsTheUsersModeAndRefusesWhatIsNoText(t *testing.T) {
	w := plain(t, "seq 40 > f; seq 40 > nul; seq 40 > link; seq 40 > ~/outside")
	w.run("for f in f nul link; do echo run >> $f; done").OK()
	w.sh(`chmod 600 f; { printf '\0\n'; seq 40; } > nul; ln -sf ~/outside link`)
	w.apply("--merge", "--skip-conflicts").OK().Has("skipped: nul", "skipped: link")
	w.sh("ls -l f; tail -n1 f").Has("-rw-------", "run")
	w.words("~/outside", "")
}

func TestMergeChecksTheFrozenContent(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run("echo run >> f").OK()
	w.sh(edit("s/^2$/mine/", "f") + "echo other >> $(dirname " + w.record("1").RecordPath + ")/new/f")
	w.apply("--merge").Exits(125).Has("no longer what the run left")
	w.words("f", "mine")
}

func TestAMergeByHandCountsAsApplied(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run(edit("s/^2$/run/", "f")).OK()
	w.sh(edit("s/^2$/run/; s/^20$/mine/", "f"))
	w.apply().OK().Has("already applied")
	w.words("f", "run mine")
}

// With these repeated lines, merging the result once more would add the run's line a second time.
func TestAKilledMergeIsNotRepeated(t *testing.T) {
	w := plain(t, `printf 'b\nb\n' > f`)
	w.run(`printf 'b\nb\nb\n' > f; touch z`).OK()
	w.Write("f", "a\nb\nb\n")
	// A FIFO in place of z's content lets apply verify it, and then stops it between f and z.
	frozen := filepath.Dir(w.record("1").RecordPath) + "/new/z"
	w.sh("rm " + frozen + "; mkfifo " + frozen)
	apply := w.Start(w.Command(harness.Binary(), "apply", "--yes", "--merge"))
	w.sh(": > " + frozen)
	harness.Eventually(t, "the merge", func() bool { return w.Read("f") != "a\nb\nb\n" })
	_ = apply.Process.Kill()
	apply.Wait()
	w.sh("rm " + frozen + "; touch " + frozen)
	w.apply("--merge").OK()
	w.holds("f", "a\nb\nb\nb")
	w.holds("z", "")
}

func TestAConflictOffersTheMerge(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run(edit("s/^2$/run/", "f")).OK()
	w.sh(edit("s/^20$/mine/", "f"))
	w.ends(w.answer("", "n"), 125, "nothing was written")
	w.words("f", "mine")
	w.ends(w.answer("", "y", "y"), 0, "merged with your edits")
	w.words("f", "run mine")
}

func TestPatch(t *testing.T) {
	w := repo(t, "seq 40 > f; mkdir d; echo x > d/old")
	w.run(edit(`s/^2$/one\nmore/; s/^20$/two/; s/^38$/three/`, "f") + `rm -r d; mkdir n; printf '\033[2Jx' > n/new
		git add -A; git commit -qm work`).
		OK()
	before := snapshot(t, w.Project, false)
	w.Asb("apply", "--patch").Exits(125).Has("needs a terminal")
	w.ends(w.answer("--patch", "y", "y", "\x04"), 125, "nothing was applied")
	w.ends(w.answer("--patch --dry-run", "y", "a", "q"), 0, "would apply")
	before.equal(t, "the project", snapshot(t, w.Project, false))

	term := w.answer("--patch", "n", "?", "n", "y", "n", "n")
	w.ends(term, 0, "the rest stays in the run")
	if screen := term.Screen(); !strings.Contains(screen, "+three") || strings.Contains(screen, "\x1b[2J") {
		t.Errorf("the terminal shows %q", screen)
	}
	w.words("f", "two")
	w.holds("d/old", "x")
	w.lacks("n")
	w.sh("git branch").Lacks("asb/")

	// What was applied is the user's, and is neither offered nor written again.
	w.sh(edit("s/^two$/mine/", "f"))
	term = w.answer("--patch --merge", "y", "y", "q")
	w.ends(term, 0, "applied 2 files")
	if strings.Contains(term.Screen(), "+two") {
		t.Errorf("the terminal shows %q", term.Screen())
	}
	w.words("f", "one more mine")
	w.lacks("d")
	w.apply("--merge").OK().Has("asb/run_001")
	w.words("f", "one more mine three")
	w.apply().OK().Has("already applied")
}

func TestTheRestOfAPatchNeedsNoMerge(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run(edit("s/^2$/one/; s/^20$/two/", "f")).OK()
	w.ends(w.answer("--patch", "n", "y"), 0, "applied 1 file")
	w.apply().OK().Has("applied 1 file")
	w.words("f", "one two")
}

func TestPatchRemembersAFileWithAnOddName(t *testing.T) {
	w := plain(t, `seq 40 > '"f'`)
	w.run(edit("s/^2$/one/; s/^20$/two/", `'"f'`)).OK()
	w.ends(w.answer("--patch", "n", "y"), 0, "applied 1 file")
	w.apply().OK()
	w.words(`'"f'`, "one two")
}

func TestMergeAndPatchCanBeUndone(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run(edit("s/^2$/one/; s/^20$/two/", "f")).OK()
	w.sh(edit("s/^30$/mine/", "f"))
	w.ends(w.answer("--patch --merge", "n", "y"), 0, "applied 1 file")
	w.Asb("undo", "--yes").OK()
	w.words("f", "mine")
	w.ends(w.answer("--patch --merge", "n", "y"), 0, "applied 1 file")
	w.apply("--merge").OK()
	w.words("f", "one two mine")
	w.Asb("undo", "--yes").OK()
	w.words("f", "mine")
}

func TestPatchAndContinue(t *testing.T) {
	w := plain(t, "seq 40 > f")
	w.run(edit("s/^2$/one/; s/^20$/two/", "f")).OK()
	w.ends(w.answer("--patch", "n", "y"), 0, "applied 1 file")
	w.Asb("diff").OK()
	w.run(edit("s/^two$/second/; s/^38$/three/", "f"), "--continue").OK()
	w.apply().OK().Has("has changed since its diff was shown")
	w.words("f", "one second three")
}
