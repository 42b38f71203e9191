package broker

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"asb/guardian/policy"
	"asb/internal/rule"
	"asb/internal/text"
)

// longestPart keeps a question on a small screen, or its beginning could be pushed out of sight.
const longestPart = 160

// An Upload is something that may be sent only if the user says so.
type Upload struct {
	Method     string // or the protocol, if that is not HTTP
	Dest       rule.Dest
	Path       string // never the query, which may hold tokens
	What       string // what the path does not say; it may be empty
	Credential string // whose

	// Repo is set if all that keeps the request from passing is that this is not the project's own.
	Repo rule.Repo
}

// String says what is sent where, and with whose credential. It is all that the user is shown, and
// a yes is remembered under it, so a yes covers no request that would have been worded otherwise.
func (u Upload) String() string {
	words := shorten(u.Method) + " " + policy.Suggest(u.Dest).String() + shorten(u.Path)
	if u.What != "" {
		words += " (" + u.Detail() + ")"
	}
	return words + " with " + shorten(u.Credential)
}

// Detail is What, fit to be shown.
func (u Upload) Detail() string { return shorten(u.What) }

// shorten makes a command's text safe to show. A digest stands for what it cuts or escapes.
func shorten(s string) string {
	safe := strings.ReplaceAll(text.Safe(s), "\t", " ")
	if safe == s && len(s) <= longestPart {
		return s
	}
	return strings.ToValidUTF8(safe[:min(len(safe), longestPart)], "") + "…" + digest(s)
}

func digest(s string) string { return fmt.Sprintf("#%.8x", sha256.Sum256([]byte(s))) }
