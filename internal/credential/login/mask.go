package login

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"asb/internal/credential"
	"asb/internal/document"
)

// maxDepth is how far down a login's file is searched. A token cannot be put deeper than it was found.
const maxDepth = 16

// A secret is a place in a file that holds a credential, or the stand-in for one.
type secret struct {
	token
	known bool // the form names it
	table document.Document
	name  string
}

func (s secret) value() string    { return s.table.Text(s.name) }
func (s secret) set(value string) { s.table[s.name] = value }
func (s secret) isReal() bool     { return s.value() != "" && !IsStandIn(s.value()) }

// ofAccount is false for an MCP server's token, whose address a sandbox may have chosen.
func (s secret) ofAccount() bool { return s.known && s.server == "" }

// secretsIn returns the places that the form names, and all others that look like a credential.
// Whether a place is one depends on its own key and value alone, so no edit around it uncovers it.
func (l *Login) secretsIn(doc document.Document) (found []secret) {
	known := map[string]token{}
	for _, g := range formOf(l.Path).grantsIn(doc) {
		for _, t := range g.tokens {
			known[t.key] = t
		}
	}
	var visit func(prefix string, table document.Document, depth int)
	visit = func(prefix string, table document.Document, depth int) {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			key := prefix + name
			t, named := known[key]
			switch value := table[name].(type) {
			case string:
				t.key = key
				if named || IsStandIn(value) || credential.Is(key[strings.LastIndexByte(key, '.')+1:], value) {
					found = append(found, secret{t, named, table, name})
				}
			case map[string]any:
				if depth < maxDepth {
					visit(key+".", value, depth+1)
				}
			case []any:
				for i, item := range value {
					if inner, ok := item.(map[string]any); ok && depth < maxDepth {
						visit(key+"."+strconv.Itoa(i)+".", inner, depth+1)
					}
				}
			}
		}
	}
	visit("", doc, 0)
	return found
}

func (l *Login) parse(content string) (document.Document, []secret) {
	doc, _ := document.Parse(l.Path, content)
	return doc, l.secretsIn(doc)
}

// Shown returns the file as a sandbox gets it. If the login is brokered, it holds no credential but
// those of own that no guardian was started for: own is what the running sandbox has written itself.
func (l *Login) Shown(own string) (string, error) {
	if !l.Brokered || !Known(l.Path) || l.content == "" {
		return l.content, nil
	}
	has := map[string]string{}
	_, owned := l.parse(own)
	for _, s := range owned {
		if !s.ofAccount() {
			has[s.slot()] = s.value()
		}
	}
	doc, secrets := l.parse(l.content)
	for _, s := range secrets {
		if value := s.value(); s.isReal() && value != has[s.slot()] {
			s.set(reference{s.slot(), l.id()}.standIn(value))
		}
	}
	return doc.Format(l.Path)
}

// Adopt makes what a sandbox has in its file the stored login. A stand-in in its own place gets its
// token back, and a spent token gives way to the present one. It reports whether the tokens of the
// account are others than before.
func (l *Login) Adopt(content string) (replaced bool, err error) {
	doc, secrets := l.parse(content)
	present, byID := l.values(l.id()), map[string]map[string]string{}
	for _, s := range secrets {
		slot := s.slot()
		r, isStandIn := referenceOf(s.value())
		if isStandIn && l.pending(r.id) >= 0 {
			byID[r.id] = l.values(r.id)
		}
		switch {
		case isStandIn && r.slot == slot && byID[r.id][slot] != "":
			s.set(byID[r.id][slot])
			l.ledger.Written = l.ledger.writtenBut(slot)
			if s.field == refreshField {
				l.ledger.ID = r.id
			}
		case isStandIn && r.slot == slot && present[slot] != "":
			s.set(present[slot])
		case l.spentSlot(s.value()) == slot && present[slot] != "":
			s.set(present[slot])
		case s.ofAccount() && s.isReal() && s.value() != present[slot]:
			l.ledger.Written = append(l.ledger.writtenBut(slot), written{slot, time.Now()})
		}
		replaced = replaced || (s.ofAccount() && s.isReal() && s.value() != present[slot])
	}
	l.ledger.Issued = slices.DeleteFunc(l.ledger.Issued, func(i issued) bool { return byID[i.ID] != nil })
	if len(doc) == 0 {
		l.ledger.Refreshed, l.ledger.Spent = refreshed{}, nil
		return false, l.setContent("")
	}
	if content, err = doc.Format(l.Path); err != nil {
		return false, err
	}
	return replaced, l.setContent(content)
}

func (b ledger) writtenBut(slot string) []written {
	return slices.DeleteFunc(b.Written, func(w written) bool { return w.Slot == slot })
}

func (l *Login) spentSlot(value string) string {
	sum := digest(value)
	if i := slices.IndexFunc(l.ledger.Spent, func(s spent) bool { return s.Digest == sum }); i >= 0 {
		return l.ledger.Spent[i].Slot
	}
	return ""
}

// Blanked reports whether content has an empty string where the stored login has a token. An agent
// writes that when a refresh is refused, which may only mean that another sandbox was first.
func (l *Login) Blanked(content string) bool {
	doc, _ := document.Parse(l.Path, content)
	return slices.ContainsFunc(l.secretsIn(l.doc), func(s secret) bool {
		return s.value() != "" && s.server == "" && doc.Get(s.key) == ""
	})
}

// SameTokens reports whether two versions of the file hold the same credentials.
func (l *Login) SameTokens(a, b string) bool {
	_, these := l.parse(a)
	_, those := l.parse(b)
	return slices.EqualFunc(these, those, func(x, y secret) bool { return x.key == y.key && x.value() == y.value() })
}

// LoggedIn reports whether the login holds a credential.
func (l *Login) LoggedIn() bool {
	return slices.ContainsFunc(l.secretsIn(l.doc), secret.isReal)
}

// Unknown returns the keys of the credentials for which asb knows no server.
func (l *Login) Unknown() (keys []string) {
	for _, s := range l.secretsIn(l.doc) {
		if !s.known && !IsStandIn(s.value()) {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// FirstMention is true once for a login.
func (l *Login) FirstMention() bool {
	first := !l.ledger.Told
	l.ledger.Told = true
	return first
}
