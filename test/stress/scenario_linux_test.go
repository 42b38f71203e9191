package stress

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"asb/test/harness"
)

// A scenario is a command that a fault may hit, and what must hold afterwards. Rounds share a world,
// so each also meets whatever the faults before it left.
type scenario struct {
	name    string
	prepare func(w *harness.World, round string) (args []string)
	check   func(w *harness.World, round string, hit harness.Result)
}

func scenarios() []scenario {
	return []scenario{
		{"exec", working("exec"), checkExec},
		{"run", working("run"), checkRun},
		{"apply", prepareApply, checkApply},
		{"snapshot", working("exec", "--snapshot"), checkSnapshot},
		{"undo", prepareUndo, checkUndo},
		{"continue", prepareContinue, checkContinue},
		{"start", func(*harness.World, string) []string { return []string{"start", "--name", "box"} }, checkStart},
		{"install", prepareInstall, checkInstall},
		{"allow", prepareAllow, checkAllow},
	}
}

// working returns a command that does some work, says so, and lingers for a fault to find it running.
// It writes with cat, which unlike echo names a full disk.
func working(verb ...string) func(*harness.World, string) []string {
	return func(w *harness.World, round string) []string {
		w.Write("work", "before "+round)
		return slices.Concat(
			verb,
			[]string{"--", "sh", "-c", "echo " + round + " | cat > work && echo written && sleep 0.02"},
		)
	}
}

func checkExec(w *harness.World, round string, hit harness.Result) {
	next := w.Inside("cat work .env").OK().Lacks("private")
	if strings.Contains(hit.Stdout, "written") {
		next.Prints(round)
	}
}

func checkRun(w *harness.World, round string, hit harness.Result) {
	w.Host("cat work").Prints("before " + round)
	w.Asb("runs").OK()
	if strings.Contains(hit.Stdout, "written") {
		w.Asb("diff").OK().Has("+" + round + "\n")
	}
	w.Asb("run", "cat", "work").OK().Has("before " + round)
	w.Asb("clean", "--older-than", "0s", "--yes").OK()
}

const appliedFiles = 40

func prepareApply(w *harness.World, round string) []string {
	for i := range appliedFiles {
		w.Write(fmt.Sprint("tree/", i), "before "+round+"\n")
	}
	w.Host("rm -rf tree/new; mkdir -p tree/old; touch tree/old/file").OK()
	w.Asb("run", "sh", "-c", "for f in tree/[0-9]*; do echo "+round+" > $f; done; mv tree/old tree/new").OK()
	return []string{"apply", "--yes"}
}

func checkApply(w *harness.World, round string, _ harness.Result) {
	expect := func(contents ...string) {
		for i := range appliedFiles {
			if got := w.Read(fmt.Sprint("tree/", i)); !slices.Contains(contents, got) {
				w.T.Fatalf("tree/%d holds %q, want one of %q", i, got, contents)
			}
		}
	}
	expect("before "+round+"\n", round+"\n")
	w.Asb("apply", "--yes").OK()
	expect(round + "\n")
	w.Host("find tree ! -name '[0-9]' ! -name '[0-9][0-9]' | sort").Prints("tree\ntree/new\ntree/new/file")
	w.Asb("clean").OK()
}

func checkSnapshot(w *harness.World, round string, hit harness.Result) {
	if strings.Contains(hit.Stdout, "written") {
		w.Asb("undo", "--yes").OK()
		w.Host("cat work").Prints("before " + round)
	}
	w.Asb("clean", "--yes").OK()
}

const (
	commit   = "git -c user.name=Tester -c user.email=tester@example.com -c maintenance.auto=0 commit -qm "
	gitState = "git fsck --no-dangling 2>&1; git status --short; git for-each-ref; cat tree/*"
)

// prepareUndo has a command rewrite files, commit them and then, in turn, empty the git directory or not.
func prepareUndo(w *harness.World, round string) []string {
	for i := range appliedFiles {
		w.Write(fmt.Sprint("tree/", i), "before "+round+"\n")
	}
	w.Write("~/before", w.Host(gitState).Stdout)
	script := "for f in tree/*; do echo " + round + " > $f; done; git add tree; " + commit + round
	if round[len(round)-1]%2 == 0 {
		script += "; rm -rf .git 2>/dev/null; true"
	}
	w.Asb("exec", "--snapshot", "sh", "-c", script).OK()
	w.Write("~/after", w.Host(gitState).Stdout)
	return []string{"undo", "--yes"}
}

func checkUndo(w *harness.World, _ string, _ harness.Result) {
	said := w.Asb("undo", "--yes").OK().Stderr
	w.Host(gitState).Prints(strings.TrimSpace(w.Read("~/before")))
	w.Asb("apply", "--yes", regexp.MustCompile(`snap_\d+`).FindString(said)).OK()
	w.Host(gitState).Prints(strings.TrimSpace(w.Read("~/after")))
	w.Asb("undo", "--yes").OK()
	w.Asb("clean", "--yes").OK()
}

// prepareContinue leaves a run with a file and a commit. In every other round another run then takes its copy.
func prepareContinue(w *harness.World, round string) []string {
	args := working("run")(w, round)
	said := w.Asb("run", "sh", "-c", "echo "+round+" > first; git add first; "+commit+round).OK().Stderr
	id := regexp.MustCompile(`run_\d+`).FindString(said)
	w.Write("~/id", id)
	if round[len(round)-1]%2 == 0 {
		w.Asb("run", "true").OK()
	}
	return slices.Insert(args, 1, "--continue="+id)
}

func checkContinue(w *harness.World, round string, hit harness.Result) {
	id := w.Read("~/id")
	w.Host("cat work; ls first").Prints("before " + round)
	w.Asb("diff", id, "--", "first").OK().Has("+" + round + "\n")
	next := w.Asb("run", "--continue="+id, "sh", "-c", "cat first; git log -1 --format=%s; cat work").
		OK().
		Has(round+"\n"+round+"\n", "1 commit")
	if strings.Contains(hit.Stdout, "written") {
		next.Prints(round + "\n" + round + "\n" + round)
	}
	w.Asb("clean", "--yes").OK()
}

func checkStart(w *harness.World, _ string, _ harness.Result) {
	w.Asb("sh", "--name", "box", "cat", "notes").OK().Has(uncommitted)
	w.Asb("stop", "--name", "box").OK()
	w.Asb("status", "--name", "box").Exits(1)
}

const projectConfig = "# ours\nnetwork:\n  allow:\n    - kept.test # why\n"

func prepareAllow(w *harness.World, round string) []string {
	w.Write(".asb.yaml", projectConfig)
	w.Asb("trust", "--yes").OK()
	return []string{"allow", "--project", round + ".test"}
}

func checkAllow(w *harness.World, round string, hit harness.Result) {
	after := projectConfig + "    - " + round + ".test\n"
	if got := w.Read(".asb.yaml"); got != after && (got != projectConfig || hit.Status == 0) {
		w.T.Fatalf(".asb.yaml holds %q", got)
	}
	w.Asb("config").OK().Has("(approved)")
	w.Asb("allow", "--project", round+".test").OK()
	w.Host("cat .asb.yaml").Prints(strings.TrimSpace(after))
}

// play runs one round. fault runs the command, and returns when the fault is over.
func (s scenario) play(w *harness.World, number int, fault func(args []string) harness.Result) harness.Result {
	round := fmt.Sprint("round", number)
	args := s.prepare(w, round)
	before := outsideState(w)
	hit, checked := fault(args), false
	defer func() {
		if !checked {
			w.T.Logf("%s: %q exited with %d and said:\n%s%s", round, args, hit.Status, hit.Stdout, hit.Stderr)
		}
	}()
	if w.Read("notes") != uncommitted || w.Read(".env") != dotenv {
		w.T.Fatal("the user's files changed")
	}
	added := missing(outsideState(w), before)
	if args[0] == "undo" { // which brings git's files back, and checkUndo has git judge them
		added = slices.DeleteFunc(added, func(path string) bool {
			return strings.HasPrefix(path, w.Path(".git")) && !strings.Contains(path, ".asb")
		})
	}
	if len(added) > 0 {
		w.T.Fatalf("litter: %q", added)
	}
	s.check(w, round, hit)
	awaitNoProcess(w.T)
	checked = true
	return hit
}

// outsideState returns the files that are neither in asb's state nor for apply to create.
func outsideState(w *harness.World) []string {
	applied := []string{w.Path("tree/new"), w.Path("tree/new/file")}
	return slices.DeleteFunc(
		slices.Concat(files(w.T, w.Root), files(w.T, "/tmp"), files(w.T, "/dev/shm")),
		func(path string) bool {
			installed := strings.HasPrefix(path, w.Path("node_modules")) // checkInstall lists that
			return installed || strings.HasPrefix(path, w.Path("~/.local")) || slices.Contains(applied, path)
		},
	)
}
