package agents

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"asb/test/harness"
	"asb/test/network/fixture"
)

// vendorHosts lead to the mock. That allows none of them: asb's table has to.
const vendorHosts = `api.anthropic.com platform.claude.com claude.ai claude.com console.anthropic.com ` +
	`auth.openai.com chatgpt.com api.openai.com
	oauth2.googleapis.com www.googleapis.com cloudcode-pa.googleapis.com github.com api.github.com api.githubcopilot.com
	api.workos.com api.cline.bot app.cline.bot`

const loginCode = "code-from-the-browser"

// A vendor plays every agent's login and model hosts. Each of its refresh tokens is good once.
type vendor struct {
	t      *testing.T
	secret string // is in every token

	mu      sync.Mutex
	served  bool // a model was asked with the token
	round   int  // of the tokens that are good
	expired bool // the access token is
	revoked bool
}

func newVendor(t *testing.T, w *harness.World) *vendor {
	v := &vendor{t: t, secret: needle()}
	hosts := strings.Fields(vendorHosts)
	certificate, authority := fixture.Certificate(t, hosts...)
	fixture.HTTP(t, "127.0.0.1:443", v, certificate)
	w.Write("~/.config/asb/mock.pem", authority)
	fixture.Configure(w, "network: {ca_bundle: mock.pem, hosts: {%s: 127.0.0.1}}", strings.Join(hosts, ": 127.0.0.1, "))
	return v
}

func (v *vendor) access() string  { return fmt.Sprint(v.secret, "access", v.round) }
func (v *vendor) refresh() string { return fmt.Sprint(v.secret, "refresh", v.round) }

// jwt has the claims that OpenAI's clients read.
func (v *vendor) jwt() string {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
	return encode(`{"alg":"none"}`) + "." + encode(`{"email":"me@example.com","exp":4102444800,
		"https://api.openai.com/auth":{"chatgpt_account_id":"account","chatgpt_user_id":"user",
			"chatgpt_plan_type":"pro"}}`) + "." + v.access()
}

func (v *vendor) grant(token string) string {
	return fmt.Sprintf(
		`{"access_token":%q,"id_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":86400,
		"scope":"user:inference user:profile","account":{"uuid":"account","email_address":"me@example.com"},
			"organization":{"uuid":"org"}}`,
		token,
		v.jwt(),
		v.refresh(),
	)
}

// answers are by the end of a request's host and path.
func (v *vendor) answers() map[string]string {
	const device = `{"device_code":"` + loginCode +
		`","user_code":"ABCD-1234","verification_uri":"https://example.com/device",
		"verification_uri_complete":"https://example.com/device?code=ABCD-1234","expires_in":600,"interval":1}`
	return map[string]string{
		"platform.claude.com/v1/oauth/token": v.grant("sk-ant-oat01-" + v.access()),
		"/api/oauth/profile": `{"account":{"uuid":"account","email":"me@example.com"},
			"organization":{"uuid":"org","organization_type":"claude_pro"}}`,
		"/api/oauth/claude_cli/roles": `{}`,
		"/api/hello":                  `{}`,
		"/v1/oauth/hello":             `{}`,
		"auth.openai.com/oauth/token": v.grant(v.jwt()),
		"/wham/accounts/check": `{"accounts":[{"id":"account","structure":"personal","plan_type":"pro",
			"workspace_backend_origin":"https://chatgpt.com",
			"account_routing_override":"NO_CONSTRAINT"}],"account_ordering":["account"],
			"default_account_id":"account"}`,
		"oauth2.googleapis.com/token":     v.grant("ya29." + v.access()),
		"oauth2.googleapis.com/tokeninfo": `{"expires_in":86400,"scope":"email"}`,
		"/oauth2/v2/userinfo":             `{"email":"me@example.com"}`,
		":loadCodeAssist":                 `{"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"project"}`,
		"/login/device/code":              device,
		"/login/oauth/access_token":       v.grant("gho_" + v.access()),
		"api.github.com/user":             `{"login":"me","id":1}`,
		"/copilot_internal/user": `{"login":"me","chat_enabled":true,"copilot_plan":"individual",
			"endpoints":{"api":"https://api.githubcopilot.com"}}`,
		"api.githubcopilot.com/models": `{"data":[{"id":"claude-sonnet-4.5","name":"Mock","vendor":"Anthropic",
			"model_picker_enabled":true,"policy":{"state":"enabled"},
			"supported_endpoints":["/v1/messages"],"capabilities":{"type":"chat","family":"claude-sonnet-4.5",
			"supports":{"tool_calls":true,"streaming":true},
			"limits":{"max_prompt_tokens":100000,"max_output_tokens":64000,"max_context_window_tokens":128000}}}]}`,
		"/user_management/authorize/device": device,
		"/user_management/authenticate":     v.grant(v.jwt()),
		"/api/v1/auth/register": `{"success":true,"data":{"accessToken":"` + v.jwt() +
			`","refreshToken":"refresh","tokenType":"Bearer",
			"expiresAt":"2100-01-01T00:00:00Z","userInfo":{"clineUserId":"user","email":"me@example.com",
			"name":"Me"}}}`,
	}
}

func modelReplies() map[string][]string {
	return map[string][]string{
		"/v1/messages": claude().reply,
		"/responses": {
			codex().reply[0],
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"m",` +
				`"role":"assistant","content":[]}}`,
			`{"type":"response.output_text.delta","item_id":"m","output_index":0,"content_index":0,"delta":"` +
				lastWords + `"}`,
			`{"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"m",` +
				`"role":"assistant","content":[{"type":"output_text","text":"` + lastWords + `"}]}}`,
			`{"type":"response.completed","response":{"id":"resp_1","usage":{"input_tokens":1,"output_tokens":1,` +
				`"total_tokens":2}}}`,
		},
		":streamGenerateContent": {`{"response":` + gemini().reply[0] + `}`},
		"/chat/completions": {
			`{"id":"c","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant",` +
				`"content":"` + lastWords + `"},"finish_reason":"stop"}]}`,
			"[DONE]",
		},
	}
}

func (v *vendor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	v.mu.Lock()
	defer v.mu.Unlock()
	at, bearer := r.Host+r.URL.Path, r.Header.Get("Authorization")
	hasToken := strings.Contains(bearer, v.access()) && !v.expired
	v.t.Logf("%s %s, with the token: %v", r.Method, at, hasToken)
	if strings.Contains(fmt.Sprint(r.URL, r.Header), "asb-stand-in") {
		v.t.Errorf("%s got a stand-in", at)
	}
	switch refreshes := strings.Contains(string(body), v.refresh()); {
	case strings.HasSuffix(at, "/revoke"):
		v.revoked = v.revoked || refreshes
		return
	case refreshes:
		v.round, v.expired = v.round+1, false
	case strings.Contains(string(body), v.secret+"refresh"):
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	case strings.Contains(bearer, v.secret) && !hasToken:
		http.Error(w, `{"error":{"type":"authentication_error","message":"expired"}}`, http.StatusUnauthorized)
		return
	}
	if r.Header.Get("Upgrade") != "" {
		http.Error(w, "no WebSockets", http.StatusUpgradeRequired)
		return
	}
	for end, reply := range modelReplies() {
		if strings.HasSuffix(at, end) && hasToken {
			v.served = true
			stream(w, reply)
			return
		}
	}
	for end, answer := range v.answers() {
		earned := !strings.Contains(answer, v.secret) || strings.Contains(string(body), loginCode) ||
			strings.Contains(string(body), v.secret)
		if strings.HasSuffix(at, end) && earned {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, answer)
			return
		}
	}
	http.NotFound(w, r)
}

// hasServed reports whether a model was asked with the token since the last call.
func (v *vendor) hasServed() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	served := v.served
	v.served = false
	return served
}

func (v *vendor) locked(do func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	do()
}
