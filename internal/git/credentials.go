package git

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"asb/internal/credential"
	"asb/internal/rule"
)

// shortestTokenAsUser tells a token that stands in a user's place from a name.
const shortestTokenAsUser = 20

// A Credential is a password or a token in a config.
type Credential struct {
	Value   string
	Address string // that it is for, if the config says
	written string // the text that holds it
	with    func(value string) string
}

// Credentials returns those in addresses, in headers and under a credential's name.
func (c Config) Credentials() (found []Credential) {
	for _, e := range c {
		inHeader := e.Section == "http" && e.Name == "extraheader"
		inAddresses := slices.Concat(inAddress(e.Subsection), inAddress(e.Value))
		found = append(found, inAddresses...)
		switch {
		case inHeader:
			found = append(found, c.inHeader(e)...)
		case len(inAddresses) > 0 || e.Section == "branch" || e.Section == "alias":
		case (credential.Named(e.Name) || e.Name == "smtppass") && credential.Is("pass", e.Value):
			found = append(found, plainly(e.Value, ""))
		case e.Section == "credential" && e.Name == "helper":
			for _, span := range credential.Find(e.Value) {
				found = append(found, plainly(strings.TrimRight(e.Value[span.Start:span.End], ";"), ""))
			}
		}
	}
	return found
}

// Hosts returns the server that k is for, or nothing.
func (k Credential) Hosts() []rule.Host {
	if u, err := url.Parse(k.Address); err == nil {
		if h, ok := rule.HostOfURL(u); ok {
			return []rule.Host{h}
		}
	}
	return nil
}

func plainly(value, address string) Credential {
	return Credential{value, address, value, func(other string) string { return other }}
}

func inAddress(address string) []Credential {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if at < 0 || !strings.HasPrefix(strings.ToLower(scheme), "http") {
		return nil
	}
	user, raw, _ := strings.Cut(authority[:at], ":")
	before, after := "://"+user+":", authority[at:]
	if raw == "" || raw == "x-oauth-basic" {
		raw, before, after = user, "://", authority[len(user):]
		if len(user) < shortestTokenAsUser || strings.Contains(user, "%40") {
			return nil
		}
	}
	value, err := url.PathUnescape(raw)
	if err != nil {
		value = raw
	}
	with := func(other string) string { return before + other + after }
	return []Credential{{value, scheme + "://" + authority[at+1:], with(raw), with}}
}

// inHeader takes one that is for no address in particular to be for the first remote.
func (c Config) inHeader(e Entry) []Credential {
	name, value, _ := strings.Cut(e.Value, ":")
	words := strings.Fields(value)
	if len(words) == 0 || !credential.Named(name) {
		return nil
	}
	address, token := e.Subsection, words[len(words)-1]
	if remotes := c.Where(func(e Entry) bool { return e.Section == "remote" && e.Name == "url" }); address == "" &&
		len(remotes) > 0 {
		address = remotes[0].Value
	}
	pair, err := base64.StdEncoding.DecodeString(token)
	user, password, _ := strings.Cut(string(pair), ":")
	if !strings.EqualFold(words[0], "basic") || err != nil || password == "" {
		return []Credential{plainly(token, address)}
	}
	with := func(other string) string { return base64.StdEncoding.EncodeToString([]byte(user + ":" + other)) }
	return []Credential{{password, address, token, with}}
}

// Masked returns the settings with a stand-in for each of their credentials.
func (c Config) Masked(standIn func(string) string) Config {
	masked := slices.Clone(c)
	for i, e := range c {
		for _, k := range (Config{e}).Credentials() {
			masked[i] = masked[i].replace(k.written, k.with(standIn(k.Value)))
		}
	}
	return masked
}

// Unmasked guarantees that the result holds no stand-in for a credential of the host's config, and
// sends none to another server: a stand-in gets its value back only in a setting that is the same as
// on the host, or in an address at the same server. Any other is taken out.
func (c Config) Unmasked(onHost Config, standIn func(string) string) Config {
	unmasked, masked, kept := slices.Clone(c), onHost.Masked(standIn), onHost.Credentials()
	for i, e := range c {
		if same := slices.Index(masked, e); same >= 0 {
			unmasked[i] = onHost[same]
			continue
		}
		for _, k := range (Config{e}).Credentials() {
			stoodFor := func(r Credential) bool { return standIn(r.Value) == k.Value }
			sameServer := func(r Credential) bool { return stoodFor(r) && r.Address == k.Address && r.inURL() }
			if j := slices.IndexFunc(kept, sameServer); j >= 0 && k.inURL() {
				unmasked[i] = unmasked[i].replaceStart(k, kept[j])
			} else if slices.ContainsFunc(kept, stoodFor) {
				unmasked[i] = unmasked[i].replace(k.written, k.with(""))
			}
		}
		for _, r := range kept {
			unmasked[i] = unmasked[i].replace(standIn(r.Value), "")
		}
	}
	return unmasked
}

func (k Credential) inURL() bool { return strings.HasPrefix(k.written, "://") }

// replaceStart puts one address's credential in the place of another's, and nowhere else in the text.
func (e Entry) replaceStart(old, with Credential) Entry {
	scheme, _, _ := strings.Cut(old.Address, "://")
	for _, s := range []*string{&e.Subsection, &e.Value} {
		if rest, ok := strings.CutPrefix(*s, scheme+old.written); ok && (rest == "" || rest[0] == '/') {
			*s = scheme + with.written + rest
		}
	}
	return e
}

func (e Entry) replace(old, with string) Entry {
	e.Subsection, e.Value = strings.ReplaceAll(e.Subsection, old, with), strings.ReplaceAll(e.Value, old, with)
	return e
}
