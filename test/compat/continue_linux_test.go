package compat

import (
	"testing"

	"asb/test/harness"
)

// The first release kept a run's commits, but none of git's other files.
func TestRunWithCommitsGoesOn(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Asb("run", "--continue=run_002", "--", "sh", "-ec",
			"git log --format=%s; git status -suno; git fsck --no-dangling; git commit -q --allow-empty -m fourth").
			OK().Prints("third\nsecond\nfirst")
		w.Asb("apply", "run_002", "--yes").OK()
		w.Host("git fsck --no-dangling; git log --format=%s asb/run_002").OK().Prints("fourth\nthird\nsecond\nfirst")
	})
}
