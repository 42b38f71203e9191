package login

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/document"
)

// sharedFor is how long a refresh also answers the other sandboxes, which saw the same expiry.
const sharedFor = 10 * time.Second

// A Request is what a client asks of a server that hands out tokens.
type Request struct {
	To     Target
	Params Params // the strings in its form, or at the top of its JSON
	// Send makes the request with these values in place of the client's.
	Send func(Params) (Answer, error)
}

// Params are values of a Request, by name.
type Params = map[string]string

// An Answer is a server's, or the Proxy's in its place.
type Answer struct {
	Status int
	Body   string
}

// ErrUnknownAnswer means that a server handed out something in which asb cannot find the tokens.
var ErrUnknownAnswer = errors.New("the answer has a form that asb does not know, and may hold a token; " +
	"to let the agent have its tokens, set agent.login: plain")

// A Proxy takes one sandbox's part with the servers that hand out a File's tokens.
type Proxy struct {
	File
	mu       sync.Mutex
	caughtUp time.Time // when this sandbox last got tokens
}

// NewProxy returns the Proxy of a sandbox that is starting.
func NewProxy(f File) *Proxy { return &Proxy{File: f, caughtUp: time.Now()} }

// Issues reports whether a request to that address may be one for Answer.
func (l *Login) Issues(to Target) bool {
	return slices.ContainsFunc(l.grants, func(g grant) bool { return g.issuesAt(to) || to.is(g.revoke) })
}

func (g grant) issuesAt(to Target) bool {
	if g.way == byBearer {
		return to.resembles(g.issuer)
	}
	return to.is(g.issuer)
}

// Answer deals with a login, a refresh or a logout. If the request is none of this File's, it
// returns false and has sent nothing. It guarantees that all sandboxes refresh one at a time and
// with the newest token, and that the answer for a brokered login holds only stand-ins.
func (p *Proxy) Answer(l *Login, r Request) (a Answer, handled bool, err error) {
	if r.Params[refreshField] != "" {
		// Halfway through another's refresh, a token is no longer stored and not yet known as spent.
		if err := p.Update(func(whole *Login) error { l = whole; return nil }); err != nil {
			return Answer{}, false, err
		}
	}
	if g, ref, ours := l.presented(r.Params[refreshField]); ours && r.To.is(g.issuer) {
		a, err = p.refresh(g, ref, r)
		return a, true, err
	}
	if g, ref, ours := l.presented(r.Params["token"]); ours && l.Brokered && r.To.is(g.revoke) {
		a, err = l.revoke(g, ref, r)
		return a, true, err
	}
	for _, g := range l.grants {
		asked := way(r.Params["grant_type"]) == g.way && r.Params["client_id"] == g.client
		if l.Brokered && g.way != "" && g.issuesAt(r.To) && (asked || g.way == byBearer) {
			a, err = p.logIn(l, g, r)
			return a, true, err
		}
	}
	return Answer{}, false, nil
}

// presented knows a token of this login by its stand-in, by its value, or by one that it once had.
func (l *Login) presented(value string) (grant, reference, bool) {
	ref, isStandIn := referenceOf(value)
	if !isStandIn {
		ref = reference{l.spentSlot(value), l.id()}
		for slot, present := range l.values(ref.id) {
			if present == value && value != "" {
				ref.slot = slot
			}
		}
	}
	g, _, found := l.find(ref.slot)
	return g, ref, found
}

func (p *Proxy) logIn(l *Login, g grant, r Request) (Answer, error) {
	params := Params{}
	if from, ref, ours := l.presented(r.Params["subject_token"]); ours && from.issuer == g.issuer {
		params["subject_token"] = l.values(ref.id)[ref.slot]
	}
	a, err := r.Send(params)
	if err != nil || a.Status/100 != 2 {
		return a, err
	}
	fresh := issued{ID: newID(), At: time.Now()}
	if a.Body, fresh.Tokens, err = g.takeOut(a.Body, fresh.ID); err != nil {
		return Answer{}, err
	}
	return a, p.Update(func(l *Login) error {
		l.ledger.Issued = last(append(l.ledger.Issued, fresh), maxIssued)
		return nil
	})
}

func (p *Proxy) refresh(g grant, ref reference, r Request) (a Answer, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.Update(func(l *Login) error {
		if l.pending(ref.id) < 0 {
			ref.id = l.id()
		}
		if t, _ := g.token(refreshField); t.slot() != ref.slot || l.values(ref.id)[ref.slot] == "" {
			a = Answer{http.StatusBadRequest, `{"error": "invalid_grant", "error_description": "not logged in"}`}
			return nil
		}
		done := l.ledger.Refreshed
		if done.Slot == ref.slot && done.At.After(p.caughtUp) && time.Since(done.At) < sharedFor {
			a = Answer{http.StatusOK, done.Answer}
		} else if a, err = l.refresh(g, ref, r); err != nil || a.Status/100 != 2 {
			return err
		}
		p.caughtUp = time.Now()
		if !l.Brokered {
			a.Body, err = g.putBack(a.Body, l.values(ref.id))
		}
		return err
	})
	return a, err
}

func (l *Login) refresh(g grant, ref reference, r Request) (Answer, error) {
	before := l.values(ref.id)
	a, err := r.Send(g.withSecret(Params{refreshField: before[ref.slot]}, r, before))
	if err != nil || a.Status/100 != 2 {
		return a, err
	}
	var values map[string]string
	if a.Body, values, err = g.takeOut(a.Body, ref.id); err != nil {
		return Answer{}, err
	}
	for slot, next := range values {
		if old := before[slot]; old != "" && old != next {
			l.ledger.Spent = last(append(l.ledger.Spent, spent{digest(old), slot}), maxSpent)
		}
	}
	l.ledger.Refreshed = refreshed{ref.slot, time.Now(), a.Body}
	return a, l.setValues(ref.id, values)
}

// revoke never ends a later login than the one that the client means.
func (l *Login) revoke(g grant, ref reference, r Request) (Answer, error) {
	values := l.values(ref.id)
	meant := ref.id == l.id() || l.pending(ref.id) >= 0
	if !meant || values[ref.slot] == "" {
		return Answer{http.StatusOK, "{}"}, nil
	}
	a, err := r.Send(g.withSecret(Params{"token": values[ref.slot]}, r, values))
	if err == nil && a.Status/100 == 2 {
		a.Body = "{}" // where any path will do, the request could have been one that hands out tokens
	}
	return a, err
}

// withSecret adds the client's secret, if the login has one and the request has its stand-in.
func (g grant) withSecret(params Params, r Request, values map[string]string) Params {
	if t, has := g.token("client_secret"); has && IsStandIn(r.Params[t.field]) {
		params[t.field] = values[t.slot()]
	}
	return params
}

// takeOut returns an issuer's answer with stand-ins, and the tokens by slot. Any further token in it
// is dropped, since the agent's file has no place for it.
func (g grant) takeOut(body, id string) (masked string, values map[string]string, err error) {
	doc, err := document.Parse("answer.json", body)
	if err != nil || doc.Text(g.tokens[0].field) == "" {
		return "", nil, ErrUnknownAnswer
	}
	values = map[string]string{}
	maps.DeleteFunc(doc, func(field string, _ any) bool {
		_, known := g.token(field)
		return !known && strings.HasSuffix(field, "_token")
	})
	for _, t := range g.tokens {
		if value := doc.Text(t.field); value != "" {
			values[t.slot()], doc[t.field] = value, reference{t.slot(), id}.standIn(value)
		}
	}
	masked, err = doc.Format("answer.json")
	return masked, values, err
}

// putBack undoes takeOut. It adds the refresh token, which the client may have had an old one of.
func (g grant) putBack(masked string, values map[string]string) (string, error) {
	doc, err := document.Parse("answer.json", masked)
	if err != nil {
		return "", err
	}
	for _, t := range g.tokens {
		if value := values[t.slot()]; value != "" && (doc.Text(t.field) != "" || t.field == refreshField) {
			doc[t.field] = value
		}
	}
	return doc.Format("answer.json")
}
