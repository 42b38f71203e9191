package secrets

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// client does with curl what Claude Code does with its login. A refused refresh blanks the file.
const client = `set -e; f=~/.claude/.credentials.json
post() { curl -sS -H 'Content-Type: application/json' -d "$2" https://platform.claude.com/v1/oauth/token$1; }
field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p" ${2:-$f} | head -n 1; }
save() {
	printf '{"claudeAiOauth": {"accessToken": "%s", "refreshToken": "%s", "expiresAt": %s}}' \
		"$(field access_token /tmp/a)" "$(field refresh_token /tmp/a)" $(date +%s%N) >$f.new; mv $f.new $f
}
authorize() {
	post "" '{"grant_type": "authorization_code", "client_id": "9d1c250a-e61b-44d9-88ed-5944d1962f5e"}' >/tmp/a
}
login() { authorize; save; }
refresh() {
	post "" "{\"grant_type\": \"refresh_token\", \"refresh_token\": \"${1:-$(field refreshToken)}\"}" >/tmp/a; save
}
logout() { post /revoke "{\"token\": \"$(field refreshToken)\"}" >/dev/null; rm $f; }
turn() { curl -sS -d go -H "Authorization: Bearer $(field accessToken)" https://api.anthropic.com${1:-/v1/messages}; }
search() { ! grep -rs 'REA[L]' ~ /tmp /run/asb; }
meet() { touch $SIGNALS/$1; until test -e $SIGNALS/$2; do sleep 0.01; done; }
`

// An account plays the vendor. Each refresh token is good once, and ends the access token before it.
type account struct {
	*harness.World

	mu              sync.Mutex
	issued          int
	access, refresh string
	revoked         []string
	answer          string // in place of the usual one with tokens
}

func newAccount(t *testing.T, mode string) *account {
	harness.Need(t, "curl")
	a := &account{World: harness.New(t)}
	hosts := []string{"api.anthropic.com", "platform.claude.com", "mcp.test"}
	certificate, authority := fixture.Certificate(t, hosts...)
	fixture.HTTP(t, "127.0.0.1:443", a, certificate)
	a.Write("~/company.pem", authority)
	a.Write("~/signals/client", client)
	a.Write("~/second/file", "")
	a.setMode(mode)
	return a
}

func (a *account) setMode(mode string) {
	fixture.Configure(a.World, `
agent: {login: %s}
env: {set: {SIGNALS: %q}}
network:
  ca_bundle: ~/company.pem
  allow: [mcp.test]
  uploads: ask
  hosts: {api.anthropic.com: 127.0.0.1, platform.claude.com: 127.0.0.1, mcp.test: 127.0.0.1}`,
		mode, a.Path("~/signals"))
}

// start runs a script as the agent, in one of the projects.
func (a *account) start(project, script string, flags ...string) *harness.Process {
	args := append([]string{"exec", "--agent", "claude", "--rw", a.Path("~/signals")}, flags...)
	cmd := a.Command(harness.Binary(), append(args, "--", "sh", "-c", ". $SIGNALS/client; "+script)...)
	cmd.Dir = a.Path("~/" + project)
	return a.Start(cmd)
}

func (a *account) agent(script string, flags ...string) harness.Result {
	a.T.Helper()
	return a.start("project", script, flags...).Wait()
}

func (a *account) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var params map[string]string
	_ = json.NewDecoder(r.Body).Decode(&params)
	if strings.Contains(fmt.Sprint(params, r.Header), "stand-in") {
		a.T.Errorf("%s got a stand-in", r.URL.Path)
	}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case strings.HasSuffix(r.URL.Path, "/revoke"):
		a.revoked = append(a.revoked, params["token"])
	case params["grant_type"] == "refresh_token" && params["refresh_token"] != a.refresh:
		http.Error(w, `{"error": "invalid_grant", "of": "`+params["refresh_token"]+`"}`, http.StatusBadRequest)
	case params["grant_type"] != "" && a.answer != "":
		fmt.Fprint(w, a.answer)
	case params["grant_type"] != "":
		a.issued++
		a.access = fmt.Sprint("sk-ant-oat01-REAL-access-", a.issued)
		a.refresh = fmt.Sprint("sk-ant-ort01-REAL-refresh-", a.issued)
		fmt.Fprintf(w, `{"access_token": %q, "refresh_token": %q, "expires_in": 3600}`, a.access, a.refresh)
	case r.Header.Get("X-Api-Key") == "sk-ant-api03-REAL-minted-key":
		fmt.Fprint(w, "served by the key")
	case bearer != a.access:
		http.Error(w, "who are you?", http.StatusUnauthorized)
	case strings.Contains(strings.ToLower(r.URL.Path), "create_api_key"):
		fmt.Fprint(w, `{"raw_key": "sk-ant-api03-REAL-minted-key"}`)
	case r.URL.Path == "/echo":
		w.Header().Set("Echo", bearer)
		fmt.Fprint(w, "echo ", bearer, " ", a.refresh)
	default:
		fmt.Fprint(w, "served ")
	}
}
