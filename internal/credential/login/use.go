package login

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

var (
	// ErrLoggedOut means that a stand-in has no token behind it.
	ErrLoggedOut = errors.New("the agent is not logged in; log in again")
	// ErrElsewhere means that a request takes a stand-in where its token does not go.
	ErrElsewhere = errors.New("asb does not send the agent's login there")
)

// Owns reports whether a stand-in is for one of this file's tokens.
func (l *Login) Owns(standIn string) bool {
	r, _ := referenceOf(standIn)
	_, _, found := l.find(r.slot)
	return found
}

// Bearer returns the token for a stand-in in a header. It guarantees that a token goes only to the
// addresses of its form, and that a refresh token goes in no header.
func (l *Login) Bearer(standIn string, to Target) (string, error) {
	r, _ := referenceOf(standIn)
	_, t, _ := l.find(r.slot)
	if !l.reaches(t, to) {
		return "", fmt.Errorf("%w: it is for %s", ErrElsewhere, t.purpose())
	}
	if value := l.values(r.id)[r.slot]; value != "" {
		return value, nil
	}
	return "", ErrLoggedOut
}

func (l *Login) reaches(t token, to Target) bool {
	return slices.ContainsFunc(t.sentTo, to.under) || (t.gateway && slices.ContainsFunc(l.Gateways, to.On))
}

func (t token) purpose() string {
	if len(t.sentTo) == 0 {
		return "the server that issued it"
	}
	return t.sentTo[0]
}

// Serves reports whether the account's stored login is brokered for a host.
func (l *Login) Serves(to Target) bool {
	return l.Brokered && slices.ContainsFunc(l.secretsIn(l.doc), func(s secret) bool {
		if !s.ofAccount() || !s.isReal() || len(s.sentTo) == 0 {
			return false
		}
		// The first is the model's host, and only a token for a model goes to a gateway.
		host, _, _ := hostOf(s.sentTo[0])
		return to.On(host) || (s.gateway && slices.ContainsFunc(l.Gateways, to.On))
	})
}

// IsOwn reports whether a credential in a request is the account's token for that address, or its
// stand-in. One that a sandbox wrote to the file after the given time is not: it may be anyone's.
func (l *Login) IsOwn(value string, to Target, writtenBy time.Time) bool {
	_, r, _ := l.presented(value)
	_, t, _ := l.find(r.slot)
	late := func(w written) bool { return w.Slot == r.slot && w.At.After(writtenBy) }
	planted := l.pending(r.id) < 0 && slices.ContainsFunc(l.ledger.Written, late)
	return t.server == "" && l.reaches(t, to) && !planted
}

// Secrets returns every token that a sandbox must not see in an answer.
func (l *Login) Secrets() (values []string) {
	if !l.Brokered {
		return nil
	}
	for _, s := range l.secretsIn(l.doc) {
		if s.known && s.isReal() {
			values = append(values, s.value())
		}
	}
	for _, i := range l.ledger.Issued {
		for _, value := range i.Tokens {
			values = append(values, value)
		}
	}
	return values
}
