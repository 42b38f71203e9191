package git

import (
	"strconv"
	"strings"
	"testing"

	"asb/test/harness"
)

// These measure what detection leaves open. They promise nothing.

func prepared(b *testing.B) *harness.World {
	w := harness.New(b)
	w.Host(`git init -q && cp -r .git e && git config -f e/config core.fsmonitor 'touch ~/ran #'`).OK()
	return w
}

func BenchmarkTimeInPlace(b *testing.B) {
	// Many plants would end the command, so each has a sandbox of its own.
	const plant = `sleep 0.15; echo ../e > .git/commondir; t=${EPOCHREALTIME/./}
		while [ -e .git/commondir ]; do :; done; echo $((${EPOCHREALTIME/./} - t))`
	const times = "for i in $(seq 41); do asb exec -- bash -c '" + plant + "'; done"
	r := prepared(b).Host(times + " | sort -n | sed -n '21p;$p'").OK()
	for i, unit := range []string{"median-ms", "longest-ms"} {
		microseconds, err := strconv.ParseFloat(strings.Fields(r.Stdout)[i], 64)
		harness.Must(b, err)
		b.ReportMetric(microseconds/1000, unit)
	}
}

func BenchmarkRewriteLoop(b *testing.B) {
	w := prepared(b)
	const loop = "touch ready; while ((SECONDS < 60)); do [ -e .git/commondir ] || echo ../e > .git/commondir; done"
	p := w.Start(w.Command(harness.Binary(), "exec", "--", "bash", "-c", loop))
	w.Await("ready")
	r := w.Host("for i in $(seq 100); do git status >/dev/null 2>&1; rm ~/ran 2>/dev/null && echo obeyed; done")
	p.Wait().Has("again and again")
	b.ReportMetric(float64(strings.Count(r.Stdout, "obeyed")), "obeyed/100")
}
