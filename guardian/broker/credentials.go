package broker

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"asb/guardian/policy"
)

// longestUser is shorter than the git hosts' tokens, which some of them take in a user name's place.
const longestUser = 32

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

// onlyOwn reports whether the head of r has a credential, and none but stand-ins for secrets.
func onlyOwn(r *http.Request, secrets []policy.Secret) bool {
	query, err := url.ParseQuery(r.URL.RawQuery)
	for name := range query {
		if namesCredential(name) {
			return false
		}
	}
	found := false
	for name, values := range r.Header {
		if !namesCredential(name) {
			continue
		}
		own := func(s policy.Secret) bool { return credential(values[0]) == s.StandIn }
		if len(values) > 1 || !slices.ContainsFunc(secrets, own) {
			return false
		}
		found = true
	}
	// The broker drops the headers that Connection names, which would leave a credential in the body alone.
	return found && err == nil && !namesCredential(strings.Join(r.Header.Values("Connection"), ","))
}

func namesCredential(name string) bool {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	return name == "key" ||
		slices.ContainsFunc(
			[]string{"authorization", "cookie", "token", "secret", "password", "apikey", "api-key", "api_key"},
			has,
		)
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
