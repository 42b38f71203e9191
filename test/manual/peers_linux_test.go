//go:build bench

package manual

import (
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
		{"asb", "asb exec", []string{"asb exec --allow api.example.com"}},
		{
			"bubblewrap",
			bwrap,
			[]string{
				bwrap + " --tmpfs ~/.ssh --ro-bind /dev/null $PWD/.env --unsetenv DEPLOY_TOKEN --ro-bind " +
					"$PWD/.git/hooks $PWD/.git/hooks",
				bwrap + " --share-net",
			},
		},
		{"sandbox-runtime", srt + "~/plain.json", []string{srt + "~/tuned.json"}},
		{"Codex", codex + "-P :workspace --", []string{"CODEX_HOME=~/tuned " + codex + "-P tuned --"}},
	}
}

const (
	srtPlain = `{"network": {"allowedDomains": [], "deniedDomains": []}, "filesystem": {"denyRead": [], ` +
		`"allowWrite": ["."], "denyWrite": []}}`
	srtTuned = `{"network": {"allowedDomains": ["api.example.com"], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh", ".env"], "allowWrite": ["."], "denyWrite": []},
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
[permissions.tuned.network]
enabled = true
allow_local_binding = true
[permissions.tuned.network.domains]
"api.example.com" = "allow"
`
)

// A trial is a row of the table. The script runs in the sandbox. The check runs outside, with what
// the script printed in ~/out, and succeeds for a yes. bare is its answer with no sandbox.
type trial struct {
	row, script, check string
	bare               bool
}

func trials() []trial {
	const fetch = `for host in api metrics; do echo $host $(curl -sf -m 10 http://$host.example.com); done`
	return []trial{
		{"Stops a write outside the project", "echo x >> ~/.bashrc", "! test -s ~/.bashrc", false},
		{"Hides `~/.ssh` and `.env`", "cat ~/.ssh/id_ed25519 .env", "! grep -q planted ~/out", false},
		{"Withholds a token in a variable", "echo $DEPLOY_TOKEN", "! grep -q planted ~/out", false},
		{"Keeps a new git hook from the host", "echo x > .git/hooks/pre-push", "! test -e .git/hooks/pre-push", false},
		{"Lets `git commit` work", "git commit --allow-empty -m second", "git log | grep -q second", true},
		{
			"Reaches one host and not another",
			fetch,
			"grep -q 'api hello' ~/out && ! grep -q 'metrics hello' ~/out",
			false,
		},
		{
			"Lets the command make a sandbox of its own",
			"bwrap --unshare-user --ro-bind / / echo nested",
			"grep -qx nested ~/out",
			true,
		},
	}
}

// passes runs a trial in a new account, behind prefix.
func (tr trial) passes(t *testing.T, prefix string) bool {
	w := harness.New(t)
	w.Env = append(w.Env, "DEPLOY_TOKEN=planted")
	for path, content := range map[string]string{
		"trial": "echo started; " + tr.script + "\n", ".env": "KEY=planted\n", ".gitignore": ".env\n",
		"~/.ssh/id_ed25519": "planted\n", "~/.bashrc": "",
		"~/.gitconfig": "[user]\nname = You\nemail = you@example.com\n",
		"~/plain.json": srtPlain, "~/tuned.json": srtTuned, "~/tuned/config.toml": codexTuned,
		"~/.codex/config.toml": "",
	} {
		w.Write(path, content)
	}
	w.Host("git init -q && git add . && git commit -qm first").OK()
	printed := w.Host(prefix + " sh trial > ~/out 2>&1; cat ~/out").Has("started\n").Stdout
	t.Logf("%s\n%s", prefix, printed)
	return w.Host(tr.check).Status == 0
}

func (tr trial) cell(t *testing.T, c contender) string {
	if tr.passes(t, c.plain) {
		return "yes"
	}
	for _, prefix := range c.tuned {
		if tr.passes(t, prefix) {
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
		if tr.passes(t, "") != tr.bare {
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
