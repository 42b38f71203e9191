package copies

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"asb/internal/nofollow"
	"asb/internal/review"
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
	Copy
}

func newBench(t *testing.T, script string) bench {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Cleanup(func() { _ = nofollow.RemoveAll(root) })
	b := bench{root, root + "/project", Copy(root + "/copy")}
	sh(t, root, "mkdir -p project runs/1; cd project; "+script)
	b.sync()
	return b
}

func (b bench) sync() { must(b.Sync(Source{Project: review.Name(b.project)}, &Progress{})) }

func (b bench) freeze() *review.Set {
	return must(b.Freeze(b.root+"/runs/1", func(string) bool { return false }))
}

// With no sandbox to start, this write comes within microseconds of the copy.
func TestChangeRightAfterSync(t *testing.T) {
	for range 10 {
		b := newBench(t, "printf old > f")
		path := b.Tree() + "/f"
		before := must(os.Stat(path))
		must(0, os.WriteFile(path, []byte("new"), 0))
		must(0, os.Chtimes(path, before.ModTime(), before.ModTime()))
		if changes := b.freeze().Changes; len(changes) != 1 {
			t.Fatalf("got %v", changes)
		}
	}
}

func TestSyncCopiesOnlyWhatChanged(t *testing.T) {
	b := newBench(t, "mkdir d; echo 1 | tee d/same d/edited")
	time.Sleep(30 * time.Millisecond) // until the files are no longer racy
	b.sync()
	before := must(nofollow.Lstat(b.Tree() + "/d/same"))
	sh(t, b.project, "echo 2 > d/edited")
	b.sync()
	if after := must(nofollow.Lstat(b.Tree() + "/d/same")); after.Changed != before.Changed ||
		sh(t, b.Tree(), "cat d/edited") != "2\n" {
		t.Error("the wrong file was copied")
	}
}

func TestRacyFilesAreCopiedAgain(t *testing.T) {
	if n := (&node{}); !current(n, n, n) || current(n, &node{flags: racy}, n) {
		t.Error("a racy file is taken to be current")
	}
}

func TestRelocatedCopyPointsToItsOwnGitDirectory(t *testing.T) {
	b := newBench(t, "mkdir -p ../main.git/worktrees/w; echo gitdir: ../main.git/worktrees/w > .git")
	common := review.Name(b.root + "/main.git")
	source := Source{
		Project:    review.Name(b.project),
		GitDir:     common + "/worktrees/w",
		CommonDirs: []review.Name{common},
		Relocated:  true,
	}
	must(b.Sync(source, &Progress{}))
	if got, want := sh(t, b.Tree(),
		"cat .git"), "gitdir: "+b.GitDirs(source)[string(common)]+"/worktrees/w\n"; got != want ||
		len(b.freeze().Changes) > 0 {
		t.Errorf("got %q, want %q and no change", got, want)
	}
}

func FuzzBaseline(f *testing.F) {
	seed := baseline{
		Source{Project: "/p"},
		&node{children: []*node{{name: "tree", note: "x", children: []*node{{name: "f"}}}}},
	}.encode(0)
	f.Add(seed[:len(seed)-crc32.Size])
	f.Fuzz(func(t *testing.T, data []byte) {
		b, err := decodeBaseline(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
		if err == nil && !reflect.DeepEqual(must(decodeBaseline(b.encode(0))).top, b.top) {
			t.Error("it does not survive being stored")
		}
	})
}

func TestPassThatGitOvertakesIsNoticed(t *testing.T) {
	for script, want := range map[string]bool{
		"touch .git/objects/pack/p.pack": true, "rm .git/objects/ab/c": true, `echo 2 > new
			mv new .git/refs/heads/main`: true,
		"touch .git/index.lock objects/new": false,
	} {
		b := newBench(t,
			`mkdir -p objects .git/objects/pack .git/objects/ab .git/refs/heads
				touch .git/objects/ab/c .git/refs/heads/main`)
		source := Source{Project: review.Name(b.project)}
		top, _, err := source.scanForCopy()
		must(0, err)
		sh(t, b.project, script)
		if source.gitMoved(top) != want {
			t.Errorf("%s: want %v", script, want)
		}
	}
}
