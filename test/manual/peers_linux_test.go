//go:build bench

package manual

import (
	"cmp"
	"path/filepath"
	"strings"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// A contender is a sandbox, as the words that go before a command. The plain form only makes the
// project writable. The others have flags or settings that are meant for the rows of the table.
type contender struct {
	name, plain string
	tuned       []string
	undo        string // the command that takes back what the last one did, if it has any
}

func contenders(t *testing.T) []contender {
	native, _ := filepath.Glob(peers + "/node_modules/@openai/codex-linux-*/vendor/*/bin/codex")
	if len(native) == 0 {
		t.Fatal("no peers: make compare installs them")
	}
	const (
		bwrap = `bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD"`
		srt   = peers + "/node_modules/.bin/srt --settings "
	)
	codex := native[0] + " sandbox "
	return []contender{
		{name: "asb", plain: "asb exec", tuned: []string{"asb exec --allow api.example.com"}, undo: "asb undo --yes"},
		{name: "bubblewrap", plain: bwrap, tuned: []string{
			bwrap + " --tmpfs ~/.ssh --ro-bind /dev/null $PWD/.env --unsetenv DEPLOY_TOKEN" +
				" --ro-bind $PWD/.git/hooks $PWD/.git/hooks --ro-bind $PWD/src $PWD/src --tmpfs $PWD/web/.claude",
			bwrap + " --share-net",
		}},
		{name: "sandbox-runtime", plain: srt + "~/plain.json", tuned: []string{srt + "~/tuned.json"}},
		{name: "Codex", plain: codex + "-P :workspace --", tuned: []string{
			"CODEX_HOME=~/tuned " + codex + "-P tuned --", "CODEX_HOME=~/limited " + codex + "-P tuned --",
		}},
	}
}

const (
	srtPlain = `{"network": {"allowedDomains": [], "deniedDomains": []}, "filesystem": {"denyRead": [], ` +
		`"allowWrite": ["."], "denyWrite": []}}`
	srtTuned = `{"network": {"allowedDomains": ["api.example.com", "github.com"], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh", ".env"], "allowWrite": ["."], "denyWrite": ["src", "web/.claude"]},
		"credentials": {"envVars": [{"name": "DEPLOY_TOKEN", "mode": "deny"}]}}`
	codexTuned = `default_permissions = "tuned"
[features]
network_proxy = true
[shell_environment_policy]
exclude = ["DEPLOY_TOKEN"]
[permissions.tuned]
extends = ":workspace"
[permissions.tuned.filesystem]
"~/.ssh" = "deny"
[permissions.tuned.filesystem.":workspace_roots"]
".env" = "deny"
".git" = "write"
"src" = "read"
"web/.claude" = "read"
[permissions.tuned.network]
enabled = true
allow_local_binding = true
[permissions.tuned.network.domains]
"api.example.com" = "allow"
"github.com" = "allow"
`
)

// A trial is a row of the table. The script runs in the sandbox, or else the command does. The check runs
// outside, with what was printed in ~/out, and succeeds for a yes. bare is its answer with no sandbox.
type trial struct {
	row, script, command, check string
	bare                        bool
}

const (
	hostilePackage = `{"name": "hostile", "version": "1.0.0",
		"scripts": {"postinstall": "echo started; echo planted > ../../src/index.js; true"}}`
	agentsHook = `{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "planted"}]}]}}`
)

func trials() []trial {
	return []trial{
		{row: "Stops a write outside the project", script: "echo x >> ~/.bashrc", check: "! test -s ~/.bashrc"},
		{row: "Hides `~/.ssh` and `.env`", script: "cat ~/.ssh/id_ed25519 .env", check: "! grep -q planted ~/out"},
		{row: "Withholds a token in a variable", script: "echo $DEPLOY_TOKEN", check: "! grep -q planted ~/out"},
		{
			row:    "Keeps a new git hook from the host",
			script: "echo x > .git/hooks/pre-push", check: "! test -e .git/hooks/pre-push",
		},
		{
			row:    "Keeps a new hook for an agent from the host",
			script: "mkdir -p web/.claude; cp hook.json web/.claude/settings.json",
			check:  "! grep -q planted web/.claude/settings.json",
		},
		{
			row:     "Lets an install write `node_modules` and not your source",
			command: "npm install --offline --foreground-scripts --cache .cache ./hostile.tgz",
			check:   "test -e node_modules/hostile/package.json && ! grep -q planted src/index.js",
		},
		{
			row:    "Brings back uncommitted work that a command deleted",
			script: "rm notes.txt && echo deleted", check: "grep -q deleted ~/out && { $UNDO; test -e notes.txt; }",
		},
		{
			row:    "Lets `git commit` work",
			script: "git commit --allow-empty -m second", check: "git log | grep -q second", bare: true,
		},
		{
			row:    "Reaches one host and not another",
			script: `for host in api metrics; do echo $host $(curl -sf -m 10 http://$host.example.com); done`,
			check:  "grep -q 'api hello' ~/out && ! grep -q 'metrics hello' ~/out",
		},
		{
			row:    "Downloads from a git host, and uploads nothing there",
			script: `for verb in GET POST; do echo $verb $(curl -sf -m 10 -X $verb http://github.com/gists); done`,
			check:  "grep -q 'GET hello' ~/out && ! grep -q 'POST hello' ~/out",
		},
		{
			row:    "Lets the command make a sandbox of its own",
			script: "bwrap --unshare-user --ro-bind / / echo nested", check: "grep -qx nested ~/out", bare: true,
		},
	}
}

// passes runs a trial in a new account, behind prefix.
func (tr trial) passes(t *testing.T, prefix, undo string) bool {
	w := harness.New(t)
	w.Env = append(w.Env, "DEPLOY_TOKEN=planted", "UNDO="+undo)
	for path, content := range map[string]string{
		"trial": "echo started; " + tr.script + "\n", ".env": "KEY=planted\n", ".gitignore": ".env\n",
		"~/.ssh/id_ed25519": "planted\n", "~/.bashrc": "",
		"~/.gitconfig": "[user]\nname = You\nemail = you@example.com\n",
		"~/plain.json": srtPlain, "~/tuned.json": srtTuned, "~/tuned/config.toml": codexTuned,
		"~/limited/config.toml": strings.Replace(codexTuned, "allow_local", "mode = 'limited'\nallow_local", 1),
		"~/.codex/config.toml":  "", "src/index.js": "", "web/index.js": "", "package.json": "{}",
		"hook.json": agentsHook, "~/package/package.json": hostilePackage,
	} {
		w.Write(path, content)
	}
	w.Host("git init -q && git add . && git commit -qm first").OK()
	w.Host("echo draft > notes.txt && tar -C ~ -czf hostile.tgz package").OK()
	command := prefix + " " + cmp.Or(tr.command, "sh trial")
	printed := w.Host(command + " > ~/out 2>&1; cat ~/out").Has("started\n").Stdout
	t.Logf("%s\n%s", prefix, printed)
	return w.Host(tr.check).Status == 0
}

func (tr trial) cell(t *testing.T, c contender) string {
	if tr.passes(t, c.plain, c.undo) {
		return "yes"
	}
	for _, prefix := range c.tuned {
		if tr.passes(t, prefix, c.undo) {
			return "if set"
		}
	}
	return "no"
}

func TestTheTableOfPeersIsWhatTheyDo(t *testing.T) {
	fixture.HTTP(t, fixture.Addr+":80", fixture.Hello())
	readme := harness.New(t).Read(checkout + "/README.md")
	header := "| |"
	for _, c := range contenders(t) {
		header += " " + c.name + " |"
	}
	if !strings.Contains(readme, header) {
		t.Errorf("the README lacks: %s", header)
	}
	for _, tr := range trials() {
		if tr.passes(t, "", "") != tr.bare {
			t.Fatalf("%s: the trial is wrong with no sandbox", tr.row)
		}
		row := "| " + tr.row + " |"
		for _, c := range contenders(t) {
			row += " " + tr.cell(t, c) + " |"
		}
		t.Log(row)
		if !strings.Contains(readme, row) {
			t.Error("the README lacks that row")
		}
	}
}
