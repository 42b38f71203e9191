package copies

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

func TestLayerBecomesASet(t *testing.T) {
	b := newBench(t, `mkdir -p gone/sub redone kept node_modules; echo dist > .gitignore
		echo 1 | tee edited same both gone/sub/f redone/old kept/f removed`)
	began := must(nofollow.Tick(b.root, time.Second))
	upper := b.root + "/upper"
	sh(t, b.root, `mkdir upper; cd upper; mkdir -p redone kept dist node_modules/p made/.git
		echo 1 > same; echo 2 | tee edited both redone/new kept/g dist/o node_modules/p/f; echo mine > ../project/both`)
	for _, name := range []string{"gone", "removed"} {
		must(0, unix.Mknod(upper+"/"+name, unix.S_IFCHR, 0))
	}
	must(0, unix.Setxattr(upper+"/redone", "user.overlay.opaque", []byte("y"), 0))

	whole := func(rel string) bool { return rel == "node_modules" }
	layer := Layer{upper, Source{Project: review.Name(b.project)}, began, whole}
	set := must(layer.Freeze(b.root+"/runs/1", func(string) bool { return false }))
	var got []string
	for _, c := range set.Changes {
		if c.Status() != 0 {
			got = append(got, fmt.Sprintf("%c %s %s", c.Status(), c.Path, c.IgnoredAs))
		}
	}
	want := []string{
		"M both ", "A dist/o dist", "M edited ", "D gone/sub/f ", "A kept/g ", "A redone/new ", "D redone/old ",
		"D removed ",
	}
	if !slices.Equal(got, want) || len(set.Leftovers) != 1 {
		t.Fatalf("got %q and the leftovers %v", got, set.Leftovers)
	}
	sh(t, set.KeptAt(0), "true")

	application := must(apply.Check(set, set.Changes))
	defer application.Close()
	if skipped := application.SkipConflicts(); len(skipped) != 1 || skipped[0].Path != "both" {
		t.Fatalf("the conflicts are %v", skipped)
	}
	must(application.Write())
	const files = "./.gitignore\n./both\n./dist/o\n./edited\n./kept/f\n./kept/g\n./redone/new\n./same\nmine\n2\n"
	if got := sh(t, b.project, "find . -type f | sort; cat both edited"); got != files {
		t.Errorf("the project has\n%s", got)
	}
}
