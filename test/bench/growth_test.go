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

// grows compares the CPU time of a job at its usual size and at ten times that.
func grows(title string, usual, rounds int, job func(name string, size int) contender) {
	small, large := fmt.Sprint(usual), fmt.Sprint(10*usual)
	ms := race("CPU time of "+title, "ms", rounds, job(small, usual), job(large, 10*usual))
	atMost(large+" / "+small, ms[large]/ms[small], 12)
}

// fill makes count files, named by their number.
func fill(w *harness.World, count int, content string, name func(int) string) {
	for i := range count {
		path := w.Path(name(i))
		harness.Must(w.T, os.MkdirAll(filepath.Dir(path), 0o755))
		harness.Must(w.T, os.WriteFile(path, []byte(content), 0o644))
	}
}

func TestGrowthAllow(t *testing.T) {
	grows("allowing names, into ten times as many rules", 50, 3, func(name string, size int) contender {
		w, argv := newProject(t), []string{harness.Binary(), "allow"}
		settings := "network:\n  allow:\n"
		for i := range size {
			argv = append(argv, fmt.Sprintf("new%d.test", i))
			for j := range 10 {
				settings += fmt.Sprintf("    - old%d-%d.test\n", i, j)
			}
		}
		return spent(w, name, argv...).after(func() { w.Write("~/.config/asb/config.yaml", settings) })
	})
}

func TestGrowthEnvFiles(t *testing.T) {
	grows("a start among .env files", 400, 3, func(name string, size int) contender {
		w := newProject(t)
		fill(w, size, "TOKEN=secret\n", func(i int) string { return fmt.Sprintf("services/s%d/.env", i) })
		return spent(w, name, inPIDNamespace(underAsb("sh", "-c", `test -z "$(cat services/*/.env)"`)...)...)
	})
}

func TestGrowthApply(t *testing.T) {
	grows("applying a file at a depth", 150, 3, func(name string, depth int) contender {
		w, dir := newProject(t), strings.Repeat("d/", depth)
		return spent(w, name, harness.Binary(), "apply", "--yes").after(func() {
			setAside(w, "d")
			w.Asb("run", "--", "sh", "-c", `mkdir -p "$0" && echo text >"$0/file"`, dir).OK()
		})
	})
}

// Each round starts with no state.
func TestFirstRun(t *testing.T) {
	w := withFiles(t, 5000)
	fresh := func(c contender) contender { return c.after(func() { setAside(w, "~/.local"); setAside(w, "~/copy") }) }
	run, released := []string{harness.Binary(), "run", "--", "true"}, []string{lastRelease(), "run", "--", "true"}
	ms := race("A first run among 5,000 files", "ms", 5, fresh(timed(w, "asb", run...)),
		fresh(timed(w, "the last release", released...)), fresh(timed(w, "cp -a", "cp", "-a", ".", w.Path("~/copy"))))
	atMost("asb / the last release", ms["asb"]/ms["the last release"], 1.05)
	mib := race("Its peak memory", "MiB", 5,
		fresh(peak(w, "asb", run...)), fresh(peak(w, "the last release", released...)))
	atMost("asb / the last release", mib["asb"]/mib["the last release"], 1)
}

func TestGrowthRun(t *testing.T) {
	grows("a first run, by the number of files", 20_000, 1, func(name string, size int) contender {
		w := newProject(t)
		fill(w, size, "", func(i int) string { return fmt.Sprintf("src/p%d/d%d/f%d.js", i/5000, i/100, i) })
		return spent(w, name, harness.Binary(), "run", "--", "true").after(func() { setAside(w, "~/.local") })
	})
}
