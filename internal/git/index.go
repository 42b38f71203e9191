package git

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

// ErrNoIndex is the error for a file that git does not take for an index either.
var ErrNoIndex = errors.New("not a git index")

var errDamaged = errors.New("damaged git index")

const maxPath = 4096

// An IndexEntry is a tracked path.
type IndexEntry struct {
	Path string
	Mode uint32
	ID   []byte // of the object

	AssumeUnchanged, SkipWorktree bool
}

// IsGitlink reports whether the entry is a submodule's. Like git, it looks at the type's bits alone.
func (e IndexEntry) IsGitlink() bool { return e.Mode&0o170000 == 0o160000 }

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

// ReadIndex returns the entries of an index of version 2, 3 or 4, split or not. It gets the files of
// the git directory from read. It fails on whatever git could read in another way, so git sees no
// entry that is not returned.
func ReadIndex(read func(name string) ([]byte, error), config Config) ([]IndexEntry, error) {
	idSize := config.NewHash().Size()
	data, err := read("index")
	if err != nil {
		return nil, err
	}
	entries, link, err := parseIndex(data, idSize)
	if err != nil || len(link) < idSize || len(bytes.Trim(link[:idSize], "\x00")) == 0 {
		return entries, err
	}
	data, err = read(fmt.Sprintf("sharedindex.%x", link[:idSize]))
	shared, _, parseErr := parseIndex(data, idSize)
	if err != nil || parseErr != nil {
		return nil, errDamaged // and not absent: the other half may yet appear
	}
	return joinSplit(shared, entries, link[idSize:])
}

// parseIndex returns the entries of one file, and its link to a shared index.
func parseIndex(data []byte, idSize int) (entries []IndexEntry, link []byte, err error) {
	if len(data) < 12+idSize || string(data[:4]) != "DIRC" {
		return nil, nil, ErrNoIndex
	}
	r := indexReader{version: binary.BigEndian.Uint32(data[4:]), idSize: idSize, rest: data[12:]}
	if r.version < 2 || r.version > 4 {
		return nil, nil, fmt.Errorf("git index of unknown version %d", r.version)
	}
	count := int(binary.BigEndian.Uint32(data[8:]))
	entries = make([]IndexEntry, 0, min(count, len(data)/64))
	var starts []int // of each entry that can be read without the one before it
	total := 0       // version 4 compresses paths
	for range count {
		start := len(data) - len(r.rest)
		entry, ok := r.next()
		total += len(entry.Path)
		if !ok || total > MaxIndex {
			return nil, nil, errDamaged
		}
		if r.inherited {
			start = -1
		}
		entries, starts = append(entries, entry), append(starts, start)
	}
	link, err = readExtensions(data[:len(data)-idSize], len(data)-len(r.rest), starts)
	return entries, link, err
}

type indexReader struct {
	version   uint32
	idSize    int
	rest      []byte
	previous  string
	inherited bool // the last entry took part of its path from the one before
}

func (r *indexReader) next() (IndexEntry, bool) {
	const modeAt, idAt = 24, 40
	const assumeValid, extended, longName, skipWorktree = 0x8000, 0x4000, 0xfff, 0x40
	size := idAt + r.idSize + 2
	if len(r.rest) < size+2 {
		return IndexEntry{}, false
	}
	flags := int(binary.BigEndian.Uint16(r.rest[size-2:]))
	entry := IndexEntry{
		Mode:            binary.BigEndian.Uint32(r.rest[modeAt:]),
		ID:              r.rest[idAt : idAt+r.idSize],
		AssumeUnchanged: flags&assumeValid != 0,
	}
	if flags&extended != 0 {
		entry.SkipWorktree = r.rest[size]&skipWorktree != 0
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
	length := len(prefix) + len(name) // git finds the next entry by the length in the flags
	if !ended || size > len(r.rest) || length > maxPath || min(length, longName) != flags&longName {
		return IndexEntry{}, false
	}
	entry.Path = prefix + string(name)
	r.rest, r.previous, r.inherited = r.rest[size:], entry.Path, prefix != ""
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
