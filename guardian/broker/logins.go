package broker

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"asb/guardian/policy"
	"asb/internal/credential/login"
	"asb/internal/rule"
)

// logins is the files of the agent's login. They are read for each request, since any sandbox may
// refresh, replace or end a login at any time.
type logins struct {
	proxies []*login.Proxy
	hosts   []rule.Host
	// trusted is until when a token that a sandbox wrote to a file counts as the agent's own.
	trusted time.Time
}

// A storedLogin is one of them at the time of a request.
type storedLogin struct {
	*login.Login
	proxy *login.Proxy
}

func openLogins(files []login.File, hasKey bool) (logins, error) {
	var all logins
	for _, f := range files {
		l, err := f.Read()
		if err != nil {
			return all, fmt.Errorf("read the agent's login: %w", err)
		}
		all.proxies, all.hosts = append(all.proxies, login.NewProxy(f)), append(all.hosts, l.Hosts()...)
		hasKey = hasKey || l.LoggedIn()
	}
	// An agent that starts with nothing may be given a key by hand.
	if all.trusted = time.Now(); !hasKey {
		all.trusted = all.trusted.AddDate(100, 0, 0)
	}
	return all, nil
}

// at leaves out a file that cannot be read, whose stand-ins are then refused.
func (all logins) at(d rule.Dest) (found []storedLogin) {
	if !anyNames(all.hosts, d) {
		return nil
	}
	for _, p := range all.proxies {
		if l, err := p.Read(); err == nil {
			found = append(found, storedLogin{l, p})
		}
	}
	return found
}

func target(d rule.Dest, path string) login.Target {
	return login.Target{On: func(h rule.Host) bool { return names(h, d) }, Path: path}
}

func (all logins) serve(d rule.Dest) bool {
	return slices.ContainsFunc(all.at(d), func(l storedLogin) bool { return l.Serves(target(d, "")) })
}

// tokenHeaders are the only ones that get a login's token, so no server quotes it by mistake.
func tokenHeaders() []string { return []string{"Authorization", "X-Api-Key"} }

// own returns the credentials of r that are the agent's login, as the checks on uploads take them.
func (all logins) own(r *http.Request, d rule.Dest) (secrets []policy.Secret) {
	for _, l := range all.at(d) {
		for _, name := range tokenHeaders() {
			if value := credential(r.Header.Get(name)); l.IsOwn(value, target(d, r.URL.Path), all.trusted) {
				secrets = append(secrets, policy.Secret{Env: "agent's login", StandIn: value, Model: true})
			}
		}
	}
	return secrets
}

// useLogins has the exchange put the logins' tokens in place of the stand-ins that r carries, and
// take them out of the answer. It fails for a stand-in that would otherwise be forwarded.
func (x *exchange) useLogins(r *http.Request, found []storedLogin) error {
	for _, l := range found {
		for _, value := range l.Secrets() {
			x.masks = append(x.masks, swap{value, strings.Repeat("x", len(value))})
		}
	}
	for _, name := range tokenHeaders() {
		standIn := credential(r.Header.Get(name))
		if len(found) == 0 || !login.IsStandIn(standIn) {
			continue
		}
		i := slices.IndexFunc(found, func(l storedLogin) bool { return l.Owns(standIn) })
		if i < 0 {
			return errors.New("asb cannot broker that part of the agent's login; set agent.login: plain")
		}
		value, err := found[i].Bearer(standIn, target(x.link.Dest, r.URL.Path))
		if err != nil {
			return err
		}
		x.tokens = append(x.tokens, swap{value, standIn})
	}
	return nil
}

// insertTokens comes after the headers that Connection names are gone.
func (x *exchange) insertTokens(header http.Header) {
	if len(x.tokens) == 0 {
		return
	}
	if !x.link.TLS && !x.link.Loopback {
		x.link.Failed(errors.New("a login is not sent over plain HTTP, so the server got its stand-in; use HTTPS"))
		return
	}
	tokens := exchange{secrets: x.tokens}
	for _, name := range tokenHeaders() {
		if value := header.Get(name); value != "" {
			header.Set(name, tokens.fillBasic(tokens.fill(value)))
		}
	}
	x.encoded = append(x.encoded, tokens.encoded...)
}
