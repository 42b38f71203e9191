package web

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Methods returns the request's method, and those that frameworks would take in its place.
func Methods(r *http.Request) []string {
	return slices.Concat([]string{r.Method}, r.Header.Values("X-HTTP-Method-Override"),
		r.Header.Values("X-HTTP-Method"), r.Header.Values("X-Method-Override"), r.URL.Query()["_method"])
}

// OnlyGets reports whether r is a GET or a HEAD that asks for nothing else, and has no body.
func OnlyGets(r *http.Request) bool {
	other := func(method string) bool { return method != http.MethodGet && method != http.MethodHead }
	if slices.ContainsFunc(Methods(r), other) || strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return false
	}
	if r.ContentLength < 0 { // in HTTP/2, an empty body may end after the headers
		if body, whole := Peek(r, 1); whole && len(body) == 0 {
			SetBody(r, nil)
		}
	}
	return r.ContentLength == 0
}

// Peek returns up to n bytes of the body and leaves them in it. whole is true if there are no more.
func Peek(r *http.Request, n int64) (head []byte, whole bool) {
	head, err := io.ReadAll(io.LimitReader(r.Body, n))
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), r.Body), r.Body}
	return head, err == nil && int64(len(head)) < n
}

// SetBody replaces the body of a request.
func SetBody(r *http.Request, body []byte) {
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	r.TransferEncoding, r.Trailer = nil, nil
}
