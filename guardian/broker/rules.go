package broker

import (
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"asb/guardian/internal/web"
	"asb/guardian/policy"
	"asb/internal/rule"
)

// checkRules admits a request that any rule for its host admits. The request then has the path
// that was matched, so that the server need not normalise it in the same way.
func (b *Broker) checkRules(r *http.Request, d rule.Dest) error {
	clean, ok := normalizePath(r.URL.Path)
	if !ok {
		return errors.New("servers differ on what this path means")
	}
	for _, method := range web.Methods(r) {
		admitted := func(h policy.HTTPRule) bool { return names(h.Host, d) && admits(h, method, clean) }
		if !slices.ContainsFunc(b.rules, admitted) {
			return errors.New("no rule in network.http admits it")
		}
	}
	if clean != r.URL.Path {
		r.URL.Path, r.URL.RawPath = clean, ""
	}
	return nil
}

func admits(h policy.HTTPRule, method, path string) bool {
	sameMethod := func(m string) bool { return strings.EqualFold(m, method) }
	matches := func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path) }
	return (len(h.Methods) == 0 || slices.ContainsFunc(h.Methods, sameMethod)) &&
		(len(h.Paths) == 0 || slices.ContainsFunc(h.Paths, matches))
}

// normalizePath resolves the dots and repeated slashes of a decoded path. It fails on what some
// servers would resolve further: backslashes, "..;" and a second layer of encoding.
func normalizePath(decoded string) (string, bool) {
	lower := "/" + strings.ToLower(decoded)
	ambiguous := slices.ContainsFunc([]string{`\`, "/..;", "/.;", "%2e", "%2f", "%5c", "%25"}, func(s string) bool {
		return strings.Contains(lower, s)
	})
	if ambiguous || strings.ContainsFunc(decoded, unicode.IsControl) {
		return "", false
	}
	clean := path.Clean("/" + decoded)
	if strings.HasSuffix(decoded, "/") && clean != "/" {
		clean += "/"
	}
	return clean, true
}
