//go:build record

package compat

import (
	"asb/test/harness"
)

// recordSecond stores what the first release had no format for. Each part has a project of its own.
func recordSecond(w *harness.World) {
	w.Host(`set -e
		for name in snapped held narrowed noticed moving linked; do cp -a ~/killed ~/$name; done
		mkdir ~/bin; printf '#!/bin/sh\necho "in ${ASB_NAME:-no sandbox}"\n' >~/bin/greet; chmod +x ~/bin/greet
		PATH=$PATH:~/bin asb shim add greet`).OK()
	recordSnapshots(in(w, "snapped"))
	recordHeld(in(w, "held"))
	recordAccepted(in(w, "narrowed"))
	recordUnread(in(w, "noticed"))
	recordContinued(in(w, "moving"))
	recordOAuth(in(w, "linked"))
}

func recordSnapshots(w *harness.World) {
	w.Inside("echo undone >taken-back", "--snapshot").OK()
	w.Asb("undo", "--yes").OK()
	w.Asb("run", "--", "sh", "-c", "echo applied >from-a-run").OK()
	w.Asb("apply", "--yes").OK()
	w.Inside("echo two >>edited; git commit -qam second; rm deleted; echo new >created", "--snapshot").OK()
}

func recordHeld(w *harness.World) {
	w.Inside(`set -e; git remote add upstream ../upstream; git config core.pager held-pager
		printf '#!/bin/sh\necho hook ran\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
		echo /planted >.git/objects/info/alternates; echo 'echo from envrc' >.envrc`).OK()
}

// A sandbox takes a restriction out of a tracked config, after two contents were approved in turn.
func recordAccepted(w *harness.World) {
	w.Write("private.txt", "private\n")
	w.Write(".asb.yaml", "env: {set: {APPROVED: earlier}}\n")
	w.Asb("trust", "--yes").OK()
	w.Write(".asb.yaml", "filesystem: {deny_read: [private.txt]}\nenv: {set: {APPROVED: granted}}\n")
	w.Host("git add .asb.yaml && git commit -qm config && asb trust --yes").OK()
	w.Inside("echo '# emptied' >.asb.yaml").OK()
}

func recordUnread(w *harness.World) {
	w.Asb("start", "--name", "noticed", "--", "sh", "-c", "sleep 1; echo x >CLAUDE.md").OK()
	harness.Eventually(w.T, "the sandbox's end", func() bool {
		return w.Host("test ! -e ~/.local/state/asb/sandboxes/noticed").Status == 0
	})
}

func recordContinued(w *harness.World) {
	w.Asb("run", "--", "sh", "-c", "echo first >turns; mkdir -p ~/.cache; echo warm >~/.cache/from-a-run").OK()
	w.Asb("run", "--continue=run_001", "--", "sh", "-c",
		"echo second >>turns; git add turns; git commit -qm turns").OK()
}

// The logins have the forms that the real agents write, and replace the made-up ones.
func recordOAuth(w *harness.World) {
	w.Inside(`echo '{"claudeAiOauth": {"accessToken": "sk-ant-oat01-made-up-token",
		"refreshToken": "sk-ant-ort01-made-up-refresh", "expiresAt": 4102444800000,
		"scopes": ["user:inference"], "subscriptionType": "max"}}' >~/.claude/.credentials.json`,
		"--agent", "claude").OK()
	w.Inside(`echo '{"auth_mode": "chatgpt", "OPENAI_API_KEY": null, "last_refresh": "2026-12-01T00:00:00Z",
		"tokens": {"id_token": "eyJhbGciOiJSUzI1NiJ9.eyJlbWFpbCI6InRlc3RlckBleGFtcGxlLmNvbSJ9.made-up-signature",
		"access_token": "made-up-codex-token", "refresh_token": "made-up-codex-refresh",
		"account_id": "account-1"}}' >~/.codex/auth.json`, "--agent", "codex").OK()
	w.Inside(`echo '{"access_token": "ya29.made-up-gemini-token", "refresh_token": "1//made-up-gemini-refresh",
		"token_type": "Bearer", "scope": "openid", "expiry_date": 4102444800000}' >~/.gemini/oauth_creds.json
		echo '{"active": "tester@example.com"}' >~/.gemini/google_accounts.json
		echo gemini-history >~/.gemini/history`, "--agent", "gemini").OK()
}
