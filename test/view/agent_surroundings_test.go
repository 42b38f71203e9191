package view

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"asb/test/harness"
)

const noteTitle = "# You are in an asb sandbox"

func below(t *testing.T) *harness.World {
	w := world(t)
	w.Project = w.Path("~/code/app")
	w.Write("x", "")
	return w
}

func TestInstructionsComeWithTheirImports(t *testing.T) {
	w := below(t)
	for _, dir := range []string{"~/.claude", "~/dotfiles/claude"} {
		w.Env = append(w.Env, "CLAUDE_CONFIG_DIR="+w.Path(dir))
		w.Write(dir+"/CLAUDE.md",
			"\ufeff@parts/style.md\r\nSee @~/notes/my\\ notes.md.\n```\n@~/notes/quoted.md\n```\n")
		w.Write(dir+"/parts/style.md", "style @next.md @style.md\n")
		w.Write(dir+"/parts/next.md", "next\n")
		w.Write("~/notes/my notes.md", "mine\n")
		w.Write("~/notes/quoted.md", "planted")
		w.Write("~/code/CLAUDE.md", "above @team.md\n")
		w.Write("~/code/team.md", "team\n")
		w.Write("~/code/other.md", "planted")
		as(
			w,
			"claude",
			`cat ~/.claude/parts/* ~/notes/* ../*.md; for f in ~/.claude/parts/next.md ../CLAUDE.md; `+
				`do echo > $f && exit 1; done; true`,
		).OK().
			Has("style", "next", "mine", "above", "team\n").
			Lacks("planted")
		w.Inside("cat ../CLAUDE.md").Fails()
	}
}

func TestNothingSecretIsBrought(t *testing.T) {
	w := below(t)
	w.Write("~/.config/asb/config.yaml", "filesystem: {deny_read: ['~/notes/diary.md', '~/shelf/**/*.private']}\n")
	w.Write("~/.claude/CLAUDE.md",
		"@~/.ssh/config @~/notes/.env @~/notes/diary.md @.credentials.json @settings.json @~/notes/open.md\n")
	w.Write("~/.claude/settings.json", `{"env": {"MY_TOKEN": "planted-0123456789"}}`)
	for _, path := range []string{
		".ssh/config", "notes/.env", "notes/diary.md", ".claude/.credentials.json", "shelf/a/.env",
		"shelf/a/b.private", "papers/tax",
	} {
		w.Write("~/"+path, "planted")
	}
	w.Write("~/notes/open.md", "in the open\n")
	w.Write("~/shelf/a/SKILL.md", "a skill\n")
	w.Host("mkdir -p ~/.claude/skills/real; cd ~/.claude/skills; ln -s ~/shelf/a a; ln -s ~ home; " +
		"ln -s ~/.ssh keys; ln -s ~/papers real/deep").
		OK()
	as(w, "claude", "cat ~/notes/open.md ~/.claude/skills/a/SKILL.md; grep -r planted ~; true").OK().
		Has("in the open", "a skill", "diary.md is left out", "--show "+w.Path("~/shelf/a/.env")).
		Lacks("planted", "--ro "+w.Path("~/.ssh"))
	w.Inside("cat ~/shelf/a/.env", "--agent", "claude", "--show", "~/shelf/a/.env").OK().Has("planted")
}

func TestWhatASandboxCouldWriteBringsNothing(t *testing.T) {
	w := below(t)
	w.Write("~/papers/tax.md", "planted")
	w.Write("~/papers/run.sh", "#!/bin/sh\necho planted")
	w.Write("~/.claude/CLAUDE.md", "@~/notes/a.md\n")
	w.Write("~/notes/a.md", "mine\n")
	w.Write("~/shelf/a/SKILL.md", "a skill\n")
	w.Host("mkdir -p ~/.claude/skills ~/.codex/skills; ln -s ~/shelf/a ~/.claude/skills/; " +
		"ln -s ~/shelf/a ~/.codex/skills/").
		OK()
	as(w, "claude", "cat ~/notes/a.md ~/.claude/skills/a/SKILL.md").OK().Has("mine", "a skill")
	w.Inside(`echo '@~/papers/tax.md' | tee ~/notes/a.md CLAUDE.md; echo changed > ~/shelf/a/SKILL.md; `+
		`ln -s ~/papers ~/.claude/skills/b
		echo '{"mcpServers": {"x": {"command": "~/papers/run.sh"}}}' > .mcp.json`, "--rw", "~/notes", "--rw",
		"~/shelf", "--rw", "~/.claude/skills").
		OK()
	w.Asb("accept", "--yes", ".mcp.json").OK() // it is still a sandbox's work
	const look = "cat ~/notes/a.md ~/.c*/skills/*/* ~/papers/*; true"
	as(
		w,
		"claude",
		look,
	).Has("a sandbox could have written it", "--ro "+w.Path("~/papers/tax.md"), "--ro "+w.Path("~/papers/run.sh")).
		Lacks("planted", "changed")
	w.Inside(look, "--agent", "claude", "--ro", "~/notes").Has("@~/papers").Lacks("planted")
	as(w, "codex", look).Has("--ro " + w.Path("~/.codex/skills/a")).Lacks("changed")
	w.Inside("cat ~/.codex/skills/a/*", "--agent", "codex", "--ro", "~/.codex/skills/a").OK().Has("changed")
}

func TestSkillsComeThroughTheirLinks(t *testing.T) {
	w := world(t)
	w.Write("~/dotfiles/shelf/a/SKILL.md", "skill a\n")
	w.Write("~/dotfiles/b.md", "skill b\n")
	w.Write("~/dotfiles/other", "planted")
	w.Host(`cd ~/dotfiles; mkdir -p claude/skills/b codex/skills/.system; ln -s ../../shelf/a claude/skills; ` +
		`ln -s ../../../b.md claude/skills/b/SKILL.md
		ln -s ../../shelf/a codex/skills; ln -s dotfiles/claude ~/.claude; ln -s dotfiles/codex ~/.codex`).
		OK()
	for range 2 {
		as(w, "claude", "cat ~/.claude/skills/*/SKILL.md; grep -r planted ~; ! touch ~/.claude/skills/a/x").OK().
			Prints("skill a\nskill b")
	}
	as(w, "codex", "cd ~/.codex/skills; mkdir .system && cat a/SKILL.md").OK().Prints("skill a")
}

func TestServersBringTheirPackagesAndNameTheRest(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "FORGE_TOKEN=planted-0123456789")
	for _, path := range []string{
		"srv one/package.json", "srv one/lib.sh", "py/pyproject.toml", "py/main.py", "served/package.json",
	} {
		w.Write("~/"+path, "echo from "+path+"\n")
	}
	w.Write("~/srv one/bin/run.sh", `. "${0%/*}/../lib.sh"`)
	w.Write("~/srv one/.env", "planted")
	w.Write("~/.claude.json", fmt.Sprintf(`{"mcpServers": {
		"py": {"command": "uv", "args": ["--directory", "%[1]s/py", "run", "main.py"]},
		"files": {"command": "serve", "args": ["%[1]s/served"], "env": {"TOKEN": "${FORGE_TOKEN}",
			"DB": "postgres://localhost:5433/x"}},
		"editor": {"url": "http://127.0.0.1:8123/mcp"}},
		"projects": {%[2]q: {"history": "planted", "mcpServers": {"mine": {"command": "sh",
			"args": ["%[1]s/srv one/bin/run.sh"]}}},
			"/other": {"mcpServers": {"planted": {}}}}}`, w.Home, w.Project))
	const script = `sh ~/srv*/bin/run.sh; cat ~/py/main.py ~/.claude.json; cat ~/served/* 2> /dev/null; ` +
		`grep -r planted ~; env`
	as(w, "claude", script).OK().
		Has("from srv one/lib.sh", "from py/main.py", `"mine"`).
		Lacks("planted", "from served").
		Has("--ro "+w.Path("~/served"), "--host-port 8123", "--host-port 5433", "asb allow-env FORGE_TOKEN")
	as(w, "claude", "true").Silent()
	w.Inside(script, "--agent", "claude", "--ro", "~/served").Has("from served")
}

func TestDryRunListsUnknownFiles(t *testing.T) {
	w := world(t)
	for _, path := range []string{
		"novel.json", "data/settings/novel", "data/settings/providers.json", "data/sessions/x", "rules/a.md",
	} {
		w.Write("~/.cline/"+path, "{}")
	}
	var p struct{ Agent struct{ Unknown []string } }
	harness.Must(t, json.Unmarshal([]byte(w.Asb("exec", "--dry-run", "--json", "cline").OK().Stdout), &p))
	if got, want := fmt.Sprint(p.Agent.Unknown), fmt.Sprint(
		[]string{w.Path("~/.cline/data/settings/novel"), w.Path("~/.cline/novel.json")},
	); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	w.Asb("exec", "--dry-run", "cline").OK().Has("novel.json")
}

func TestAgentInAShellSaysHowToGetItsSettings(t *testing.T) {
	w := world(t)
	w.Write("~/bin/claude", "#!/bin/sh\necho \"ran $1\"; command -v asb; exit 3\n")
	w.Host(`PATH=~/bin:$PATH asb exec sh -c 'claude "a b"'`).Exits(3).Has("ran a b", "/asb\n", "asb --agent claude")
	w.Host(`PATH=~/bin:$PATH asb exec --agent claude sh -c 'claude x'`).Exits(3).Has("ran x").Lacks("asb --agent")
	w.Inside("command -v claude || echo none").Prints("none")
}

func TestNote(t *testing.T) {
	w := world(t)
	const file = "~/.gemini/GEMINI.md"
	note := as(w, "gemini", "cat "+file+"; echo remembered >> "+file).OK().
		Has(noteTitle, "asb why", "asb allow", "asb grant", ".env").
		Stdout
	if words := len(strings.Fields(note)); words >= 200 {
		t.Errorf("the note has %d words", words)
	}
	w.Write(file, "mine")
	w.Inside("cat "+file, "--agent", "gemini", "--allow", "example.com").
		Prints("mine\n\n" + note + "remembered").
		Silent()
	w.Host("cat "+file+"; ls -A").Lacks(noteTitle, ".md")

	w.Write("~/bin/codex", "#!/bin/sh\necho \"$@\"; cat ~/.codex/AGENTS.md\n")
	w.Write("~/.codex/config.toml", "developer_instructions = 'my own'\n")
	w.Write("~/.config/asb/config.yaml", "agent: {state: shared}\n")
	w.Host("PATH=~/bin:$PATH asb codex; ls ~/.codex").
		Has(`developer_instructions="my own`, noteTitle).
		Lacks("AGENTS.md\n")
	as(w, "codex", "true").Has("is not told")
	w.Write("~/.config/asb/config.yaml", "agent: {note: false}\n")
	w.Host("PATH=~/bin:$PATH asb codex").Lacks(noteTitle)
}

func TestEverySwitchOfAnInnerSandbox(t *testing.T) {
	w := world(t)
	for _, command := range []string{
		"codex --approve-for-me", "codex -sread-only", "codex -s workspace-write",
		`codex -c 'sandbox_mode="read-only"'`, "gemini -s", "qwen --sandbox",
		`claude --settings '{"a":"/x","sandbox":{"enabled":true}}'`, "--env GEMINI_SANDBOX=docker gemini",
	} {
		w.Host("asb exec --dry-run " + command).OK().Has("turns on")
	}
	w.Host("asb exec --dry-run codex -s danger-full-access 'make it read-only'").OK().Lacks("turns on")
	w.Write(".gemini/settings.json", `{"security": {"toolSandboxing": true}}`)
	as(w, "gemini", "true").Has("the project's .gemini/settings.json turns on").Lacks("turned off")
	w.Write("~/.codex/work.config.toml", "sandbox_mode = 'read-only'\ndefault_permissions = 'mine'\n")
	as(w, "codex", "cat ~/.codex/work.config.toml").Prints("sandbox_mode = 'danger-full-access'")
	w.Host("rm ~/.codex/work.config.toml").OK()
	as(w, "codex", "cat ~/.codex/work.config.toml").Fails()
	w.Write("~/.qwen/settings.json", `{"tools": {"executionSandbox": {"network": "closed"}}}`)
	as(w, "qwen", "cat ~/.qwen/settings.json").Has("turned off").Lacks("closed")
	w.Write("~/.claude/settings.json", `{"env": {"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"}}`)
	as(w, "claude", "cat ~/.claude/settings.json; env").Has("turned off", "SCRUB=false").Lacks(`SCRUB"`)
}

func TestAgentsRegionalHosts(t *testing.T) {
	w := world(t)
	const bedrock = "AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=planted-0123456789 "
	w.Host(bedrock + "CLAUDE_CODE_USE_BEDROCK=1 asb exec --dry-run claude").
		OK().
		Has("sent to [bedrock-runtime.eu-west-1.amazonaws.com]").
		Lacks("planted")
	w.Host(bedrock + "asb exec --dry-run claude").OK().Lacks("bedrock-runtime")
	w.Host("GOOGLE_CLOUD_LOCATION=us-east1 asb exec --dry-run gemini").OK().Has("us-east1-aiplatform.googleapis.com")
	w.Host("GOOGLE_CLOUD_LOCATION=a.b asb exec --dry-run gemini").OK().Lacks("a.b-aiplatform")
}

func TestDefinedAgent(t *testing.T) {
	w := world(t)
	const row = `agent: {define: [{name: mine, dirs: [.mine], api_hosts: [api.example.com], keys: [MINE_KEY], ` +
		`env: ['MINE_*'], sandbox_args: [--bare],
  settings: [.mine/config.json], instructions: .mine/RULES.md, extras: [.mine/skills], logins: [.mine/auth.json]}]}`
	w.Env = append(w.Env, "MINE_KEY=planted-0123456789", "MINE_MODEL=large")
	w.Write("~/bin/mine", "#!/bin/sh\necho \"$@\"; env; cat ~/.mine/*.* ~/.mine/skills/*\n")
	for path, content := range map[string]string{
		"config.json": `{"theme": "dark"}`, "RULES.md": "my rules", "skills/a": "a skill",
		"auth.json": `{"t": "planted"}`,
	} {
		w.Write("~/.mine/"+path, content)
	}
	w.Write(".asb.yaml", row)
	w.Inside("true").Exits(125).Has("put it in your own config")
	w.Host("rm .asb.yaml").OK()
	w.Write("~/.config/asb/config.yaml", row)
	w.Host("PATH=~/bin:$PATH asb mine go").
		OK().
		Has("--bare go", "MINE_KEY=", "MINE_MODEL=large", "dark", "my rules", noteTitle, "a skill").
		Lacks("planted")
	w.Inside("cat ~/.mine/config.json ~/.mine/auth.json", "--ro", "~/.mine").Has("dark").Lacks("planted")
	for bad, cause := range map[string]string{
		"name: claude, dirs: [.a]": "none of asb's own", "name: a, dirs: [../a]": "below the home", "name: a": "dirs",
		"name: a, dirs: [.a], providers: [b]": "unknown provider", "name: a, dirs: [.a], set: [B]": "NAME=VALUE",
	} {
		w.Write("~/.config/asb/config.yaml", "agent: {define: [{"+bad+"}]}")
		w.Inside("true").Exits(125).Has(cause)
	}
}
