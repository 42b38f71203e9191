package broker

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	"asb/guardian/policy"
)

const (
	fetchHead = 4 << 10   // of a git request, which is enough to tell what it is
	maxBatch  = 256 << 10 // an LFS batch; git-lfs asks for 100 objects at a time
)

// A Refusal is a reason not to pass a request on, with the command that lifts it.
type Refusal struct{ Reason, Fix string }

func (r Refusal) Error() string { return r.Reason }

// checkUploads guarantees that a request which does not only read is within the link's limit, and
// carries no token that is for reading alone.
func (b *Broker) checkUploads(r *http.Request, link Link) error {
	var limit policy.Limit
	if link.Limit != nil {
		limit = link.Limit()
	}
	inPath := func(prefix string) bool { return under(r, prefix) }
	if len(limit.Paths) > 0 && (!slices.ContainsFunc(limit.Paths, inPath) || !downloads(r)) {
		if err := link.Beyond(r.Context(), limit); err != nil {
			return err
		}
	}
	secrets := slices.DeleteFunc(
		slices.Clone(b.secrets),
		func(s policy.Secret) bool { return !anyNames(s.Hosts, link.Dest) || !inPath(s.Path) },
	)
	forReading := slices.ContainsFunc(
		secrets,
		func(s policy.Secret) bool { return s.ReadOnly && carries(r.Header, s.StandIn) },
	)
	switch {
	case limit.Uploads == "" && !forReading, reads(r, secrets):
		return nil
	case forReading:
		return Refusal{Reason: "during an install, your registry token goes only with requests that read"}
	case limit.Uploads == policy.UploadsOwn && (link.TLS || link.Loopback) && onlyOwn(r, secrets):
		return nil
	}
	return Refusal{limit.String(), policy.UploadsFix}
}

// under reports whether the request's path lies under prefix, however a server resolves it.
func under(r *http.Request, prefix string) bool {
	if prefix == "" || prefix == "/" {
		return true
	}
	_, plain := normalizePath(r.URL.Path)
	path := r.URL.Path + "/"
	return plain && strings.HasPrefix(path, prefix) && !strings.Contains(path, "/../")
}

// downloads reports whether r is a GET or a HEAD that asks for nothing else, and has no body.
func downloads(r *http.Request) bool {
	other := func(method string) bool { return method != http.MethodGet && method != http.MethodHead }
	if slices.ContainsFunc(methods(r), other) || strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return false
	}
	if r.ContentLength < 0 { // in HTTP/2, an empty body may end after the headers
		body, whole := peek(r, 1)
		if whole && len(body) == 0 {
			setBody(r, nil)
		}
	}
	return r.ContentLength == 0
}

// reads reports whether r cannot store anything. A path alone does not tell: a git host's API
// makes a file of any name, git-upload-pack included.
func reads(r *http.Request, secrets []policy.Secret) bool {
	if r.Method != http.MethodPost {
		return downloads(r)
	}
	path := r.URL.EscapedPath()
	switch {
	case len(methods(r)) > 1, r.URL.RawQuery != "", r.Header.Get("Upgrade") != "":
		return false
	case strings.HasSuffix(path, "/git-upload-pack"):
		return fetches(r)
	case strings.HasSuffix(path, "/info/lfs/objects/batch"):
		return downloadsBatch(r)
	}
	// An audit is at the root of a public registry, and anywhere in one that the user has a token for.
	registry := slices.ContainsFunc(secrets, func(s policy.Secret) bool { return s.Path != "" })
	return slices.ContainsFunc(
		audits(),
		func(audit string) bool { return path == audit || registry && strings.HasSuffix(path, audit) },
	)
}

func audits() []string {
	const npm = "/-/npm/v1/security/"
	return []string{npm + "advisories/bulk", npm + "audits", npm + "audits/quick", "/api/security-advisories/"}
}

// fetches reports whether the body opens as git's fetch does, and so as no JSON and no form.
func fetches(r *http.Request) bool {
	head, whole := peek(r, fetchHead)
	if strings.HasSuffix(r.Header.Get("Content-Encoding"), "gzip") {
		zipped, err := gzip.NewReader(bytes.NewReader(head))
		if err != nil {
			return false
		}
		head, _ = io.ReadAll(io.LimitReader(zipped, fetchHead)) // the stream may be cut short
	}
	line := string(head[min(len(head), 4):])
	probe := whole && string(head) == "0000" // git sends one before a large request
	return slices.Equal(r.Header.Values("Content-Type"), []string{"application/x-git-upload-pack-request"}) &&
		(probe || bytes.HasPrefix(head, []byte("0")) && (strings.HasPrefix(line, "want ") || strings.HasPrefix(line, "command=")))
}

// downloadsBatch reports whether r asks LFS for downloads. It then writes the body anew, so that
// the server cannot read it in another way.
func downloadsBatch(r *http.Request) bool {
	var batch struct {
		Operation string   `json:"operation"`
		Transfers []string `json:"transfers,omitempty"`
		Hash      string   `json:"hash_algo,omitempty"`
		Ref       *struct {
			Name string `json:"name,omitempty"`
		} `json:"ref,omitempty"`
		Objects []struct {
			ID   string `json:"oid"`
			Size int64  `json:"size"`
		} `json:"objects"`
	}
	body, whole := peek(r, maxBatch)
	if !whole || json.Unmarshal(body, &batch) != nil || batch.Operation != "download" {
		return false
	}
	body, err := json.Marshal(batch)
	setBody(r, body)
	r.Header.Set("Content-Type", "application/vnd.git-lfs+json; charset=utf-8")
	return err == nil
}

// peek returns up to n bytes of the body and leaves them in it. whole is true if there are no more.
func peek(r *http.Request, n int64) (head []byte, whole bool) {
	head, err := io.ReadAll(io.LimitReader(r.Body, n))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), r.Body), r.Body}
	return head, err == nil && int64(len(head)) < n
}

func setBody(r *http.Request, body []byte) {
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.TransferEncoding, r.Trailer = nil, nil
}
