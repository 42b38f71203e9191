//go:build bench && linux

package bench

import (
	"fmt"
	"strings"
	"testing"

	"asb/test/harness"
)

// withFiles returns a project with so many committed files, packed as a clone has them.
func withFiles(t *testing.T, count int) *harness.World {
	w := newProject(t)
	for i := range count {
		w.Write(fmt.Sprintf("src/p%d/d%d/f%d.js", i/500, i/10, i), strings.Repeat(fmt.Sprintln("line of", i), 100))
	}
	w.Host("git add . && git commit -qm files && git gc -q").OK()
	return w
}

// The last release takes no snapshot of such a command. It has an account of its own, as its state differs.
func TestSnapshot(t *testing.T) {
	w, edited, released := withFiles(t, 5000), withFiles(t, 5000), withFiles(t, 5000)
	edits := 0
	edit := func() { edits++; edited.Write("src/edited.js", fmt.Sprint(edits)) }
	ms := race("Running true in a project of 5,000 files", "ms", 30,
		timed(w, "with its snapshot", underAsb("true")...),
		timed(edited, "after an edit", underAsb("true")...).after(edit),
		timed(w, "with none", harness.Binary(), "exec", "--snapshot=false", "--", "true"),
		timed(released, "the last release", lastRelease(), "exec", "--", "true"))
	atMost("with its snapshot / the last release", ms["with its snapshot"]/ms["the last release"], 1.25)
}

func TestGrowthSnapshot(t *testing.T) {
	const usual = 4990 // ten times as many must still get a snapshot
	worlds := map[int]*harness.World{usual: withFiles(t, usual), 10 * usual: withFiles(t, 10*usual)}
	change := underAsb("sh", "-c", "echo $$ >> README.md")
	grows("a first snapshot, by the number of files", usual, 1, func(name string, size int) contender {
		return spent(worlds[size], name, change...).after(func() { setAside(worlds[size], "~/.local") })
	})
	grows("a later snapshot, by the number of files", usual, 5, func(name string, size int) contender {
		return spent(worlds[size], name, change...)
	})
	of := func(size int) contender { return peak(worlds[size], fmt.Sprint(size), change...) }
	mib := race("Peak memory of a later snapshot", "MiB", 3, of(usual), of(10*usual))
	atMost("larger / smaller", mib[fmt.Sprint(10*usual)]/mib[fmt.Sprint(usual)], 10)
}
