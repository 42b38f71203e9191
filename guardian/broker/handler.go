package broker

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"asb/guardian/internal/web"
	"asb/internal/credential/login"
)

const (
	maxRequests = 512 // under way at once: one HTTP/2 connection can carry hundreds
	copyBuffer  = 128 << 10
	drainLasts  = 2 * time.Second // for the body of a refused request
)

// Handler returns the handler for the requests of one link. The destination need not be covered.
func (b *Broker) Handler(link Link) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer b.running.Add(-1)
		if b.running.Add(1) > maxRequests {
			why := link.Refused(fmt.Sprintf("%d requests are under way, which is the limit", maxRequests))
			web.Error(w, http.StatusServiceUnavailable, why)
			return
		}
		switch admitted, err := b.admit(r, link); {
		case err == nil:
			admitted.send(w)
		case !answerItself(w, err):
			forbid(w, r, link, err)
		}
	})
}

// forbid gives a reason that holds the path, but never the query, which may hold tokens.
func forbid(w http.ResponseWriter, r *http.Request, link Link, why error) {
	reason := fmt.Sprintf("%.20s %.200s: %v", r.Method, r.URL.EscapedPath(), why)
	if lifted := (Refusal{}); errors.As(why, &lifted) {
		why = link.Denied(Refusal{reason, lifted.Fix})
	} else {
		why = link.Refused(reason)
	}
	// A client that is cut off while it sends reports that, and not the answer.
	if r.Header.Get("Expect") == "" &&
		http.NewResponseController(w).SetReadDeadline(time.Now().Add(drainLasts)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	web.Error(w, http.StatusForbidden, why)
}

func (b *Broker) admit(r *http.Request, link Link) (*sending, error) {
	switch {
	case r.Host != "" && !sameHost(r.Host, link.Dest):
		return nil, fmt.Errorf("the Host %.100q is not the connection's host", r.Host)
	case strings.EqualFold(r.Method, http.MethodConnect), r.URL.Opaque != "":
		return nil, errors.New("a tunnel would hide its requests")
	case strings.EqualFold(r.Method, http.MethodTrace), strings.EqualFold(r.Method, "TRACK"):
		return nil, errors.New("its answer would echo credentials")
	case b.Restricts(link.Dest):
		if err := b.checkRules(r, link.Dest); err != nil {
			return nil, err
		}
	}
	return b.checkUploads(r, link)
}

func (b *Broker) forward(w http.ResponseWriter, r *http.Request, link Link) {
	x, found := b.exchange(link, r), b.logins.at(link.Dest)
	if err := x.useLogins(r, found); errors.Is(err, login.ErrLoggedOut) {
		web.Error(w, http.StatusUnauthorized, err)
		return
	} else if err != nil {
		forbid(w, r, link, err)
		return
	}
	proxy := &httputil.ReverseProxy{
		Rewrite: func(p *httputil.ProxyRequest) {
			address(p, link)
			x.insert(p.Out.Header)
			x.insertTokens(p.Out.Header)
		},
		ModifyResponse: func(r *http.Response) error {
			x.explainWithheld(r)
			return x.scrubBody(r)
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			message := x.scrub(err.Error())
			if errors.As(err, new(x509.UnknownAuthorityError)) {
				message += "; if that authority is your company's, name its file in network.ca_bundle"
			}
			err = errors.New(message)
			if r.Context().Err() == nil {
				link.Failed(err)
			}
			web.Error(w, http.StatusBadGateway, err)
		},
		Transport:     transportFor(r, link, found),
		FlushInterval: -1,
		BufferPool:    &b.buffers,
		ErrorLog:      web.Silent(),
	}
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	w.Header()["Content-Type"] = nil                     // or net/http would guess one
	proxy.ServeHTTP(scrubbingWriter{w, x}, r)
	x.scrubHeader(w.Header()) // the trailers
}

// buffers is an httputil.BufferPool.
type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[copyBuffer]byte)(buffer)) }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[copyBuffer]byte); ok {
		return buffer[:]
	}
	return make([]byte, copyBuffer)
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
