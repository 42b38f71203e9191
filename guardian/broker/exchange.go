package broker

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"asb/guardian/policy"
)

// Shorter values turn up by chance, and replacing them would damage responses.
const (
	shortestInHeader = 6
	shortestInBody   = 16 // from here on a stand-in is as long as its secret
)

// A swap is a secret and its stand-in, in one encoding.
type swap struct{ real, standIn string }

// An exchange is one request and its response.
type exchange struct {
	link    Link
	secrets []swap // of the link's host and the request's path
	encoded []swap // other forms in which they could come back, and the host's other secrets
	masks   []swap // for Link.Conceal, and the login's tokens
	tokens  []swap // of the login, for the stand-ins that the request has

	elsewhere []policy.Secret // for other paths of the host
}

func (b *Broker) exchange(link Link, r *http.Request) *exchange {
	x := &exchange{link: link}
	if link.Conceal != "" {
		for _, form := range []string{link.Conceal, url.QueryEscape(link.Conceal)} {
			x.masks = append(x.masks, swap{form, strings.Repeat("x", len(form))})
		}
	}
	for _, s := range b.secrets {
		if !anyNames(s.Hosts, link.Dest) {
			continue
		}
		value := s.Value.Reveal()
		if under(r, s.Path) {
			x.secrets = append(x.secrets, swap{value, s.StandIn})
		} else {
			x.encoded, x.elsewhere = append(x.encoded, swap{value, s.StandIn}), append(x.elsewhere, s)
		}
		if escaped := url.QueryEscape(value); escaped != value {
			x.encoded = append(x.encoded, swap{escaped, url.QueryEscape(s.StandIn)})
		}
	}
	return x
}

// insert puts the secrets in place of their stand-ins.
func (x *exchange) insert(header http.Header) {
	if len(x.secrets) == 0 {
		return
	}
	for name, values := range header {
		for i, value := range values {
			filled := x.fill(value)
			if name == "Authorization" && filled == value {
				filled = x.fillBasic(value)
			}
			if filled != value && !x.link.TLS && !x.link.Loopback {
				x.link.Failed(errors.New("a secret is not sent over plain HTTP, so the server got its stand-in; " +
					"use HTTPS, or asb allow-env"))
				return
			}
			values[i] = filled
		}
	}
	x.keepReadable(header)
}

// explainWithheld says why a server that wants a token did not get it.
func (x *exchange) explainWithheld(r *http.Response) {
	for _, s := range x.elsewhere {
		if r.StatusCode >= http.StatusBadRequest && carries(r.Request.Header, s.StandIn) {
			x.link.Failed(fmt.Errorf("%.200s got no token: your registry settings give it for %s only",
				r.Request.URL.EscapedPath(), s.Path))
		}
	}
}

// keepReadable asks for an answer that scrubBody can read if a secret has gone into a header that
// is not for credentials. Servers quote such headers in their errors.
func (x *exchange) keepReadable(header http.Header) {
	for name, values := range header {
		joined := strings.Join(values, "\n")
		if !forCredentials(name) && x.scrub(joined) != joined {
			header.Set("Accept-Encoding", "identity")
			header.Del("Range")
			return
		}
	}
}

func forCredentials(name string) bool {
	return name == "Authorization" || strings.HasSuffix(name, "Api-Key") || strings.HasSuffix(name, "-Token")
}

func (x *exchange) fill(s string) string {
	for _, secret := range x.secrets {
		s = strings.ReplaceAll(s, secret.standIn, secret.real)
	}
	return s
}

func (x *exchange) fillBasic(value string) string {
	scheme, sent, _ := strings.Cut(value, " ")
	pair, err := base64.StdEncoding.DecodeString(sent)
	filled := x.fill(string(pair))
	if err != nil || !strings.EqualFold(scheme, "Basic") || filled == string(pair) {
		return value
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(filled))
	x.encoded = append(x.encoded, swap{encoded, sent})
	return scheme + " " + encoded
}

func (x *exchange) swaps(shortest int) (all []swap) {
	for _, list := range [][]swap{x.encoded, x.secrets} {
		for _, s := range list {
			if len(s.real) >= shortest {
				all = append(all, s)
			}
		}
	}
	return append(all, x.masks...)
}
