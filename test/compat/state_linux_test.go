package compat

import (
	"regexp"
	"strings"
	"testing"

	"asb/test/harness"
)

// These tests say what a user sees, and not where asb keeps it, so that a migration can pass them.
// record_linux_test.go shows how the account came to be.

func TestConfigStillApplies(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Asb("why", "mine.test").OK()
		w.Asb("why", "other.test").Exits(1)
		w.Asb("why", "--allow", "never.test", "never.test").Exits(1)
		w.Env = append(w.Env, "MINE_TOKEN=passed", "OTHER_TOKEN=private")
		w.Write("a.secret", "private")
		w.Write("a.txt", "readable")
		w.Inside("echo $MINE_TOKEN $OTHER_TOKEN; cat a.secret a.txt").Has("passed", "readable").Lacks("private")
		w.Asb("allow", "more.test").OK()
		w.Asb("config").OK().Has("mine.test", "more.test")
	})
}

func TestApprovalStillHolds(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Inside("echo $APPROVED").OK().Prints("granted")
		in(w, "waiting").Inside("echo $APPROVED").Lacks("granted").Has("not approved")
		w.Write(".asb.yaml", w.Read(".asb.yaml")+"# changed\n")
		w.Inside("echo $APPROVED").Lacks("granted").Has("not approved")
	})
}

func TestPlacesThatASandboxWroteStayUntrusted(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		for _, file := range []string{"~/project/wide.yaml", "~/wide.yaml"} {
			w.Write(file, "env: {set: {WIDE: open}}\n")
		}
		fresh := in(w, "fresh")
		fresh.Write("file", "")
		fresh.Inside("echo $WIDE", "--config", w.Path("~/project/wide.yaml")).Exits(125).Has("asb trust")
		fresh.Inside("echo $WIDE", "--config", w.Path("~/wide.yaml")).OK().Prints("open")
	})
}

func TestUnappliedRunIsWhole(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Asb("runs").OK().Has("run_001", "run_002")
		w.Asb("diff", "run_001").OK().Has("+applied")
		w.Asb("show", "run_001", "--json").OK().Has(`"applied": true`)
		w.Asb("show", "--json").OK().Has(`"applied": false`, `"commits": 2`, `"result": "completed"`)
		// Neither a later run, which takes the copy, nor cleaning may cost it anything.
		w.Asb("run", "--", "cat", "edited", "earlier").OK().Prints("one\napplied").Has("run_003")
		w.Asb("clean")
		w.Asb("diff", "run_002").
			OK().
			Has(" one\n+two\n", "-old\n", "GIT binary patch", "new file mode 100755", "build/", ".env")
		w.Host("asb diff run_002 | git apply --check").OK()
		w.Asb("apply", "run_002", "--yes", "--ignored").OK()
		w.Host("cat link build/out; ./script; od -An -tx1 binary").OK().Prints("one\ntwo\nbuilt\nscript ran\n 00 01 02")
		w.Host("test ! -e deleted && test ! -e .env").OK()
		w.Host("git fsck --strict >&2 && git log --format=%s asb/run_002").OK().Prints("third\nsecond\nfirst")
		w.Host("git log --format=%s main").OK().Prints("first")
		w.Host("grep -rqs KEY=withheld ~/.local/state --exclude='*.json' --exclude-dir=copies").OK()
	})
}

func TestUnappliedRunStillSeesAConflict(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Write("edited", "mine\n")
		w.Asb("apply", "--yes").Has("edited", "conflict")
		w.Host("cat edited deleted; test ! -e script").OK().Prints("mine\nold")
	})
}

func TestKilledRunIsWhole(t *testing.T) {
	for name, first := range map[string]string{"looked at first": "runs", "after another run": "run true"} {
		t.Run(name, func(t *testing.T) {
			afterUpgrade(t, func(w *harness.World) {
				w = in(w, "killed")
				w.Asb(strings.Fields(first)...).OK()
				w.Asb("show", "run_001", "--json").OK().Has(`"interrupted": true`)
				w.Asb("diff", "run_001").OK().Has(" one\n+two\n", "+unfinished\n", "-old\n").Lacks(".gitignore")
				w.Asb("apply", "run_001", "--yes").OK()
				w.Host("cat edited draft; test ! -e deleted").OK().Prints("one\ntwo\nunfinished")
				w.Host("git fsck --strict >&2 && git log --format=%s asb/run_001").OK().Prints("before the kill\nfirst")
			})
		})
	}
}

func TestHomeKeepsItsFiles(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		const look = "cat ~/.cache/tool/entry && ~/link"
		w.Inside(look).OK().Prints("cached\ntool ran")
		w.Asb("run", "--", "sh", "-c", look).OK().Prints("cached\ntool ran")
		in(w, "killed").Inside(look).Fails()
		w.Asb("clean", "--homes", "--yes").OK()
		w.Inside(look).Fails()
	})
}

func TestAgentsStayLoggedIn(t *testing.T) {
	const claude, codex = "cat ~/.claude/.credentials.json ~/.claude.json", "cat ~/.codex/auth.json"
	for name, project := range map[string]string{"where they logged in": "project", "in a new project": "fresh"} {
		t.Run(name, func(t *testing.T) {
			afterUpgrade(t, func(w *harness.World) {
				w = in(w, project)
				w.Write("file", "")
				w.Inside(claude+"; grep -r 'made-up-toke[n]' ~; true", "--agent", "claude").
					Has("stand-in", "made-up-account").Lacks("made-up-token", "made-up-refresh")
				w.Write("~/plain.yaml", "agent: {login: plain}\n")
				w.Env = append(w.Env, "ASB_CONFIG="+w.Path("~/plain.yaml"))
				w.Inside(claude, "--agent", "claude").OK().Has("made-up-token", "made-up-account")
				w.Inside(codex, "--agent", "codex").OK().Has("made-up-codex-token")
				w.Inside(claude+"; "+codex).Fails().Lacks("made-up-token", "made-up-codex-token")
			})
		})
	}
}

func TestAgentKeepsItsHistoryAndSettings(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		const look = "cat ~/.claude/settings.json ~/.claude/history"
		w.Inside(look, "--agent", "claude").OK().Has("chosen-inside", "transcript")
		in(w, "killed").Inside(look, "--agent", "claude").Has("host-model").Lacks("chosen-inside", "transcript")
	})
}

// Agents ask again about each key that they have not seen.
func TestSecretKeepsItsStandIn(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Env = append(w.Env, "API_TOKEN=made-up-secret")
		w.Inside("printenv API_TOKEN", "--secret", "API_TOKEN@mine.test").
			OK().
			Prints(strings.TrimSpace(w.Read("~/stand-in"))).
			Lacks("made-up-secret")
	})
}

func TestLogsAreRead(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Asb("logs", "--blocked", "--name", "logged").OK().Has("blocked.test")
		w.Asb("logs", "--output", "--name", "server").OK().Has("server said this")
		w.Asb("why", "blocked.test:80").Exits(1)
		w.Asb("allow", "--from-log").OK()
		w.Asb("why", "blocked.test:80").OK()
	})
}

// The registry that the image came from is gone.
func TestImageIsNotBuiltAgain(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w = in(w, "imaged")
		w.Inside("cat /etc/os-release /stepped; echo $FROM_IMAGE").
			OK().
			Prints("ID=tiny\nfrom-a-step\nkept").
			Lacks("step 1")
		w.Asb("build").OK().Has("up to date")
	})
}

func TestCrashedGuardIsFinished(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w = in(w, "crashed")
		w.Host("cat .git/commondir").OK().Prints("../planted")
		notices := w.Inside("true").OK().Has("commondir").Stderr
		w.Host("test ! -e .git/commondir && git config branch.topic.merge").OK().Prints("refs/heads/main")
		saved := regexp.MustCompile(`/[^\s']*/state/[^\s']*`).FindString(notices)
		if saved == "" || w.Read(saved) != "../planted\n" {
			w.T.Errorf("the notice does not lead to the moved file:\n%s", notices)
		}
		w.Inside("true").OK().Lacks("commondir")
	})
}
