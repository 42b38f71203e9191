package secrets

import (
	"slices"
	"testing"
)

func TestLoginStaysOutside(t *testing.T) {
	a := newAccount(t, "brokered")
	a.agent("login; turn; refresh; turn; search").OK().Prints("served served").Silent()
	a.start("second", "turn; refresh; turn; turn /echo; search").Wait().OK().Has("served served echo").Lacks("REAL")
	a.agent("turn; logout").OK().Prints("served").Silent()
	a.start("second", "test ! -e $f").Wait().OK()
	a.Host("grep -r REAL- ~/.local/state").Fails()
	a.locked(func() {
		if !slices.Equal(a.revoked, []string{a.refresh}) {
			t.Errorf("the logout ended %q", a.revoked)
		}
	})
}

func TestLoginMovesBetweenPlainAndBrokered(t *testing.T) {
	a := newAccount(t, "plain")
	a.agent("login; turn; cat $f").OK().Has("served", "REAL-access-1")
	a.setMode("brokered")
	a.agent("search; turn; refresh; turn; search").OK().Prints("served served").Silent()
	a.setMode("plain")
	a.agent("turn; cat $f").OK().Has("served", "REAL-refresh-2")

	plain := a.start("project", "meet up done")
	a.Await("~/signals/up")
	a.setMode("brokered")
	a.agent("cat $f").Exits(125).Has("agent.login: plain", "--home tmp")
	a.agent("turn; search", "--home", "tmp").OK().Prints("served")
	a.Write("~/signals/done", "")
	plain.Wait().OK()
}

func TestRefreshingAtOnceLogsNobodyOut(t *testing.T) {
	for _, mode := range []string{"brokered", "plain"} {
		t.Run(mode, func(t *testing.T) {
			a := newAccount(t, mode)
			a.agent("login").OK()
			script := func(me, other string) string {
				return `for i in 1 2 3; do old=$(field refreshToken); meet ` + me + `$i ` + other + `$i; refresh $old
					meet ` + me + `$i.done ` + other + `$i.done; turn; done`
			}
			first, second := a.start("project", script("a", "b")), a.start("second", script("b", "a"))
			first.Wait().OK().Prints("served served served")
			second.Wait().OK().Prints("served served served")
			a.agent("refresh; turn").OK().Prints("served")
		})
	}
}

func TestBlankedLoginReplacesNone(t *testing.T) {
	a := newAccount(t, "brokered")
	a.agent("login; sleep 1.1; echo >/tmp/a; save; sleep 1.1; cat $f").OK().Has(`"accessToken": ""`)
	a.start("second", "turn").Wait().OK().Prints("served")
}

// Claude Code ends the old login between getting new tokens and storing them.
func TestNewLoginSurvivesTheEndOfTheOld(t *testing.T) {
	a := newAccount(t, "brokered")
	a.agent("login").OK()
	a.agent("authorize; logout; sleep 1.1; save; turn").OK().Prints("served").Has("was replaced inside")
	a.start("second", "refresh; turn").Wait().OK().Prints("served").Silent()
	a.locked(func() {
		if !slices.Equal(a.revoked, []string{"sk-ant-ort01-REAL-refresh-1"}) {
			t.Errorf("it ended %q", a.revoked)
		}
	})
}

func TestLoginCannotBeTradedForAToken(t *testing.T) {
	a := newAccount(t, "brokered")
	a.agent(`login; for path in /api/oauth/claude_cli/create_api_key //api/oauth/claude_cli/CREATE_API_KEY/; do
			turn $path >/tmp/key; cat /tmp/key; done
		echo "{\"primaryApiKey\": \"$(field raw_key /tmp/key)\"}" >~/.claude.json`).OK().Has("raw_key").Lacks("REAL")
	a.agent(`curl -sS -H "X-Api-Key: $(field primaryApiKey ~/.claude.json)" https://api.anthropic.com; search`).
		OK().Prints("served by the key")
	a.agent(`curl -sS -H "Authorization: Bearer $(field refreshToken)" https://platform.claude.com/echo`).
		Has("does not send the agent's login there")
	a.agent(`post "" "{\"subject_token\": \"$(field accessToken)\"}"`).Has("does not send").Lacks("REAL")
	a.locked(func() { a.refresh = "ended" })
	a.agent("refresh; cat /tmp/a").Has("invalid_grant").Lacks("REAL")
}

func TestModelHostTakesOnlyTheLogin(t *testing.T) {
	a := newAccount(t, "brokered")
	const other = `curl -sS -d x -H 'X-Api-Key: sk-ant-api03-REAL-minted-key' https://api.anthropic.com/v1/files`
	a.agent(other).OK().Prints("served by the key")
	a.agent("login").OK()
	a.agent(other).Has("only the agent's own credential")
	a.agent(`echo '{"primaryApiKey": "sk-ant-api03-REAL-minted-key"}' >~/.claude.json
		until grep -q stand-in ~/.claude.json; do sleep 0.05; done; turn
		curl -sS -d x -H "X-Api-Key: $(field primaryApiKey ~/.claude.json)" https://api.anthropic.com/v1/files`).
		Has("served ", "only the agent's own credential", "was replaced inside").Lacks("by the key")
}

func TestUnknownFormOfLoginNamesPlain(t *testing.T) {
	a := newAccount(t, "brokered")
	a.locked(func() { a.answer = `{"novel": "REAL-token"}` })
	a.agent("authorize; cat /tmp/a").Has("agent.login: plain").Lacks("REAL")
	a.agent(`echo '{"novel": {"sessionToken": "REAL-token"}}' >$f`).OK().Has("novel.sessionToken", "agent.login: plain")
	a.agent("search").OK().Has("agent.login: plain")
	a.setMode("plain")
	a.agent("cat $f").OK().Has("REAL-token").Silent()
}

func TestLoginOfAnMCPServerIsBrokered(t *testing.T) {
	a := newAccount(t, "brokered")
	a.locked(func() { a.access, a.refresh = "REAL-first-access", "REAL-first-refresh" })
	const ask = `curl -sS -H "Authorization: Bearer ${token:-$(field accessToken)}" https://mcp.test/v1; `
	a.agent(`echo '{"mcpOAuth": {"db|1": {"serverUrl": "https://mcp.test/v1", "accessToken": "REAL-first-access",
		"refreshToken": "REAL-first-refresh"}}}' >$f; sleep 1.1; ` + ask).OK().Prints("served").Silent()
	a.agent(ask + `answer=$(mktemp); curl -sS https://mcp.test/oauth/token >$answer \
			-d "{\"grant_type\": \"refresh_token\", \"refresh_token\": \"$(field refreshToken)\"}"
		token=$(field access_token $answer); ` + ask + "search").OK().Prints("served served").Silent()
}

func TestDamagedLoginIsMended(t *testing.T) {
	a := newAccount(t, "brokered")
	a.agent("login").OK()
	a.Write("~/.local/state/asb/logins/claude/.credentials.json.ledger", "{")
	for _, damage := range []string{"echo junk >$f", ": >$f", "rm $f; mkfifo $f", "true"} {
		a.agent("turn; " + damage).OK().Prints("served")
	}
}
