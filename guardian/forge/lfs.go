package forge

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"asb/guardian/internal/web"
	"asb/internal/rule"
)

// batchPath follows /info/lfs, unless the remote is SSH: its server can then name any endpoint.
const batchPath = "/objects/batch"

type lfsRef struct {
	Name string `json:"name,omitempty"`
}

// isBatch reports whether r is an LFS batch for an operation.
func isBatch(r *http.Request, operation string) bool {
	var batch struct {
		Operation string   `json:"operation"`
		Transfers []string `json:"transfers,omitempty"`
		Hash      string   `json:"hash_algo,omitempty"`
		Ref       *lfsRef  `json:"ref,omitempty"`
		Objects   []struct {
			ID   string `json:"oid"`
			Size int64  `json:"size"`
		} `json:"objects"`
	}
	return decodeLFS(r, &batch) && batch.Operation == operation && encodeLFS(r, batch)
}

// listsLocks knows the question that git-lfs asks before each push.
func listsLocks(r *http.Request) Action {
	var question struct {
		Ref    *lfsRef `json:"ref,omitempty"`
		Cursor string  `json:"cursor,omitempty"`
		Limit  int     `json:"limit,omitempty"`
	}
	if decodeLFS(r, &question) && encodeLFS(r, question) {
		return Action{Effect: Read}
	}
	return Action{}
}

func decodeLFS[T any](r *http.Request, message *T) bool {
	body, whole := web.Peek(r, maxBatch)
	return whole && json.Unmarshal(body, message) == nil
}

// encodeLFS leaves only the known fields in the body, so a server cannot read it in another way.
func encodeLFS[T any](r *http.Request, message T) bool {
	body, err := json.Marshal(message)
	web.SetBody(r, body)
	r.Header.Set("Content-Type", "application/vnd.git-lfs+json; charset=utf-8")
	r.Header.Del("Content-Encoding")
	return err == nil
}

func (f *Reader) uploadBatch(r *http.Request, repo rule.Repo) Action {
	if !isBatch(r, "upload") {
		return Action{}
	}
	a := routine("an LFS upload", repo)
	a.LFS, a.Learn = true, f.learnTickets
	return a
}

// LearnsStorage is for a request that passes whatever it does. It returns the Learn of an upload batch
// at a git host that keeps its objects on a shared storage host, where only a ticket lets them in.
func (f *Reader) LearnsStorage(r *http.Request, host string) func([]byte) {
	usesSharedStorage := host == "github.com" || host == "lfs.github.com" || host == "bitbucket.org"
	if !usesSharedStorage || !plainPost(r) || !strings.HasSuffix(r.URL.EscapedPath(), batchPath) {
		return nil
	}
	return f.uploadBatch(r, "").Learn
}

// learnTickets notes where the server has said that the objects of a batch go. That is often a
// storage host, with a credential that is good for the one object.
func (f *Reader) learnTickets(answer []byte) {
	var batch struct {
		Objects []struct {
			Actions map[string]struct {
				Href   string
				Header map[string]string
			}
		}
	}
	if json.Unmarshal(answer, &batch) != nil {
		return
	}
	for _, object := range batch.Objects {
		for name, method := range map[string]string{"upload": http.MethodPut, "verify": http.MethodPost} {
			action := object.Actions[name]
			target, err := url.Parse(action.Href)
			if err != nil || target.Host == "" {
				continue
			}
			header := http.Header{}
			for name, value := range action.Header {
				header.Set(name, value)
			}
			f.tickets.put(ticketKey(method, target.Hostname(), target), header)
		}
	}
}

func ticketKey(method, host string, target *url.URL) string {
	return method + " " + host + target.RequestURI()
}

// Ticket reports whether the answer to an upload batch that passed has asked for exactly this method
// and URL. It returns the headers that the server gave for it.
func (f *Reader) Ticket(r *http.Request, host string) (given http.Header, ok bool) {
	if r.Method != http.MethodPut && r.Method != http.MethodPost {
		return nil, false
	}
	given, ok = f.tickets.get(ticketKey(r.Method, host, r.URL))
	return given, ok && len(web.Methods(r)) == 1
}
