package login

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/document"
	"asb/internal/rule"
	"asb/internal/store"
)

const (
	version = 1
	// MaxSize is the most that a login's file may hold, in bytes.
	MaxSize = 1 << 20

	maxServers = 64 // MCP servers with a login
	maxIssued  = 8
	maxSpent   = 96
	// An agent writes its file within moments of its login.
	issuedLasts = 10 * time.Minute
)

// A File is one file of an agent's login, which all projects share.
type File struct {
	Path     string      // in a home
	Source   string      // in asb's state
	Brokered bool        // else a sandbox gets the real tokens
	Gateways []rule.Host // the model endpoints in the user's settings
}

// stored is a login as asb keeps it. One with no content was logged out of.
type stored struct {
	SchemaVersion int    `json:"schemaVersion"`
	Content       string `json:"content"`
}

// A ledger lies beside a login, and holds what only the guardians know of it.
type ledger struct {
	SchemaVersion int       `json:"schemaVersion"`
	ID            string    `json:"id,omitempty"`
	Issued        []issued  `json:"issued,omitempty"`
	Spent         []spent   `json:"spent,omitempty"`
	Written       []written `json:"written,omitempty"`
	Refreshed     refreshed `json:"refreshed,omitzero"`
	Told          bool      `json:"told,omitempty"` // that asb cannot broker it
}

// issued is the tokens of a new login, until the agent writes their stand-ins to its file. The
// stored login stays in force meanwhile, so an agent can still end it.
type issued struct {
	ID     string            `json:"id"`
	At     time.Time         `json:"at"`
	Tokens map[string]string `json:"tokens"` // by slot
}

// spent is a token that a refresh has replaced.
type spent struct {
	Digest string `json:"digest"`
	Slot   string `json:"slot"`
}

// written is a token that a sandbox put in the file itself, and that no guardian saw being issued.
type written struct {
	Slot string    `json:"slot"`
	At   time.Time `json:"at"`
}

// refreshed is the last refresh, for another sandbox that asks at the same time.
type refreshed struct {
	Slot   string    `json:"slot"`
	At     time.Time `json:"at"`
	Answer string    `json:"answer"` // with stand-ins
}

// A Login is what is stored of a File at one moment.
type Login struct {
	File
	content string
	doc     document.Document
	ledger  ledger
	grants  []grant
	saved   struct{ content, ledger string }
}

func (f File) ledgerPath() string { return f.Source + ".ledger" }

// Read needs no lock. It reads the ledger first and Update writes it last, so a token that moves
// from one to the other is never missed.
func (f File) Read() (*Login, error) {
	book, err := store.Read[ledger](f.ledgerPath(), version)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, store.ErrDamaged) {
		return nil, err
	}
	kept, err := store.Read[stored](f.Source, version)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	book.SchemaVersion = version
	l := &Login{File: f, ledger: book}
	l.saved.content, l.saved.ledger = kept.Content, book.encoded()
	return l, l.setContent(kept.Content)
}

// Update has change work on the login while no other sandbox does, and stores what it has changed.
func (f File) Update(change func(*Login) error) error {
	lock, err := store.Lock(filepath.Join(filepath.Dir(f.Source), "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	l, err := f.Read()
	if err != nil {
		return err
	}
	l.ledger.Issued = slices.DeleteFunc(l.ledger.Issued, issued.lapsed)
	if err := change(l); err != nil {
		return err
	}
	return l.Save()
}

// Save stores what has changed so far. It is for the function that Update calls.
func (l *Login) Save() error {
	if l.content != l.saved.content {
		if err := store.Write(l.Source, stored{version, l.content}); err != nil {
			return err
		}
		l.saved.content = l.content
	}
	book := l.ledger.encoded()
	if book == l.saved.ledger {
		return nil
	}
	err := store.Write(l.ledgerPath(), l.ledger)
	if err == nil {
		l.saved.ledger = book
	}
	return err
}

func (b ledger) encoded() string {
	data, _ := json.Marshal(b)
	return string(data)
}

func (i issued) lapsed() bool { return time.Since(i.At) > issuedLasts }

// Content returns the file with its real tokens.
func (l *Login) Content() string { return l.content }

func (l *Login) id() string { return cmp.Or(l.ledger.ID, firstID) }

func (l *Login) setContent(content string) (err error) {
	l.content = content
	l.doc, err = document.Parse(l.Path, content)
	l.grants = formOf(l.Path).grantsIn(l.doc)
	return err
}

func (f form) grantsIn(doc document.Document) []grant {
	if f.servers == "" {
		return f.grants
	}
	grants, servers := slices.Clone(f.grants), doc.Table(f.servers)
	names := slices.Sorted(maps.Keys(servers))
	for _, name := range names[:min(len(names), maxServers)] {
		entry := servers.Table(name)
		if server := entry.Text("serverUrl"); origin(server) != "" {
			authorizer := entry.Table("discoveryState").Text("authorizationServerUrl")
			grants = append(grants, serverGrant(f.servers+"."+name, server, authorizer))
		}
	}
	return grants
}

// Hosts returns those whose requests the guardian has to see.
func (l *Login) Hosts() (hosts []rule.Host) {
	var addresses []string
	for _, g := range l.grants {
		if _, refreshes := g.token(refreshField); refreshes || l.Brokered {
			addresses = append(addresses, g.issuer)
		}
		for _, t := range g.tokens {
			if l.Brokered {
				addresses = append(addresses, t.sentTo...)
			}
			if l.Brokered && t.gateway {
				hosts = append(hosts, l.Gateways...)
			}
		}
	}
	for _, address := range addresses {
		if host, _, ok := hostOf(address); ok && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func (g grant) token(field string) (token, bool) {
	i := slices.IndexFunc(g.tokens, func(t token) bool { return t.field == field })
	if i < 0 {
		return token{}, false
	}
	return g.tokens[i], true
}

// find returns the token that a slot is of.
func (l *Login) find(slot string) (grant, token, bool) {
	for _, g := range l.grants {
		for _, t := range g.tokens {
			if t.slot() == slot {
				return g, t, true
			}
		}
	}
	return grant{}, token{}, false
}

// pending returns the index of the issued login with that id, or -1.
func (l *Login) pending(id string) int {
	return slices.IndexFunc(l.ledger.Issued, func(i issued) bool { return i.ID == id && !i.lapsed() })
}

// values returns the tokens that the stand-ins with that id stand for, by slot. Those of an earlier
// login stand for the present one, so that an agent that is running goes on after a new login.
func (l *Login) values(id string) map[string]string {
	if i := l.pending(id); i >= 0 {
		return l.ledger.Issued[i].Tokens
	}
	values := map[string]string{}
	for _, s := range l.secretsIn(l.doc) {
		if !IsStandIn(s.value()) {
			values[s.slot()] = s.value()
		}
	}
	return values
}

// setValues replaces tokens of the login that id names.
func (l *Login) setValues(id string, values map[string]string) error {
	if i := l.pending(id); i >= 0 {
		maps.Copy(l.ledger.Issued[i].Tokens, values)
		return nil
	}
	for _, s := range l.secretsIn(l.doc) {
		if value, ok := values[s.slot()]; ok {
			s.set(value)
		}
	}
	var err error
	l.content, err = l.doc.Format(l.Path)
	return err
}

func last[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
