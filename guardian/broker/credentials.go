package broker

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"asb/guardian/policy"
)

// longestUser is shorter than the git hosts' tokens, which some of them take in a user name's place.
const longestUser = 32

const noCredential = "no credential"

// carries reports whether exchange.insert would find standIn in header.
func carries(header http.Header, standIn string) bool {
	x := exchange{secrets: []swap{{"", standIn}}}
	for _, values := range header {
		if slices.ContainsFunc(values, func(v string) bool { return x.fill(v) != v || x.fillBasic(v) != v }) {
			return true
		}
	}
	return false
}

// withhold takes out the headers that carry standIn.
func withhold(header http.Header, standIn string) {
	maps.DeleteFunc(header, func(name string, values []string) bool {
		return carries(http.Header{name: values}, standIn)
	})
}

func secretOf(value string, secrets []policy.Secret) int {
	isOwn := func(s policy.Secret) bool { return credential(value) == s.StandIn && !s.Foreign }
	return slices.IndexFunc(secrets, isOwn)
}

func isStandIn(value string, secrets []policy.Secret) bool { return secretOf(value, secrets) >= 0 }

// credentialsOf sorts what the head of r has under a credential's name into secrets and others. A
// stand-in counts as a secret only where the server is sure to get its value.
func credentialsOf(r *http.Request, secrets []policy.Secret) (own []policy.Secret, others []string) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		others = append(others, r.URL.RawQuery) // a server may find one in it
	}
	for name, values := range query {
		if namesCredential(name) {
			others = append(others, values...)
		}
	}
	// The broker drops the headers that Connection names, which would leave a credential in the body alone.
	dropped := namesCredential(strings.Join(r.Header.Values("Connection"), ","))
	for name, values := range r.Header {
		if !namesCredential(name) {
			continue
		}
		if i := secretOf(values[0], secrets); i >= 0 && len(values) == 1 && !dropped {
			own = append(own, secrets[i])
		} else {
			others = append(others, values...)
		}
	}
	return own, others
}

// onlyOwn reports whether the head of r has a credential, and none but stand-ins for secrets.
func onlyOwn(r *http.Request, secrets []policy.Secret) bool {
	own, others := credentialsOf(r, secrets)
	return len(own) > 0 && len(others) == 0
}

// whoseCredential words the credentials of r for the user. A digest tells unknown ones apart.
func whoseCredential(r *http.Request, secrets []policy.Secret) string {
	own, others := credentialsOf(r, secrets)
	var words []string
	for _, s := range own {
		words = append(words, "your "+cmp.Or(s.Env, "stored token"))
	}
	if slices.Sort(others); len(others) > 0 {
		words = append(words, "a credential that asb does not know as yours "+digest(strings.Join(others, "\n")))
	}
	slices.Sort(words)
	return cmp.Or(strings.Join(slices.Compact(words), " and "), noCredential)
}

// hasOtherKey reports whether r could sign in to a model's host with something that is no stand-in.
// It looks only where those hosts do, since their clients send other tokens and cookies of their own.
func hasOtherKey(r *http.Request, secrets []policy.Secret) bool {
	other := func(value string) bool { return !isBlank(value) && !isStandIn(value, secrets) }
	for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key", "X-Goog-Api-Key"} {
		if slices.ContainsFunc(r.Header.Values(name), other) {
			return true
		}
	}
	for pair := range strings.FieldsFuncSeq(r.URL.RawQuery, func(c rune) bool { return c == '&' || c == ';' }) {
		name, value, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name)
		keys := []string{"key", "api_key", "api-key", "access_token", "oauth_token", "bearer_token"}
		if slices.Contains(keys, strings.ToLower(strings.TrimPrefix(name, "$"))) && other(value) {
			return true
		}
	}
	isSession := func(c *http.Cookie) bool { return strings.Contains(strings.ToLower(c.Name), "session") }
	return slices.ContainsFunc(r.Cookies(), isSession) ||
		strings.Contains(strings.Join(r.Header.Values("Sec-Websocket-Protocol"), ","), "api-key")
}

// isBlank holds for what a client sends when it has no credential.
func isBlank(value string) bool { return value == "" || strings.EqualFold(value, "Bearer") }

func namesCredential(name string) bool {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	words := []string{"authorization", "cookie", "token", "secret", "password", "apikey", "api-key", "api_key"}
	return name == "key" || slices.ContainsFunc(words, has)
}

// credential returns the secret part of a header's value, or "" if it may have two.
func credential(value string) string {
	basic := http.Request{Header: http.Header{"Authorization": {value}}}
	user, password, isBasic := basic.BasicAuth()
	scheme, token, _ := strings.Cut(value, " ")
	switch {
	case !isBasic && (strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "token")):
		return token
	case !isBasic:
		return value
	case password == "" || password == "x-oauth-basic":
		return user
	case len(user) <= longestUser || strings.Contains(user, "@"):
		return password
	}
	return ""
}
