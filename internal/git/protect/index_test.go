package protect

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"asb/internal/plan"
	"asb/internal/store"
)

func TestLargeIndexIsCachedUntilItChanges(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	state, gitDir := store.Dir(dir+"/state"), dir+"/.git"
	stage := func(mode string, names ...string) {
		t.Helper()
		var lines strings.Builder
		for _, name := range names {
			fmt.Fprintf(&lines, "%s %s\t%s\n", mode, strings.Repeat("1", 40), name)
		}
		const script = `git init -q && git update-index --add --index-info && mkdir -p "$0"`
		cmd := exec.Command("sh", "-c", script, string(state.Project(dir)))
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(lines.String())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		time.Sleep(30 * time.Millisecond) // an index that has only just changed is not kept
	}
	start := func(trusting bool) *scan {
		w := newWatcher(Options{Scratch: dir})
		w.Project, w.Lent = dir, plan.Lent{State: string(state)}
		return &scan{Watcher: w, trusting: trusting}
	}
	expect := func(trusting bool, want ...string) {
		t.Helper()
		in := start(trusting).readIndex(gitDir, nil, false)
		if in.err != nil || !slices.Equal(in.Gitlinks, want) {
			t.Fatalf("gitlinks %q, %v; want %q", in.Gitlinks, in.err, want)
		}
	}
	var files []string
	for i := range largeIndex {
		files = append(files, fmt.Sprint("file", i))
	}
	stage("100644", files...)
	stage("160000", "a")
	expect(true, "a")

	in, found := start(true).recallIndex(gitDir)
	if !found {
		t.Fatal("nothing was cached")
	}
	in.Gitlinks = []string{"from the cache"}
	start(true).storeIndex(gitDir, in)
	expect(true, "from the cache")
	expect(false, "a")

	stage("160000", "b")
	expect(true, "a", "b")
	if err := os.Truncate(state.Project(dir).Index(gitDir), 20); err != nil {
		t.Fatal(err)
	}
	expect(true, "a", "b")
}
