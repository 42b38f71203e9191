package store

import "strings"

// Records returns the files that say that the store has an object: its own, and the index of each
// pack that it is in. Git touches a pack when it meets one of its objects again, but never the index.
func (s *Store) Records(id ID) (paths []string) {
	if !id.valid() {
		return nil
	}
	for _, p := range s.packs {
		if _, ok := p.find(id); ok {
			paths = append(paths, p.path)
		}
	}
	for _, dir := range s.dirs {
		if f, _, err := dir.OpenFile(id.loosePath()); err == nil {
			f.Close()
			paths = append(paths, dir.Path(id.loosePath()))
		}
	}
	return paths
}

// Holds reports whether a commit has a file with this content at path, or with link a link to it.
// Every object on the way is verified, so the commit's name alone vouches for the answer.
func (s *Store) Holds(commit ID, path string, content []byte, link bool) bool {
	next, err := s.pointsTo(reference{commit, "commit"})
	if err != nil {
		return false
	}
	at := Entry{"40000", next[0].id}
	for name := range strings.SplitSeq(path, "/") {
		if at.kind() != "tree" {
			return false
		}
		tree, err := s.read(reference{at.ID, "tree"})
		if err != nil {
			return false
		}
		entries, _ := parseEntries(tree, len(commit)/2)
		at = entries[name]
	}
	h := NewHash("blob", int64(len(content)), len(commit) > 40)
	h.Write(content)
	return at.kind() == "blob" && (at.Mode == "120000") == link && at.ID == Sum(h)
}
