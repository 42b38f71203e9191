package git

import (
	"bytes"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
)

// A Tracker answers what git tracks. It reads each index once, so it is for a short time.
type Tracker struct {
	Roots   []string // no repository above these is asked
	indexes map[string]*tracking
}

type tracking struct {
	ids    map[string][]byte
	config Config
}

// lookUp asks the nearest index. One that cannot be read tracks nothing.
func (t *Tracker) lookUp(path string) (id []byte, config Config) {
	for dir := range fspath.Parents(path) {
		if !fspath.WithinAny(dir, t.Roots) || !fspath.Exists(filepath.Join(dir, ".git")) {
			continue
		}
		if t.indexes[dir] == nil {
			index := &tracking{ids: map[string][]byte{}}
			_ = WalkIndex(dir, func(e IndexEntry, config Config) {
				index.ids[e.Path], index.config = slices.Clone(e.ID), config
			})
			if t.indexes == nil {
				t.indexes = map[string]*tracking{}
			}
			t.indexes[dir] = index
		}
		return t.indexes[dir].ids[path[len(dir)+1:]], t.indexes[dir].config
	}
	return nil, nil
}

// Tracks reports whether the index has path.
func (t *Tracker) Tracks(path string) bool {
	id, _ := t.lookUp(path)
	return id != nil
}

// Has reports whether the index has this content for path, but for the ends of its lines. Whoever
// wrote the index then knew the content, so a forged one proves as much as the user's.
func (t *Tracker) Has(path string, content []byte) bool {
	id, config := t.lookUp(path)
	is := func(content []byte) bool { return bytes.Equal(config.BlobID(content), id) }
	return id != nil && (is(content) || is(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}
