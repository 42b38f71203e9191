//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
)

// TestHardLinks gives a project 20,000 files of 4 kB that it shares with a store, as pnpm would.
func TestHardLinks(t *testing.T) {
	w := harness.New(t)
	for i := range 20_000 {
		path := w.Path(fmt.Sprintf("~/store/p%d/lib%d/%d.js", i/20, i%2, i))
		harness.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		harness.Must(t, os.WriteFile(path, []byte(strings.Repeat("x", 4096)), 0o644))
	}
	w.Write("~/keep.yaml", "filesystem: {hard_links: keep}")
	first := race(
		"First start in a project with 20,000 shared files",
		"ms",
		3,
		timed(w, "asb", "asb", "exec",
			"true").after(func() { w.Host("rm -rf node_modules; cp -al ~/store node_modules; sync").OK() }),
		timed(w, "cp -a", "cp", "-a", w.Path("~/store"),
			w.Path("~/copy")).after(func() { w.Host("rm -rf ~/copy; sync").OK() }),
	)
	atMost("asb to cp -a", first["asb"]/first["cp -a"], 1.5)
	w.Host("find node_modules -type f -links +1").OK().Prints("")
	later := race("Later starts there", "ms", 50,
		timed(w, "asb", "asb", "exec", "true"),
		timed(w, "hard_links: keep", "asb", "exec", "--config", w.Path("~/keep.yaml"), "true"))
	atMost("asb to hard_links: keep", later["asb"]/later["hard_links: keep"], 1.05)
}
