package apply_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
	copies "asb/internal/review/copy"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// A bench is a project and its copy.
type bench struct {
	root, project string
	copies.Copy
}

func newBench(t *testing.T, script string) bench {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(func() { _ = nofollow.RemoveAll(root) })
	b := bench{root, root + "/project", copies.Copy(root + "/copy")}
	sh(t, root, "mkdir -p project runs/1; cd project; "+script)
	b.sync()
	return b
}

func (b bench) sync() {
	must(b.Sync(copies.Source{Project: review.Name(b.project)}, &copies.Progress{}))
}

func (b bench) freeze() *review.Set {
	return must(b.Freeze(b.root+"/runs/1", func(string) bool { return false }))
}

const listing = `ls -lnR . | awk '!/^total/ {print $1, $9, $11}'; find . -type f | sort | xargs cat`

func TestApplyCutShortAtEveryStep(t *testing.T) {
	const project = `mkdir -p d/sub closed gone; echo 1 | tee d/sub/f closed/f gone/f file to-link
		ln -s file link; chmod 555 closed`
	b := newBench(t, project)
	sh(t, b.Tree(), `rm -r d gone file link to-link; mkdir file link; echo 2 | tee d closed/f file/f link/f
		ln -s d to-link; chmod 500 file`)
	set, want := b.freeze(), sh(t, b.Tree(), listing)
	for cut, more := 0, true; more; cut++ {
		sh(t, b.root, "chmod -R u+w project; rm -r project; mkdir project; cd project; "+project)
		first := must(apply.Check(set, set.Changes))
		more = must(first.WriteSome(cut))
		first.Close()
		second := must(apply.Check(set, set.Changes))
		if applied, err := second.Write(); err != nil || len(applied) != len(set.Changes) {
			t.Fatalf("after %d actions: %v, %v", cut, err, second.Conflicts)
		}
		second.Close()
		if got := sh(t, b.project, listing); got != want {
			t.Fatalf("after %d actions the project is\n%s\nand not\n%s", cut, got, want)
		}
	}
}

func TestEditBetweenCheckAndWrite(t *testing.T) {
	for _, script := range []string{"echo run > f", "rm f", "ln -sf x f", "echo run > new"} {
		b := newBench(t, "echo old > f")
		sh(t, b.Tree(), script)
		set := b.freeze()
		application := must(apply.Check(set, set.Changes))
		sh(t, b.project, "echo mine | tee f new")
		if _, err := application.Write(); err == nil || sh(t, b.project, "ls -A; cat f new") != "f\nnew\nmine\nmine\n" {
			t.Errorf("%s: the user's edit was lost (%v)", script, err)
		}
		application.Close()
	}
}
