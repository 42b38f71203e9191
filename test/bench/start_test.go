//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"asb/test/harness"
)

func TestStart(t *testing.T) {
	w := newProject(t)
	ms := race("Running true in a git project", "ms", 30,
		timed(w, "asb", underAsb("true")...),
		timed(w, "bwrap", underBwrap("true")...),
		timed(w, "codex", underCodex(t, "true")...),
		timed(w, "sandbox-runtime", underSRT(t, "true")...))
	atMost("asb / bwrap", ms["asb"]/ms["bwrap"], 5)
	atMost("asb / codex", ms["asb"]/ms["codex"], 0.75)
	atMost("asb / sandbox-runtime", ms["asb"]/ms["sandbox-runtime"], 0.125)
}

func TestLarge(t *testing.T) {
	small, large := newProject(t), newProject(t)
	for dir := range 5000 {
		path := large.Path(fmt.Sprintf("packages/p%d/src/d%d", dir/50, dir%50))
		harness.Must(t, os.MkdirAll(path, 0o755))
		for file := range 100 {
			harness.Must(t, os.WriteFile(filepath.Join(path, fmt.Sprintf("file%d.js", file)), nil, 0o644))
		}
	}
	large.Host("git add . && git commit -qm more && sync -f .").OK()
	ms := race("Running true with 500,000 tracked files in 5,000 directories", "ms", 30,
		timed(small, "small project", underAsb("true")...),
		timed(large, "large project", underAsb("true")...))
	atMost("large / small", ms["large project"]/ms["small project"], 1.25)
}

func TestJoin(t *testing.T) {
	w := newProject(t)
	w.Asb("start", "--name", "bench").OK()
	defer func() { w.Asb("stop", "--name", "bench").OK() }()
	ms := race("Running true in a sandbox that is up", "ms", 100,
		timed(w, "asb", harness.Binary(), "exec", "--name", "bench", "--", "true"),
		timed(w, "bwrap", underBwrap("true")...))
	atMost("asb / bwrap", ms["asb"]/ms["bwrap"], 1.25)
}
