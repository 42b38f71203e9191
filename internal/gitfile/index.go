package gitfile

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
)

// MaxIndex is the size of the largest index that asb reads.
const MaxIndex = 512 << 20

// Gitlink is the mode of a submodule's entry.
const Gitlink = 0o160000

const maxPath = 4096

// An IndexEntry is a tracked path.
type IndexEntry struct {
	Path string
	Mode uint32
	ID   []byte // of the object
}

// NewHash returns the hash that names the objects of a repository with this config.
func (c Config) NewHash() hash.Hash {
	if c.Get("extensions.objectformat") == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

// BlobID returns the name of the object that holds content.
func (c Config) BlobID(content []byte) []byte {
	h := c.NewHash()
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)
	return h.Sum(nil)
}

// WalkIndex calls visit for each entry of an index of version 2, 3 or 4. For a split index it
// returns the name of the file that holds the other entries, in the same format.
func WalkIndex(data []byte, config Config, visit func(IndexEntry)) (shared string, err error) {
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return "", errors.New("not a git index")
	}
	r := indexReader{version: binary.BigEndian.Uint32(data[4:]), idSize: config.NewHash().Size(), rest: data[12:]}
	if r.version < 2 || r.version > 4 {
		return "", fmt.Errorf("git index of unknown version %d", r.version)
	}
	total := 0 // version 4 compresses paths
	for range binary.BigEndian.Uint32(data[8:]) {
		entry, ok := r.next()
		if total += len(entry.Path); !ok || total > MaxIndex {
			return "", errors.New("damaged git index")
		}
		visit(entry)
	}
	return r.shared(), nil
}

// shared looks for the link among the extensions that follow the entries.
func (r *indexReader) shared() string {
	for rest := r.rest; len(rest) >= 8+r.idSize; {
		if id := rest[8 : 8+r.idSize]; string(rest[:4]) == "link" && len(bytes.Trim(id, "\x00")) > 0 {
			return fmt.Sprintf("sharedindex.%x", id)
		}
		rest = rest[min(len(rest), 8+int(binary.BigEndian.Uint32(rest[4:]))):]
	}
	return ""
}

type indexReader struct {
	version  uint32
	idSize   int
	rest     []byte
	previous string
}

func (r *indexReader) next() (IndexEntry, bool) {
	const modeAt, idAt, extended = 24, 40, 0x40
	size := idAt + r.idSize + 2
	if len(r.rest) < size+2 {
		return IndexEntry{}, false
	}
	entry := IndexEntry{Mode: binary.BigEndian.Uint32(r.rest[modeAt:]), ID: r.rest[idAt : idAt+r.idSize]}
	if r.rest[size-2]&extended != 0 {
		size += 2
	}
	prefix, n := r.prefix(r.rest[size:])
	if n < 0 {
		return IndexEntry{}, false
	}
	name, _, ended := bytes.Cut(r.rest[size+n:], []byte{0})
	size += n + len(name) + 1
	if r.version < 4 {
		size = (size + 7) &^ 7
	}
	if !ended || size > len(r.rest) || len(prefix)+len(name) > maxPath {
		return IndexEntry{}, false
	}
	entry.Path = prefix + string(name)
	r.rest, r.previous = r.rest[size:], entry.Path
	return entry, true
}

// prefix returns what a version 4 entry keeps of the path before it, and the bytes that say so.
func (r *indexReader) prefix(data []byte) (string, int) {
	if r.version < 4 {
		return "", 0
	}
	strip := -1
	for i, c := range data {
		if strip = (strip+1)<<7 | int(c&0x7f); strip > len(r.previous) {
			break
		}
		if c < 0x80 {
			return r.previous[:len(r.previous)-strip], i + 1
		}
	}
	return "", -1
}
