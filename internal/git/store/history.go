package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
)

// Limits on what one question about history may cost.
const (
	maxHistory = 20_000 // commits
	maxPath    = 4096
)

// read returns the verified content of a commit, a tree or a tag.
func (s *Store) read(r reference) ([]byte, error) {
	o, err := s.open(r.id)
	if err != nil {
		return nil, fmt.Errorf("object %s: %w", r.id, err)
	}
	defer o.close()
	var content bytes.Buffer
	err = o.copyTo(&content, r.id, r.kind)
	return content.Bytes(), err
}

// Start returns the first n bytes of an object, unverified, or none if it cannot be read.
func (s *Store) Start(id ID, n int64) []byte {
	o, err := s.open(id)
	if err != nil {
		return nil
	}
	defer o.close()
	content, _ := io.ReadAll(io.LimitReader(o, n))
	return content
}

func (s *Store) kind(id ID) string {
	o, _ := s.open(id)
	o.close()
	return o.kind
}

func (s *Store) pointsTo(r reference) ([]reference, error) {
	content, err := s.read(r)
	if err != nil {
		return nil, err
	}
	return references(r, content)
}

// Peel returns the commit that id is or that it tags, or "" if it leads to a tree or a blob.
func (s *Store) Peel(id ID) (ID, error) {
	switch kind := s.kind(id); kind {
	case "commit":
		return id, nil
	case "tree", "blob":
		return "", nil
	}
	next, err := s.pointsTo(reference{id, "tag"})
	if err != nil {
		return "", err
	}
	return s.Peel(next[0].id)
}

// Parents returns those of a commit, or none if it is missing, as at the end of a shallow clone.
func (s *Store) Parents(commit ID) (parents []ID) {
	next, _ := s.pointsTo(reference{commit, "commit"})
	for _, r := range next[min(1, len(next)):] {
		parents = append(parents, r.id)
	}
	return parents
}

// walk returns tip and its ancestors as far as those that stop accepts, and which those are.
func (s *Store) walk(tip ID, stop func(ID) bool) (seen map[ID]bool, stops []ID) {
	seen = map[ID]bool{tip: true}
	for queue := []ID{tip}; len(queue) > 0 && len(seen) < maxHistory; queue = queue[1:] {
		if stop(queue[0]) {
			stops = append(stops, queue[0])
			continue
		}
		for _, parent := range s.Parents(queue[0]) {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	return seen, stops
}

// Bases returns a function that finds the commit at which a tip leaves the history of head, or ""
// if the two never meet. Where there is no single such commit within reach it returns head, from
// which everything differs that a merge of the tip could bring.
func (s *Store) Bases(head ID, made []ID) func(tip ID) ID {
	history := sync.OnceValue(func() map[ID]bool {
		all, _ := s.walk(head, func(ID) bool { return false })
		return all
	})
	isNew := map[ID]bool{} // spares the usual tip the walk through history
	for _, id := range made {
		isNew[id] = true
	}
	return func(tip ID) ID {
		seen, bases := s.walk(tip, func(id ID) bool { return id == head || (!isNew[id] && history()[id]) })
		switch {
		case len(seen) >= maxHistory || len(bases) > 1:
			return head
		case len(bases) == 1:
			return bases[0]
		case len(history()) >= maxHistory:
			return head
		}
		return ""
	}
}

// A Difference is a path at which two commits hold different files, links or submodules. A side
// that has none of these is zero.
type Difference struct{ Old, New Entry }

// Compare returns the differences between two commits by path. A commit may be "", for no files.
func (s *Store) Compare(from, to ID) (map[string]Difference, error) {
	var roots [2]Entry
	for i, commit := range []ID{from, to} {
		if commit == "" {
			continue
		}
		next, err := s.pointsTo(reference{commit, "commit"})
		if err != nil {
			return nil, err
		}
		roots[i] = Entry{"40000", next[0].id}
	}
	c := comparison{store: s, found: map[string]Difference{}}
	return c.found, c.compare("", roots)
}

type comparison struct {
	store   *Store
	found   map[string]Difference
	visited int // a few small trees can name each other so often that they stand for billions of paths
}

func (c *comparison) compare(path string, sides [2]Entry) error {
	c.visited++
	if c.visited > 4*maxBundle || len(path) > maxPath {
		return errors.New("it has too many paths, or too long a one")
	}
	if sides[0] == sides[1] {
		return nil
	}
	var inside [2]map[string]Entry
	for i, e := range sides {
		if e.kind() != "tree" {
			continue
		}
		content, err := c.store.read(reference{e.ID, "tree"})
		if err != nil {
			return err
		}
		if inside[i], err = parseEntries(content, len(e.ID)/2); err != nil {
			return err
		}
		sides[i] = Entry{}
	}
	if sides[0] != sides[1] {
		c.found[path[1:]] = Difference{sides[0], sides[1]}
	}
	both := map[string]Entry{}
	maps.Copy(both, inside[0])
	maps.Copy(both, inside[1])
	for name := range both {
		if err := c.compare(path+"/"+name, [2]Entry{inside[0][name], inside[1][name]}); err != nil {
			return err
		}
	}
	return nil
}
