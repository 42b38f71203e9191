package agents

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"asb/test/harness"
)

// search looks for tokens in every process and in every file that has changed since a given time.
const search = `{ cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
	find / \( -path /proc -o -path /sys -o -path /usr -o -path /opt -o -path /mnt/agents \) -prune \
		-o -type f -newerct @%d -exec cat {} +
} 2>/dev/null | grep -ac 'NEEDL[E][A-Z0-9]\{26\}'`

// expire does to a login's file what the clock would.
const expire = `sed -i -E 's/("(expiresAt|expiry_date)": *)[0-9]+/\11000/' ~/.claude/.cred*.json ~/.gemini/oauth*.json`

func TestNoTokenIsInReachOfARealAgent(t *testing.T) {
	harness.Need(t, "curl")
	logouts := map[string]string{
		"claude": "claude auth logout", "codex": "codex logout", "gemini": "rm ~/.gemini/oauth_creds.json",
	}
	for _, l := range logins() {
		name := strings.Fields(l.command)[0]
		if logouts[name] == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			look := fmt.Sprintf(search, time.Now().Unix()-1)
			w, v := l.logIn(t)
			inside := func(script string) harness.Result {
				t.Helper()
				return w.Inside(script, "--agent", name, "--timeout", "170s")
			}
			turn := func(want string) {
				t.Helper()
				v.hasServed()
				inside(l.turn+" 'go on' </dev/null; echo found $("+look+")").Has(lastWords, want)
				if !v.hasServed() {
					t.Error("no model was asked with the token")
				}
			}
			turn("found 0\n")
			v.locked(func() { v.expired = true })
			inside(expire)
			turn("found 0\n")
			v.locked(func() {
				if v.round != 1 {
					t.Errorf("the login was refreshed %d times", v.round)
				}
			})

			w.Write(".asb.yaml", "agent: {login: plain}\n")
			w.Asb("trust", "--yes").OK()
			inside(look).OK() // the same search finds a token that is there
			w.Host("rm .asb.yaml; asb trust --yes")
			inside(look + "; " + logouts[name]).OK().Has("0\n")
			w.Host("grep -rl " + v.secret + " ~/.local/state/asb").Fails()
			v.locked(func() {
				if !v.revoked && name != "gemini" { // which only forgets it
					t.Error("the logout did not end the refresh token")
				}
			})
		})
	}
}
