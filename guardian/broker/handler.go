package broker

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httputil"
	"strings"

	"asb/guardian/internal/web"
)

const maxRequests = 512 // under way at once: one HTTP/2 connection can carry hundreds

// Handler returns the handler for the requests of one link. The destination need not be covered.
func (b *Broker) Handler(link Link) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer b.running.Add(-1)
		if b.running.Add(1) > maxRequests {
			web.Error(w, http.StatusServiceUnavailable, link.Refused(fmt.Sprintf("%d requests are under way, which is the limit", maxRequests)))
			return
		}
		if err := b.admit(r, link); err != nil {
			// The reason holds the path, but never the query, which may hold tokens.
			web.Error(w, http.StatusForbidden, link.Refused(fmt.Sprintf("%.20s %.200s: %v", r.Method, r.URL.EscapedPath(), err)))
			return
		}
		b.forward(w, r, link)
	})
}

func (b *Broker) admit(r *http.Request, link Link) error {
	switch {
	case r.Host != "" && !sameHost(r.Host, link.Dest):
		return fmt.Errorf("the Host %.100q is not the connection's host", r.Host)
	case strings.EqualFold(r.Method, http.MethodConnect), r.URL.Opaque != "":
		return errors.New("a tunnel would hide its requests")
	case strings.EqualFold(r.Method, http.MethodTrace), strings.EqualFold(r.Method, "TRACK"):
		return errors.New("its answer would echo credentials")
	case b.Restricts(link.Dest):
		return b.checkRules(r, link.Dest)
	}
	return nil
}

func (b *Broker) forward(w http.ResponseWriter, r *http.Request, link Link) {
	x := b.exchange(link)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			address(p, link)
			x.insert(p.Out.Header)
		},
		ModifyResponse: x.scrubBody,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			err = errors.New(x.scrub(err.Error()))
			if r.Context().Err() == nil {
				link.Failed(err)
			}
			web.Error(w, http.StatusBadGateway, err)
		},
		Transport:     link.Transport,
		FlushInterval: -1,
		ErrorLog:      web.Silent(),
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	w.Header()["Content-Type"] = nil                     // or net/http would guess one
	proxy.ServeHTTP(scrubbingWriter{w, x}, r)
	x.scrubHeader(w.Header()) // the trailers
}

// address aims the request at the link, and restores what ReverseProxy takes out for a server's sake.
func address(p *httputil.ProxyRequest, link Link) {
	u := p.Out.URL
	u.Scheme, u.Host, u.User, u.RawQuery = "http", link.Dest.String(), nil, p.In.URL.RawQuery
	if link.TLS {
		u.Scheme = "https"
	}
	// An upstream proxy goes by the Host, so its port has to be the one that was checked.
	if link.Transport.Proxy != nil {
		p.Out.Host = strings.TrimSuffix(u.Host, ":80")
	}
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := p.In.Header[name]; ok {
			p.Out.Header[name] = values
		}
	}
	// After an upgrade to h2c, say, requests would pass unseen.
	if !strings.EqualFold(p.Out.Header.Get("Upgrade"), "websocket") {
		p.Out.Header.Del("Upgrade")
		p.Out.Header.Del("Connection")
	}
}
