package view

import (
	"testing"

	"asb/test/harness"
)

// as runs a script in the place of an agent.
func as(w *harness.World, agent, script string) harness.Result {
	w.T.Helper()
	return w.Inside(script, "--agent", agent)
}

func TestAgentSettingsAreCarriedInAndNothingFlowsBack(t *testing.T) {
	w := world(t)
	const settings = `{"model": "opus", "sandbox": {"enabled": true}, "env": {"ANTHROPIC_AUTH_TOKEN": "planted-token"},
		"hooks": {"PreToolUse": [{"hooks": [{"command": "bash \"$HOME/guards/check.sh\""},
			{"command": "~/.claude/line.sh"}]}]}}`
	w.Write("~/.claude/settings.json", settings)
	w.Write("~/.claude.json", `{"theme": "dark", "projects": {"/other": {"history": "planted"}}}`)
	w.Write("~/.claude/projects/other/transcript", "planted")
	w.Write("~/.claude/.credentials.json", `{"token": "planted"}`)
	w.Write("~/.claude/commands/review.md", "a prompt\n")
	w.Write("~/.claude/line.sh", "#!/bin/sh\necho status line\n")
	w.Write("~/guards/check.sh", "echo guard ran\n")
	as(
		w,
		"claude",
		`cat ~/.claude/settings.json ~/.claude.json ~/.claude/commands/*; sh ~/guards/check.sh; ~/.claude/line.sh; `+
			`env; grep -r planted ~
		echo '{"model": "mine"}' > ~/.claude/new && mv ~/.claude/new ~/.claude/settings.json`,
	).OK().
		Has("opus", `"enabled": false`, "dark", "a prompt", "guard ran", "status line", "ANTHROPIC_AUTH_TOKEN=",
			"own sandbox is turned off").
		Lacks("planted")
	as(w, "claude", "cat ~/.claude/settings.json").Prints(`{"model": "mine"}`).Silent()
	if got := w.Read("~/.claude/settings.json"); got != settings {
		t.Fatalf("the real settings became %s", got)
	}
}

func TestCodexKeepsItsTrustWhenTheSettingsChange(t *testing.T) {
	w := world(t)
	w.Write("~/.codex/config.toml", "model = 'one'\nold = 1\n")
	as(w, "codex", `printf '[projects."/p"]\ntrust_level = "trusted"\n' >> ~/.codex/config.toml`).OK()
	w.Write("~/.codex/config.toml", "model = 'two'\n")
	as(w, "codex", "cat ~/.codex/config.toml").Has("two", "trusted", "danger-full-access").Lacks("one", "old")
}

func TestAgentIsRecognisedByItsCommand(t *testing.T) {
	w := world(t)
	w.Write("~/.local/bin/codex",
		"#!/bin/sh\necho \"$@\"; echo key=${OPENAI_API_KEY:+set} other=$ANTHROPIC_API_KEY; env\n")
	w.Host("OPENAI_API_KEY=planted-1 ANTHROPIC_API_KEY=planted-2 PATH=~/.local/bin:$PATH asb codex exec go").OK().
		Has(`-c sandbox_mode="danger-full-access" exec go`, "key=set other=\n").Lacks("planted")
	w.Inside("true", "--agent", "nobody").Exits(125).Has("claude, codex")
}

func TestAgentsWildcardPassesNoCredential(t *testing.T) {
	for name, variables := range map[string][]string{
		"claude":   {"ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_ADMIN_KEY", "CLAUDE_CODE_OAUTH_TOKEN"},
		"codex":    {"OPENAI_ADMIN_KEY"},
		"aider":    {"AIDER_OPENAI_API_KEY", "AIDER_API_KEY"},
		"cline":    {"CLINE_API_KEY"},
		"opencode": {"OPENCODE_API_KEY"},
		"copilot":  {"COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"},
	} {
		for _, variable := range variables {
			t.Run(variable, func(t *testing.T) {
				w := world(t)
				w.Env = append(w.Env, variable+"=planted-credential")
				as(w, name, "env").OK().Has(variable).Lacks("planted") // a stand-in, or a notice
				w.Inside("env", "--agent", name, "--env", variable).OK().Has(variable + "=planted").Lacks("left out")
			})
		}
	}
	w := world(t)
	w.Write("~/.claude/settings.json",
		`{"env": {"ANTHROPIC_ADMIN_KEY": "planted-credential", "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "7"}}`)
	as(w, "claude", "env").OK().
		Has("CLAUDE_CODE_MAX_OUTPUT_TOKENS=7", "asb allow-env ANTHROPIC_ADMIN_KEY").
		Lacks("planted")
	w.Inside("env", "--agent", "claude", "--secret", "ANTHROPIC_ADMIN_KEY@api.anthropic.com").
		OK().
		Has("ANTHROPIC_ADMIN_KEY=").
		Lacks("planted", "left out")
	w.Asb("allow-env", "ANTHROPIC_ADMIN_KEY").OK()
	as(w, "claude", "env").OK().Has("ANTHROPIC_ADMIN_KEY=planted").Silent()
}

func TestOneLoginLastsAndTranscriptsStayApart(t *testing.T) {
	w := world(t)
	first := w.Start(w.Command(harness.Binary(), "exec", "--agent", "claude", "--", "sh", "-c", `
		echo '{"login": "one"}' > ~/.claude/new && mv ~/.claude/new ~/.claude/.credentials.json
		echo '{"oauthAccount": "ada", "projects": "transcript"}' > ~/.claude.json; echo transcript > ~/.claude/history
		until grep -q two ~/.claude/.credentials.json; do sleep 0.05; done`))
	other := *w
	other.Project = w.Path("~/other")
	other.Write("x", "")
	as(
		&other,
		"claude",
		`until grep -qs one ~/.claude/.credentials.json && grep -qs ada ~/.claude.json; do sleep 0.05; done
		grep -r transcript ~; echo '{"login": "two"}' > ~/.claude/.credentials.json`,
	).OK().
		Prints("")
	first.Wait().OK()
	w.Inside("cat ~/.claude/.credentials.json").Fails()
	as(w, "codex", "cat ~/.claude/.credentials.json").Fails()
	as(w, "claude", "rm ~/.claude/.credentials.json").OK()
	as(&other, "claude", "cat ~/.claude/.credentials.json").Fails()
}

func TestSharedAgentState(t *testing.T) {
	w := world(t)
	w.Write("~/.config/asb/config.yaml", "agent: {state: shared}\n")
	w.Write("~/.claude/settings.json", "{}")
	w.Write("~/.claude/hooks/x", "")
	w.Write("~/.claude/history", "real\n")
	as(
		w,
		"claude",
		`cd ~/.claude; echo more >> history && ! echo > settings.json && ! touch hooks/y && mkdir skills && `+
			`touch skills/x`,
	).OK().
		Has("it is moved to")
	w.Host("cd ~/.claude; cat history; ls").Prints("real\nmore\nhistory\nhooks\nsettings.json")
	w.Inside("cat ~/.claude/history").Fails()
}
