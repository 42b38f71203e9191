package compat

import (
	"testing"

	"asb/test/harness"
)

// These tests are of what the first release had no format for. recordsecond_linux_test.go stores it.

func TestSnapshotsStillUndo(t *testing.T) {
	afterSecond(t, "snapped", func(w *harness.World) {
		w.Asb("runs", "--all").OK().Has("snap_001", "snap_002", "run_001")
		w.Asb("diff", "snap_002").OK().Has("+two\n", "-old\n", "+new\n")
		w.Asb("undo", "snap_002", "--yes").OK()
		w.Host("cat edited deleted; test ! -e created").OK().Prints("one\nold")
		w.Host("git fsck --strict >&2 && git log --format=%s").OK().Prints("first")
		w.Asb("undo", "run_001", "--yes").OK()
		w.Asb("apply", "snap_001", "--yes").OK()
		w.Host("cat taken-back; test ! -e from-a-run").OK().Prints("undone")
		w.Inside("echo later >later", "--snapshot").OK()
		w.Asb("diff", "snap_003").OK().Has("+later")
	})
}

func TestHeldItemsAreStillHeld(t *testing.T) {
	afterSecond(t, "held", func(w *harness.World) {
		const alternates = ".git/objects/info/alternates"
		w.Asb("accept", "--dry-run").OK().Has("remote.upstream", "held-pager", "echo hook ran", "/planted")
		w.Inside("git commit --allow-empty -qm inside").OK().Has("hook ran")
		w.Host("git commit --allow-empty -qm outside; git remote; test ! -e " + alternates).OK().Prints("").Silent()
		w.Asb("accept", "--yes", "--discard", "core.pager").OK()
		w.Asb("accept", "--yes").OK()
		w.Host("git remote; .git/hooks/pre-commit; cat " + alternates).OK().Prints("upstream\nhook ran\n/planted")
		w.Host("git config core.pager").Fails()
		w.Asb("accept", "--json").OK().Prints("[]")
	})
}

func TestAcceptedConfigStillRestricts(t *testing.T) {
	afterSecond(t, "narrowed", func(w *harness.World) {
		w.Inside("cat private.txt edited").Has("one").Lacks("private\n")
		w.Asb("trust", "--yes").OK()
		w.Inside("cat private.txt").OK().Prints("private")
		w.Write(".asb.yaml", "env: {set: {APPROVED: earlier}}\n")
		w.Inside("echo $APPROVED").OK().Prints("earlier")
	})
}

func TestUnreadNoticesArrive(t *testing.T) {
	afterSecond(t, "noticed", func(w *harness.World) {
		w.Asb("status", "--name", "noticed").Has("CLAUDE.md")
		w.Asb("status", "--name", "noticed").Lacks("CLAUDE.md")
	})
}

func TestContinuedRunGoesOn(t *testing.T) {
	afterSecond(t, "moving", func(w *harness.World) {
		w.Asb("run", "--continue=run_001", "--", "sh", "-c", "echo third >>turns; cat ~/.cache/from-a-run").
			OK().Prints("warm")
		w.Asb("apply", "--yes").OK()
		w.Host("cat turns; git log --format=%s asb/run_001").OK().Prints("first\nsecond\nthird\nturns\nfirst")
	})
}

func TestShimIsStillListed(t *testing.T) {
	afterSecond(t, "project", func(w *harness.World) {
		w.Host("PATH=~/.local/state/asb/shims:$PATH:~/bin; asb shim list").OK().Has("greet")
	})
}

func TestAgentsHomeKeepsItsFiles(t *testing.T) {
	afterSecond(t, "linked", func(w *harness.World) {
		w.Inside("cat ~/.gemini/history ~/.gemini/google_accounts.json ~/.gemini/oauth_creds.json", "--agent",
			"gemini").
			OK().Has("gemini-history", "tester@example.com", "refresh_token")
	})
}

func TestCrashedSandboxIsStillHeldToAccount(t *testing.T) {
	afterSecond(t, "crashed", func(w *harness.World) {
		w.Asb("list").OK().Has("commondir", ".envrc")
		w.Asb("accept", "--dry-run").OK().Has("commondir", "crashed-pager")
		w.Asb("diff", "snap_001").OK().Has("+planted before the crash")
	})
}
