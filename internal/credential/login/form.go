// Package login keeps an agent's login on the host, and says what a sandbox gets in its place.
//
// A stored login is the agent's own file, with its real tokens. The copy in a private home has a
// stand-in for each, and the guardian puts the token in its place in requests to the vendor. A
// stand-in names one place in the file, so moving it to another place gives it no value.
package login

import (
	"net/url"
	"strings"

	"asb/internal/rule"
)

// A grant is the tokens that one answer of a server hands out together.
type grant struct {
	tokens []token
	issuer string // the address that hands them out and refreshes them
	way    way    // by which it first hands them out
	client string // the agent's public OAuth client, which tells its login from another at the same issuer
	revoke string // the address that ends them
}

// A token is one credential in a login's file.
type token struct {
	key     string   // where the file has it, with dots
	field   string   // its name in the issuer's requests and answers
	sentTo  []string // the beginnings of the addresses that get it in a header
	gateway bool     // a model endpoint in the user's settings gets it too
	server  string   // the addresses that the file itself names for it, which its stand-in is tied to
}

// A way is how a client asks for its first tokens.
type way string

const (
	byCode     way = "authorization_code"
	byExchange way = "urn:ietf:params:oauth:grant-type:token-exchange"
	byBearer   way = "bearer" // any request to the issuer, which a token in its header pays for
)

const accessField, refreshField, identityField = "access_token", "refresh_token", "id_token"

// A form is what asb knows of one file.
type form struct {
	grants  []grant
	servers string // the key of a table that holds a login for each MCP server
}

// formOf takes a path in the home. The form of any other file is empty.
func formOf(path string) form {
	switch path {
	case ".claude/.credentials.json":
		account := claudeGrant("claudeAiOauth")
		account.way, account.client = byCode, "9d1c250a-e61b-44d9-88ed-5944d1962f5e"
		return form{[]grant{account, claudeGrant("designOauth"), claudeGrant("chatHistoryOauth")}, "mcpOAuth"}
	case ".claude.json":
		return form{grants: []grant{{
			issuer: "https://api.anthropic.com/api/oauth/claude_cli/create_api_key", way: byBearer,
			tokens: []token{{key: "primaryApiKey", field: "raw_key", sentTo: anthropic(), gateway: true}},
		}}}
	case ".codex/auth.json":
		return form{grants: codexGrants()}
	case ".gemini/oauth_creds.json":
		return form{grants: []grant{geminiGrant()}}
	}
	return form{}
}

// Known reports whether asb can broker the login that an agent keeps at path in its home.
func Known(path string) bool { return len(formOf(path).grants) > 0 }

func anthropic() []string { return []string{"https://api.anthropic.com/"} }

func claudeGrant(table string) grant {
	const issuer = "https://platform.claude.com/v1/oauth/token"
	hosts := append(anthropic(),
		"https://mcp-proxy.anthropic.com/", "https://claude.ai/", "https://platform.claude.com/")
	return grant{issuer: issuer, revoke: issuer + "/revoke", tokens: []token{
		{key: table + ".accessToken", field: accessField, sentTo: hosts, gateway: true},
		{key: table + ".refreshToken", field: refreshField},
	}}
}

func codexGrants() []grant {
	const issuer, client = "https://auth.openai.com/oauth/token", "app_EMoamEEZ73f0CkXaXp7hrann"
	hosts := []string{"https://chatgpt.com/", "https://api.openai.com/"}
	return []grant{
		{issuer: issuer, way: byCode, client: client, revoke: "https://auth.openai.com/oauth/revoke", tokens: []token{
			{key: "tokens.access_token", field: accessField, sentTo: hosts, gateway: true},
			{key: "tokens.refresh_token", field: refreshField},
			{key: "tokens.id_token", field: identityField},
		}},
		{issuer: issuer, way: byExchange, client: client, tokens: []token{
			{key: "OPENAI_API_KEY", field: accessField, sentTo: hosts, gateway: true},
		}},
	}
}

// Gemini's token is good for all of Google Cloud, so it goes only to the paths that the agent uses.
func geminiGrant() grant {
	return grant{
		issuer: "https://oauth2.googleapis.com/token", revoke: "https://oauth2.googleapis.com/revoke",
		way: byCode, client: "681255809395-oo8ft2oprdrnp9e3aqf6av3hmdib135j.apps.googleusercontent.com",
		tokens: []token{
			{key: "access_token", field: accessField, sentTo: []string{
				"https://cloudcode-pa.googleapis.com/v1internal",
				"https://oauth2.googleapis.com/tokeninfo",
				"https://www.googleapis.com/oauth2/",
			}},
			{key: "refresh_token", field: refreshField},
			{key: "id_token", field: identityField},
		},
	}
}

// serverGrant is the login for one MCP server. Its file does not say at which path of the
// authorization server the tokens are refreshed, so that may be any.
func serverGrant(table, server, authorizer string) grant {
	tie := server + " " + authorizer
	issuer := origin(authorizer)
	if issuer == "" {
		issuer = origin(server)
	}
	return grant{issuer: issuer, revoke: issuer, tokens: []token{
		{key: table + ".accessToken", field: accessField, sentTo: []string{origin(server)}, server: tie},
		{key: table + ".refreshToken", field: refreshField, server: tie},
		{key: table + ".clientSecret", field: "client_secret", sentTo: []string{issuer}, server: tie},
	}}
}

func origin(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host + "/"
}

// A Target is where a request goes.
type Target struct {
	On   func(rule.Host) bool // reports whether that is its host
	Path string               // decoded
}

func hostOf(address string) (host rule.Host, path string, ok bool) {
	u, err := url.Parse(address)
	if err != nil {
		return host, "", false
	}
	host, ok = rule.HostOfURL(u)
	return host, u.Path, ok
}

// under refuses a path that a server could take for one outside the address.
func (t Target) under(address string) bool {
	host, path, ok := hostOf(address)
	winding := strings.Contains(t.Path, "..") || strings.ContainsAny(t.Path, `\;%`)
	return ok && t.On(host) && (path == "/" || (strings.HasPrefix(t.Path, path) && !winding))
}

// is reports whether t is that very address. One with no path stands for its whole host.
func (t Target) is(address string) bool {
	host, path, ok := hostOf(address)
	return ok && t.On(host) && (path == "/" || t.Path == path)
}

// resembles errs the other way: it holds for every spelling that a server could take for the address.
func (t Target) resembles(address string) bool {
	host, path, ok := hostOf(address)
	last := path[strings.LastIndexByte(path, '/')+1:]
	again, _ := url.PathUnescape(t.Path)
	return ok && t.On(host) && strings.Contains(strings.ToLower(t.Path+" "+again), last)
}
