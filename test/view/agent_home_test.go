package view

import (
	"strings"
	"testing"

	agents "asb/internal/agent/known"
	"asb/test/harness"
)

func TestAgentSharesNoHomeWithOtherCommands(t *testing.T) {
	w := world(t)
	const look = "cd; cat .claude.json .claude/.credentials.json .bashrc .npmrc .asb/tools/bin/*; " +
		"git config core.pager; true"
	claude := w.Start(w.Command(harness.Binary(), "exec", "--agent", "claude", "--", "sh", "-c", `
		echo '{"oauthAccount": "its-key"}' > ~/.claude.json; touch up; until [ -e go ]; do sleep 0.05; done
		echo '{"login": "its-token"}' > ~/.claude/.credentials.json; `+look))
	w.Await("up")
	w.Inside(`cd; rm -rf .claude; mkdir -p .claude .asb/tools/bin; git config --global core.pager planted
		echo '{"primaryApiKey": "planted"}' | tee .claude.json .bashrc .npmrc > .asb/tools/bin/rg`).OK()
	w.Write("go", "")
	claude.Wait().OK().Has("its-key", "its-token").Lacks("planted")
	as(w, "claude", look).Has("its-key", "its-token").Lacks("planted")
	as(w, "codex", look).Lacks("its-", "planted")
	w.Inside(look).Has("planted").Lacks("its-")
	onCopy(w, look).Has("planted").Lacks("its-")
}

func TestAgentIsInstalledInItsOwnHome(t *testing.T) {
	w := world(t)
	const install = "mkdir -p ~/.asb/tools/bin; cd ~/.asb/tools/bin; echo echo ran > cline; chmod +x cline"
	w.Inside(install).OK()
	w.Asb("cline").Exits(127).Has("asb --agent cline")
	as(w, "cline", install).OK()
	w.Asb("cline").OK().Prints("ran").Silent()
}

func TestNamedHomeHasItsOwnLogin(t *testing.T) {
	w := world(t)
	w.Write("~/named/.codex/auth.json", `{"login": "named"}`)
	const look = "cat ~/.codex/auth.json"
	as(w, "codex", `echo '{"login": "usual"}' > ~/.codex/auth.json`).OK()
	w.Inside(look, "--agent", "codex", "--home", "../named").Has("named").Lacks("usual")
	onCopy(w, `echo '{"login": "refreshed"}' > ~/.codex/auth.json`, "--agent", "codex", "--home", "../named").OK()
	w.Inside(look, "--agent", "codex", "--home", "../named").Has("refreshed")
	w.Inside(look, "--agent", "codex", "--home", "tmp").Has("usual")
}

func TestEachConfigDirectoryHasItsOwnLogin(t *testing.T) {
	for name, c := range map[string]struct{ variable, usual, login string }{
		"claude": {"CLAUDE_CONFIG_DIR", "~/.claude/", "~/.claude/.credentials.json"},
		"gemini": {"GEMINI_CLI_HOME", "~", "~/.gemini/oauth_creds.json"},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			under := func(project, dir, script string) harness.Result {
				return w.Host(
					"mkdir -p ~/" + project + "; cd ~/" + project + "; " + c.variable + "=" + dir +
						" asb exec --agent " + name + " -- sh -c '" + script + "'",
				)
			}
			login := func(token string) string {
				return `echo "{\"login\": \"` + token + `\"}" | tee ~/history > ` + c.login
			}
			look := "cat ~/history " + c.login
			under("a", "", login("t-usual")).OK()
			under("a", "~/work", login("t-work")).OK().Has("has a login of its own")
			under("a", "~/own", look).Fails().Lacks("t-work", "t-usual")
			under("b", "~/work", look).Has("t-work").Lacks("t-usual", "of its own")
			under("b", c.usual, look).Has("t-usual").Lacks("t-work")
		})
	}
}

func TestRealLoginsAreHiddenUnderASharedParent(t *testing.T) {
	w := world(t)
	w.Env = append(w.Env, "CODEX_HOME="+w.Path("~/moved"))
	files := []string{"~/moved/auth.json"}
	for _, a := range agents.With(nil) {
		for _, file := range a.Credentials() {
			files = append(files, "~/"+file)
		}
	}
	for _, file := range files {
		w.Write(file, `{"token": "planted"}`)
	}
	w.Write("~/.claude/notes", "plain")
	look := "cat ~/.claude/notes " + strings.Join(files, " ")
	w.Inside(look, "--ro", w.Home).Has("plain").Lacks("planted")
	w.Inside(look, "--ro", w.Home, "--show", "~/moved/auth.json").Has("planted")
	w.Inside("cat ~/.claude/.credentials.json", "--rw", w.Path("~/.claude"), "--agent", "claude").Has("planted")
	w.Write("~/.config/asb/config.yaml", "agent: {state: shared}\n")
	as(w, "claude", "cat ~/.claude/.credentials.json").Has("planted")
	w.Inside("cat ~/.claude/notes ~/moved/auth.json", "--ro", w.Home, "--agent", "claude").
		Has("plain", "real login is hidden").
		Lacks("planted")
}

func TestCredentialsInAgentsSettingsStayOutside(t *testing.T) {
	w := world(t)
	w.Write("~/.claude.json", `{"mcpServers": {
		"db": {"command": "npx", "args": ["pg-mcp@1.2.3", "--api-key", "planted-1",
			"postgresql://u:planted-2@db/x"], "env": {"PAT": "planted-3", "MODE": "fast"}},
		"web": {"url": "https://mcp.test/v1?apiKey=planted-4", "headers": {"Authorization": "Bearer planted-5"}}}}`)
	w.Write("~/.claude/settings.json",
		`{"env": {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: blue\nX-Api-Key: planted-6", "STRIPE_KEY": "planted-7"}}`)
	const look = "cat ~/.claude.json ~/.claude/settings.json; env; grep -r planted ~"
	as(w, "claude", look).Lacks("planted").
		Has("pg-mcp@1.2.3", "fast", "@db/x", `"Bearer `, "X-Team: blue",
			"DB_API_KEY, DB_PASSWORD, DB_PAT, WEB_APIKEY\n", "STRIPE_KEY", "asb allow-env DB_API_KEY")
	as(w, "claude", "true").Silent()
	w.Inside(look, "--agent", "claude", "--env", "DB_PASSWORD").Has("u:planted-2@db").Lacks("planted-1", "planted-3")
	w.Inside(`grep -c "\"PAT\": \"$DB_PAT\"" ~/.claude.json; `+look, "--agent", "claude", "--allow", "db.test",
		"--secret", "DB_PAT@db.test").
		Has("1\n{").
		Lacks("planted")
	w.Write("~/.aider.conf.yml", "model: sonnet\nopenai-api-key: planted\nset-env:\n  - MY_TOKEN=planted\n")
	as(w, "aider", "cat ~/.aider.conf.yml").Has("sonnet", "is left out").Lacks("planted")
}
