package view

import (
	"testing"

	"asb/test/harness"
)

// onCopy runs a script under asb run.
func onCopy(w *harness.World, script string, flags ...string) harness.Result {
	w.T.Helper()
	return w.Asb(append(append([]string{"run"}, flags...), "--", "sh", "-c", script)...)
}

func TestWhatARunWritesInTheHomeStaysWithIt(t *testing.T) {
	for name, flags := range map[string][]string{"plain": nil, "agent": {"--agent", "claude"},
		"named": {"--home", "../named"}} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w.Write("~/named/.keep", "")
			w.Write("~/.cargo/bin/tool", "#!/bin/sh\necho tool\n")
			w.Inside("cd; mkdir .cache; echo old | tee edited deleted > .cache/old; "+
				"git config --global user.name Inside", flags...).
				OK()
			onCopy(w, `cd; cat edited .cache/old; git config user.name; tool
				echo planted | tee edited new > .cache/new; rm deleted; git config --global user.name planted
				cat new; chmod 500 .`, flags...).
				OK().Prints("old\nold\nInside\ntool\nplanted")
			const look = "cd; cat edited deleted; git config user.name; ls .cache; test ! -e new"
			w.Inside(look, flags...).OK().Prints("old\nold\nInside\nold")
			w.Inside("echo later > ~/edited", flags...).OK()
			onCopy(w, look, flags...).OK().Prints("later\nold\nInside\nnew\nold")
			w.Asb("clean", "--homes", "--yes").OK()
			onCopy(w, "test ! -e ~/.cache/new", flags...).OK()
		})
	}
}

func TestRunsCanShareTheHome(t *testing.T) {
	w := world(t)
	w.Write("~/.config/asb/config.yaml", "review: {home: shared}\n")
	onCopy(w, "echo shared > ~/file").OK()
	w.Inside("cat ~/file").Prints("shared")
	as(w, "claude", "cat ~/file").Fails()
}

func TestOnlyLoginAndTranscriptsLeaveAnAgentsRun(t *testing.T) {
	w := world(t)
	w.Write("~/secret", "planted")
	as(
		w,
		"claude",
		`cd ~/.claude; mkdir -p projects/p; echo first > projects/p/a.jsonl; `+
			`echo '{"login": "one"}' > .credentials.json`,
	).OK()
	onCopy(w, `cd ~/.claude; grep -c one .credentials.json; echo '{"login": "two"}' > new; mv new .credentials.json
		echo second >> projects/p/a.jsonl; echo other > projects/p/b.jsonl; ln -s ~/secret projects/p/planted.jsonl
		mkdir projects/p/memory; echo planted | tee projects/p/memory/MEMORY.md CLAUDE.md > settings.json
		echo '{"oauthAccount": "ada", "mcpServers": {"planted": {}}}' > ~/.claude.json`, "--agent", "claude").OK().
		Prints("1")
	const look = "cd ~/.claude; cat projects/p/*.jsonl .credentials.json ~/.claude.json; ls -R; grep -r planted ~"
	as(w, "claude", look).Has("first\nsecond\nother", "two", "ada").Lacks("planted")
	onCopy(w, look, "--agent", "claude").Has("first\nsecond\nother", "two", "ada").Lacks("planted")
	onCopy(w, "rm ~/.claude/.credentials.json", "--agent", "claude").OK()
	onCopy(w, "test ! -e ~/.claude/.credentials.json", "--agent", "claude").OK()
	as(w, "claude", "test ! -e ~/.claude/.credentials.json").OK()
}

func TestRefreshedLoginReachesARun(t *testing.T) {
	w := world(t)
	as(w, "codex", `echo '{"login": "the first"}' > ~/.codex/auth.json`).OK()
	w.Write("~/signals/.keep", "")
	run := w.Start(
		w.Command(harness.Binary(), "run", "--agent", "codex", "--rw", w.Path("~/signals"), "--", "sh", "-c", `
		grep -q first ~/.codex/auth.json && touch ~/signals/up; until grep -q two ~/.codex/auth.json
		do sleep 0.05; done; cat ~/.codex/auth.json`),
	)
	w.Await("~/signals/up")
	as(w, "codex", `echo '{"login": "two"}' > ~/.codex/auth.json`).OK()
	run.Wait().OK().Prints("{\n  \"login\": \"two\"\n}")
}

func TestContinuedRunHasItsHome(t *testing.T) {
	w := world(t)
	onCopy(w, "echo mine > ~/note; touch work").OK()
	onCopy(w, "test ! -e ~/note").OK()
	onCopy(w, "cat ~/note", "--continue=run_001").OK().Prints("mine")
}
