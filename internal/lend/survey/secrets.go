package survey

import (
	"bytes"
	"encoding/gob"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/credential"
	"asb/internal/git/ignore"
	"asb/internal/nofollow"
	"asb/internal/store"
	"asb/internal/tool/known"
)

const (
	// MaxSniffed is how many files of a root are read for credentials, besides those with a telling name.
	MaxSniffed = 2000
	sniffed    = 64 << 10 // of each
	maxRules   = 1 << 20  // of a .gitignore
)

// isOutput holds for the directories that builds and tests fill. What lies there is a copy, and a
// guard on it would keep the next build from clearing the directory.
func isOutput(name string) bool {
	return slices.Contains(known.Builds(), name) || slices.Contains(known.Caches(), name)
}

// A Sniffer finds the files that hold a secret, whatever their names. It keeps what it has read for
// the next, which reads only the directories and the files that have changed.
type Sniffer struct {
	cache     string
	began     time.Time
	was, now  sniffs
	different bool
}

type sniffs struct {
	Build string
	Dirs  map[string]ignoredIn
	Files map[string]verdict
}

// ignoredIn is what git ignores of one directory.
type ignoredIn struct {
	Stamp      string
	Outer, Own string // digests of the rules above it, and of those with its own
	HasRules   bool
	Whole      bool
	Files      []string
}

type verdict struct {
	Stamp  string
	Secret bool
}

// NewSniffer goes on from the last one that was saved with that topic.
func NewSniffer(state store.Dir, topic string) *Sniffer {
	s := &Sniffer{cache: state.Survey(store.Key("secrets " + topic)), began: time.Now()}
	s.now = sniffs{Build: build(), Dirs: map[string]ignoredIn{}, Files: map[string]verdict{}}
	data, _ := os.ReadFile(s.cache)
	if len(data) == 0 || gob.NewDecoder(bytes.NewReader(data)).Decode(&s.was) != nil || s.was.Build != s.now.Build {
		s.was = sniffs{}
	}
	return s
}

// Save does nothing for a nil Sniffer. A failure only costs the next one time.
func (s *Sniffer) Save() {
	var data bytes.Buffer
	if s != nil && s.different && gob.NewEncoder(&data).Encode(s.now) == nil {
		_ = os.MkdirAll(filepath.Dir(s.cache), 0o700)
		_ = nofollow.WriteFile(s.cache, data.Bytes(), 0o600)
	}
}

// IsSecret reports whether path is a regular file, not empty, that has the name of a secret store or a
// credential in its first 64 KiB.
func (s *Sniffer) IsSecret(path string) bool {
	info, err := nofollow.Lstat(path)
	name := filepath.Base(path)
	if err != nil || !info.IsFile() || info.Size == 0 || isExample(name) {
		return false
	}
	if IsSecretStore(name) {
		return true
	}
	v := s.was.Files[path]
	if v.Stamp != info.Stamp() {
		v, s.different = verdict{info.TrustedStamp(s.began), sniff(path)}, true
	}
	s.now.Files[path] = v
	return v.Secret
}

func sniff(path string) bool {
	f, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512))
	if bytes.IndexByte(head, 0) >= 0 {
		return false
	}
	rest, _ := io.ReadAll(io.LimitReader(f, sniffed-512))
	text := string(head) + string(rest)
	return credential.Recognised(text) || (LooksSecret(filepath.Base(path)) && len(credential.Find(text)) > 0)
}

// A scope is the ignore rules that hold in a directory. They are parsed only if it has to be read.
type scope struct {
	digest string
	rules  func() *ignore.Rules
	whole  bool
}

func (outer scope) with(rel, text string) scope {
	if text == "" {
		return outer
	}
	rules := sync.OnceValue(func() *ignore.Rules { return outer.rules().With(rel, text) })
	return scope{store.Key(outer.digest + rel + "\x00" + text), rules, outer.whole}
}

// Ignored returns the files that ignore rules name in each root, outside the dependency trees and the
// outputs of builds. Those that are named one by one come first, and then the less deep. rulesOf gives
// the rules for a root that lie in no .gitignore.
func (s *Sniffer) Ignored(in *Survey, rulesOf func(root string) string) (byRoot [][]string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, t := range in.all() {
		if t.Wants&Lookalike == 0 {
			continue
		}
		var named, within []string
		var visit func(n *node, outer scope)
		visit = func(n *node, outer scope) {
			dir, inner := s.read(t, n, outer)
			if dir.Whole && isOutput(path.Base(n.rel)) {
				return
			}
			list := &named
			if dir.Whole {
				list = &within
			}
			for _, name := range dir.Files {
				*list = append(*list, join(t.where(), n.rel)+"/"+name)
			}
			for _, child := range n.children {
				if child.zone == own {
					visit(child, inner)
				}
			}
		}
		visit(t.top, scope{rules: func() *ignore.Rules { return nil }}.with(".", rulesOf(t.Path)))
		slices.SortStableFunc(within, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
		byRoot = append(byRoot, append(named, within...))
	}
	return byRoot
}

func (s *Sniffer) read(t *tree, n *node, outer scope) (ignoredIn, scope) {
	at := join(t.where(), n.rel)
	own := func() scope {
		text, _ := t.dir.ReadFile(path.Join(n.rel, ".gitignore"), maxRules)
		return outer.with(n.rel, strings.TrimPrefix(string(text), "\ufeff"))
	}
	dir, inner := s.was.Dirs[at], outer
	same := n.stamp != "" && dir.Stamp == n.stamp && dir.Outer == outer.digest
	if dir.HasRules || !same {
		inner = own()
	}
	if !same || dir.Own != inner.digest {
		dir = ignoredIn{Stamp: n.stamp, Outer: outer.digest, Own: inner.digest}
		dir.Whole = outer.whole || (n.rel != "." && outer.rules().Match(n.rel, true))
		entries, _ := nofollow.ReadDir(at)
		for _, entry := range entries {
			name := entry.Name()
			dir.HasRules = dir.HasRules || name == ".gitignore"
			if entry.Type().IsRegular() && (dir.Whole || inner.rules().Match(path.Join(n.rel, name), false)) {
				dir.Files = append(dir.Files, name)
			}
		}
		slices.Sort(dir.Files)
		if len(dir.Files) > MaxSniffed { // no more of them are ever read
			plain := func(name string) bool { return !LooksSecret(name) }
			dir.Files = append(dir.Files[:MaxSniffed+1], slices.DeleteFunc(dir.Files[MaxSniffed+1:], plain)...)
		}
		s.different = true
	}
	s.now.Dirs[at], inner.whole = dir, dir.Whole
	return dir, inner
}
