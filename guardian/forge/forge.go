// Package forge tells what a request to a git host or a package registry would do there. It knows
// git's smart HTTP, Git LFS, and the APIs of GitHub, GitLab and Gitea, which Forgejo shares.
//
// It guarantees that a request which it calls a Read stores nothing, and that one which it calls
// Routine touches only the repositories that it names. Every list here is of what may pass, so a
// request that it does not know, or cannot read to its end, is a Write. It decides nothing.
package forge

import (
	"net/http"
	"strings"

	"asb/guardian/internal/web"
	"asb/internal/rule"
)

// Limits of size. A request beyond one is a Write, and a longer answer teaches nothing.
const (
	maxCommands = 64 << 10  // the refs and options of a push
	maxBatch    = 256 << 10 // an LFS batch; git-lfs asks for 100 objects at a time
	maxDocument = 512 << 10 // the body of an API call; a comment has at most 65,536 characters
	maxTokens   = 15000     // in a GraphQL document
	maxKnown    = 8192      // ids, and again tickets, of which at least the latest so many are kept

	MaxAnswer        = 2 << 20
	MaxAdvertisement = 64 << 10 // the start of a list of refs, whose first line names the default branch
)

// An Effect is what a request does to a server.
type Effect int

// The effects.
const (
	Write   Effect = iota // anything, for all that asb knows
	Read                  // it stores nothing
	Routine               // a push to a branch, an LFS upload, a pull request, an issue or a comment
)

// An Action is what a request turned out to be.
type Action struct {
	Effect Effect
	What   string      // what the method and the path do not say, such as the refs of a push
	Repos  []rule.Repo // where Routine work goes; there is at least one

	Branches []string // of a push, which is Routine only if none of them is the default
	Probe    bool     // git's empty push, by which it learns whether it needs a credential
	LFS      bool     // a batch that asks where to upload

	// Learn, if set, is for the body of the answer, if the request passes and succeeds.
	Learn func(answer []byte)
}

// A Reader reads one sandbox's requests, and keeps what the answers have taught. The zero value is ready.
type Reader struct {
	ids     recent[rule.Repo]   // by host and id
	tickets recent[http.Header] // by method and URL
}

// Read tells what r would do at host. It may write the body anew, in the one form that it has read,
// so that the server cannot take it for another.
func (f *Reader) Read(r *http.Request, host string) Action {
	if web.OnlyGets(r) {
		return Action{Effect: Read, Learn: f.learnsFromGet(r, host)}
	}
	if len(web.Methods(r)) > 1 || r.Header.Get("Upgrade") != "" || r.Header.Get("Content-Encoding") != "" {
		return Action{}
	}
	if !plainPost(r) {
		return f.call(r, host)
	}
	path := r.URL.EscapedPath()
	if repo, ok := strings.CutSuffix(path, "/git-receive-pack"); ok {
		return push(r, rule.NewRepo(host, repo))
	}
	if endpoint, ok := strings.CutSuffix(path, batchPath); ok {
		return f.uploadBatch(r, rule.NewRepo(host, strings.TrimSuffix(endpoint, "/info/lfs")))
	}
	switch {
	case strings.HasSuffix(path, "/locks/verify"):
		return listsLocks(r)
	case path == "/graphql", path == "/api/graphql":
		return f.graphQL(r, host)
	case host == "github.com" && (path == "/login/device/code" || path == "/login/oauth/access_token"):
		return Action{Effect: Read} // a login, which the user approves in a browser
	}
	return f.call(r, host)
}

// plainPost reports whether r is a POST whose body is all that it says. Frameworks merge the query into it.
func plainPost(r *http.Request) bool {
	return r.Method == http.MethodPost && len(web.Methods(r)) == 1 && r.URL.RawQuery == "" &&
		r.Header.Get("Upgrade") == ""
}

// routine returns Routine work in repos, or a Write if one of them is unknown.
func routine(what string, repos ...rule.Repo) Action {
	for _, repo := range repos {
		if repo == "" {
			return Action{What: what}
		}
	}
	return Action{Effect: Routine, What: what, Repos: repos}
}
