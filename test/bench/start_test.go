//go:build bench && linux

package bench

import (
	"testing"

	"asb/test/harness"
)

func TestStart(t *testing.T) {
	w := newProject(t)
	ms := race("Running true in a git project", "ms", 60,
		timed(w, "asb", underAsb("true")...),
		timed(w, "bwrap", underBwrap("true")...),
		timed(w, "codex", underCodex(t, "true")...),
		timed(w, "sandbox-runtime", underSRT(t, "true")...),
		timed(newProject(t), "the last release", lastRelease(), "exec", "--", "true"))
	atMost("asb / the last release", ms["asb"]/ms["the last release"], 0.8)
	atMost("asb / bwrap", ms["asb"]/ms["bwrap"], 6)
	atMost("asb / codex", ms["asb"]/ms["codex"], 0.85)
	atMost("asb / sandbox-runtime", ms["asb"]/ms["sandbox-runtime"], 0.125)
}

func TestStartInAPIDNamespace(t *testing.T) {
	w := newProject(t)
	ms := race("The same in a PID namespace, whose own cost the ratios leave out", "ms", 30,
		timed(w, "asb", inPIDNamespace(underAsb("true")...)...),
		timed(w, "bwrap", inPIDNamespace(underBwrap("true")...)...),
		timed(w, "codex", inPIDNamespace(underCodex(t, "true")...)...),
		timed(w, "no sandbox", inPIDNamespace("true")...))
	net := func(name string) float64 { return ms[name] - ms["no sandbox"] }
	atMost("asb / bwrap", net("asb")/net("bwrap"), 5)
	atMost("asb / codex", net("asb")/net("codex"), 0.75)
}

func TestJoin(t *testing.T) {
	w := newProject(t)
	w.Asb("start", "--name", "bench").OK()
	defer func() { w.Asb("stop", "--name", "bench").OK() }()
	ms := race("Running true in a sandbox that is up", "ms", 100,
		timed(w, "asb", harness.Binary(), "exec", "--name", "bench", "--", "true"),
		timed(w, "bwrap", underBwrap("true")...))
	atMost("asb / bwrap", ms["asb"]/ms["bwrap"], 1.2)
}
