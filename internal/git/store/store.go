// Package store reads objects and refs from a git directory that may be hostile, and carries
// commits from one to another. It runs no program, follows no link and streams large objects.
package store

import (
	"bufio"
	"compress/zlib"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"

	"asb/internal/git"
	"asb/internal/nofollow"
)

// Limits on what is read.
const (
	maxObject   = 2 << 30  // an object that is streamed
	maxInMemory = 64 << 20 // a commit, a tree, packed-refs, or either side of a delta
)

var (
	errMissing  = errors.New("missing")
	errMismatch = errors.New("its content does not match its name")
)

// An ID names an object, in hexadecimal. Its length tells SHA-1 from SHA-256.
type ID string

func (id ID) valid() bool {
	return (len(id) == 2*sha1.Size || len(id) == 2*sha256.Size) && strings.Trim(string(id), "0123456789abcdef") == ""
}

func (id ID) loosePath() string { return string(id[:2] + "/" + id[2:]) }

// NewHash returns the hash that names an object of that kind and size, once it is fed the content.
func NewHash(kind string, size int64, sha256Names bool) hash.Hash {
	h := sha1.New()
	if sha256Names {
		h = sha256.New()
	}
	h.Write(header(kind, size))
	return h
}

// Sum returns the name that h has computed.
func Sum(h hash.Hash) ID { return ID(hex.EncodeToString(h.Sum(nil))) }

func header(kind string, size int64) []byte {
	return append(strconv.AppendInt([]byte(kind+" "), size, 10), 0)
}

// An object is open for reading. Its content is not verified yet.
type object struct {
	kind string
	size int64
	io.Reader
	file io.Closer // nil if there is nothing to close
}

func (o object) close() {
	if o.file != nil {
		o.file.Close()
	}
}

// A Store is the objects of one repository.
type Store struct {
	dirs   []*nofollow.Dir
	packs  []pack
	bundle *nofollow.Dir // where exported objects wait, or nil
}

// OpenStore opens the objects of a git directory. What cannot be read counts as missing.
func OpenStore(gitDir *nofollow.Dir) *Store {
	s := &Store{}
	if objects, err := gitDir.Sub("objects"); err == nil {
		s.add(objects)
	}
	return s
}

// FollowAlternates adds the stores that this one borrows from. They lie outside it, so this is for
// the user's own repository only.
func (s *Store) FollowAlternates() *Store {
	for i := 0; i < len(s.dirs); i++ {
		list, _ := s.dirs[i].ReadFile("info/alternates", git.MaxPointer)
		dirs, _ := git.ParseAlternates(list)
		for _, dir := range dirs[:min(len(dirs), git.MaxAlternates-len(s.dirs))] {
			if objects, err := nofollow.OpenTree(git.Join(s.dirs[i].Path("."), dir)); err == nil {
				s.add(objects)
			}
		}
	}
	return s
}

// With adds the objects that an Exporter wrote to a directory, which stays the caller's to close.
func (s *Store) With(bundle *nofollow.Dir) *Store {
	s.bundle = bundle
	return s
}

func (s *Store) add(objects *nofollow.Dir) {
	s.dirs = append(s.dirs, objects)
	s.packs = append(s.packs, openPacks(objects)...)
}

// Close releases the store's files.
func (s *Store) Close() {
	for _, dir := range s.dirs {
		dir.Close()
	}
	for _, p := range s.packs {
		p.index.Close()
		p.data.Close()
	}
}

// Has reports whether the store has an object of that name, without reading it.
func (s *Store) Has(id ID) bool {
	if !id.valid() {
		return false
	}
	for _, p := range s.packs {
		if _, ok := p.find(id); ok {
			return true
		}
	}
	f, err := s.openLoose(id)
	if err == nil {
		f.Close()
	}
	return err == nil
}

func (s *Store) openLoose(id ID) (io.ReadCloser, error) {
	for _, dir := range s.dirs {
		if f, _, err := dir.OpenFile(id.loosePath()); err == nil {
			return f, nil
		}
	}
	if s.bundle != nil {
		if f, _, err := s.bundle.OpenFile(string(id)); err == nil {
			return f, nil
		}
	}
	return nil, errMissing
}

func (s *Store) open(id ID) (object, error) {
	if !id.valid() {
		return object{}, errMissing
	}
	for _, p := range s.packs {
		if offset, ok := p.find(id); ok {
			return p.object(offset, len(id)/2, 0)
		}
	}
	f, err := s.openLoose(id)
	if err != nil {
		return object{}, err
	}
	o, err := readLoose(f)
	if err != nil {
		f.Close()
		return object{}, err
	}
	o.file = f
	return o, nil
}

func readLoose(r io.Reader) (object, error) {
	z, err := zlib.NewReader(r)
	if err != nil {
		return object{}, err
	}
	content := bufio.NewReader(z)
	head, err := content.ReadSlice(0)
	if err != nil {
		return object{}, fmt.Errorf("no header: %w", err)
	}
	kind, digits, _ := strings.Cut(string(head[:len(head)-1]), " ")
	size, err := strconv.ParseUint(digits, 10, 63)
	return object{kind: kind, size: int64(size), Reader: content}, err
}

// copyTo writes the content, and fails if it is not what id and kind promise.
func (o object) copyTo(w io.Writer, id ID, kind string) error {
	limit := int64(maxInMemory)
	if kind == "blob" {
		limit = maxObject
	}
	switch {
	case o.kind != kind:
		return fmt.Errorf("it is not a %s", kind)
	case o.size > limit:
		return fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	h := NewHash(kind, o.size, len(id) == 2*sha256.Size)
	if _, err := io.CopyN(io.MultiWriter(w, h), o, o.size); err != nil {
		return err
	}
	if Sum(h) != id {
		return errMismatch
	}
	return nil
}

// CopyBlob writes the content of a blob. After an error, what was written is worthless.
func (s *Store) CopyBlob(w io.Writer, id ID) error {
	o, err := s.open(id)
	if err != nil {
		return err
	}
	defer o.close()
	return o.copyTo(w, id, "blob")
}
