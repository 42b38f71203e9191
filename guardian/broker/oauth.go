package broker

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"asb/guardian/internal/web"
	"asb/internal/credential/login"
)

const (
	maxTokenRequest = 64 << 10
	maxTokenAnswer  = 256 << 10
	// Other sandboxes wait for the login's lock meanwhile.
	tokenTimeout = 30 * time.Second
)

// An issuing is the transport to a server that hands out a login's tokens.
type issuing struct {
	link   Link
	logins []storedLogin
}

// transportFor returns what takes r to the server.
func transportFor(r *http.Request, link Link, found []storedLogin) http.RoundTripper {
	issues := func(l storedLogin) bool { return l.Issues(target(link.Dest, r.URL.Path)) }
	if (link.TLS || link.Loopback) && slices.ContainsFunc(found, issues) {
		return issuing{link, found}
	}
	return link.Transport
}

// RoundTrip passes on unchanged a request that is of no login of the agent's.
func (t issuing) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = web.Peek(r, maxTokenRequest+1)
	}
	params := parseParams(body)
	answered := http.Header{"Content-Type": {"application/json"}, "Cache-Control": {"no-store"}}
	request := login.Request{
		To: target(t.link.Dest, r.URL.Path), Params: params.strings(),
		Send: func(changed login.Params) (login.Answer, error) { return t.send(r, params.with(changed), answered) },
	}
	for _, l := range t.logins {
		a, handled, err := l.proxy.Answer(l.Login, request)
		if err != nil {
			return nil, err
		}
		if handled {
			return &http.Response{
				StatusCode: a.Status, Header: answered, Request: r,
				Body: io.NopCloser(strings.NewReader(a.Body)), ContentLength: int64(len(a.Body)),
			}, nil
		}
	}
	for name, value := range request.Params {
		if strings.HasSuffix(name, "token") && login.IsStandIn(value) {
			return nil, fmt.Errorf("%w; if the agent needs that, set agent.login: plain", login.ErrElsewhere)
		}
	}
	return t.link.Transport.RoundTrip(r)
}

// send goes on if the client gives up, since the server may have spent the refresh token by then.
func (t issuing) send(r *http.Request, body []byte, answered http.Header) (login.Answer, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), tokenTimeout)
	defer cancel()
	out := r.Clone(ctx)
	if web.SetBody(out, body); len(body) == 0 {
		out.Body = http.NoBody
	}
	out.Header.Set("Accept-Encoding", "identity")
	out.Header.Del("Range")
	response, err := t.link.Transport.RoundTrip(out)
	if err != nil {
		return login.Answer{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxTokenAnswer+1))
	switch {
	case err != nil:
		return login.Answer{}, err
	case len(data) > maxTokenAnswer:
		return login.Answer{}, fmt.Errorf("an answer with tokens may have %d KiB at most", maxTokenAnswer>>10)
	case cmp.Or(response.Header.Get("Content-Encoding"), "identity") != "identity":
		return login.Answer{}, login.ErrUnknownAnswer
	}
	for _, name := range []string{"Content-Type", "Retry-After", "Www-Authenticate"} {
		if value := response.Header.Get(name); value != "" {
			answered.Set(name, value)
		}
	}
	return login.Answer{Status: response.StatusCode, Body: string(data)}, nil
}

// params are the body of a request, as a JSON object or a form. It is written anew from what was
// read, so a server cannot take it for something else than asb did.
type params struct {
	object map[string]json.RawMessage
	form   url.Values
}

// parseParams finds nothing in a body that is neither, or is too long.
func parseParams(body []byte) (p params) {
	if len(body) > maxTokenRequest {
		return params{}
	}
	if json.Unmarshal(body, &p.object) == nil && p.object != nil {
		return p
	}
	form, err := url.ParseQuery(string(body))
	if err != nil {
		return params{}
	}
	for name, values := range form {
		form[name] = values[:1]
	}
	return params{form: form}
}

func (p params) strings() login.Params {
	found := login.Params{}
	for name := range p.form {
		found[name] = p.form.Get(name)
	}
	for name, raw := range p.object {
		var value string
		if json.Unmarshal(raw, &value) == nil {
			found[name] = value
		}
	}
	return found
}

// with returns the body with other values for names that it has.
func (p params) with(changed login.Params) []byte {
	for name, value := range changed {
		if _, has := p.object[name]; has {
			p.object[name], _ = json.Marshal(value)
		} else if p.form.Has(name) {
			p.form.Set(name, value)
		}
	}
	if p.object == nil {
		return []byte(p.form.Encode())
	}
	data, _ := json.Marshal(p.object)
	return data
}
