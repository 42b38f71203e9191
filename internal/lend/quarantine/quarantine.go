// Package quarantine holds what a sandbox wrote and the host must not act on, until the user accepts it.
package quarantine

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/nofollow"
	"asb/internal/store"
)

// A Dir is a project's quarantine, with its links resolved. Each thing held has a slot in it: a
// directory with the thing under held, and a link named from, whose target is where it belongs.
type Dir string

// A Tag says why something is held. A slot's name begins with it.
type Tag string

const (
	// Moved is the Tag of what Move took, or Hold was given. It waits for the user.
	Moved Tag = "moved"
	// Earlier is the Tag of a version whose place a later one took. It is only kept.
	Earlier Tag = "earlier"
)

// A Slot is one thing that is held.
type Slot struct {
	Origin string // where it belongs
	Path   string // where it is
	dir    string // what goes when it does
	stamp  string
}

func newSlot(origin, path, dir string) (Slot, error) {
	st, err := nofollow.Lstat(path)
	return Slot{origin, path, dir, st.Stamp()}, err
}

// Remove discards the thing. If Put has replaced it since it was listed, the later one stays.
func (s Slot) Remove() error {
	if st, err := nofollow.Lstat(s.Path); err == nil && st.Stamp() != s.stamp {
		return nil
	}
	return nofollow.RemoveAll(s.dir)
}

// A File is a regular file or a link.
type File struct {
	Data []byte
	Link string
	Mode fs.FileMode
}

// Equal reports whether the host would do the same with both.
func (f File) Equal(other File) bool {
	sameMode := f.Link != "" || f.Mode&0o100 == other.Mode&0o100
	return sameMode && f.Link == other.Link && bytes.Equal(f.Data, other.Data)
}

// Read returns the regular file of at most limit bytes, or the link, that is at path. It follows no link.
func Read(path string, limit int64) (f File, err error) {
	st, err := nofollow.Lstat(path)
	if err != nil {
		return f, err
	}
	f.Mode = fs.FileMode(st.Mode & 0o777)
	if st.IsLink() {
		f.Link, err = nofollow.Readlink(path)
	} else {
		f.Data, err = nofollow.ReadFile(path, limit)
	}
	return f, err
}

// Write replaces whatever file is at path, and makes the directories above it. It follows no link.
func (f File) Write(path string) error {
	dir, err := MakeDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if f.Link == "" {
		return nofollow.WriteFile(path, f.Data, f.Mode)
	}
	dir.Shared = true
	return dir.PutLink(filepath.Base(path), true, f.Link)
}

// MakeDir opens a directory, after making whatever is missing of it. It follows no link.
func MakeDir(path string) (*nofollow.Dir, error) {
	dir, err := nofollow.OpenDir(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	parent, err := MakeDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.MakeSub(filepath.Base(path), 0o755)
}

func (d Dir) slot(tag Tag, name string) string { return filepath.Join(string(d), string(tag)+"-"+name) }

func heldIn(slot, origin string) string { return filepath.Join(slot, "held", filepath.Base(origin)) }

// makeSlot returns where in the slot the thing goes.
func makeSlot(slot, origin string) (string, error) {
	err := os.MkdirAll(filepath.Join(slot, "held"), 0o700)
	if err == nil {
		err = os.Symlink(origin, filepath.Join(slot, "from"))
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return heldIn(slot, origin), err
}

func (d Dir) put(tag Tag, name, origin string, f File) error {
	held, err := makeSlot(d.slot(tag, name), origin)
	if err != nil {
		return err
	}
	return f.Write(held)
}

// Hold has a file wait for the user, as the newest version of origin. The earlier ones stay.
func (d Dir) Hold(origin string, f File) error { return d.put(Moved, unique(), origin, f) }

// Take is Hold for a file of asb's state, which it moves. The name begins with the time when it was held.
func (d Dir) Take(name, origin, path string) error {
	held, err := makeSlot(d.slot(Moved, name), origin)
	if err != nil {
		return err
	}
	return os.Rename(path, held)
}

// Keep stores an earlier version of origin, which nothing will bring over.
func (d Dir) Keep(origin string, f File) error { return d.put(Earlier, unique(), origin, f) }

// Put holds a file for origin, in place of any that is held for it under that tag.
func (d Dir) Put(tag Tag, origin string, f File) error {
	return d.put(tag, store.Key(origin), origin, f)
}

// Retire makes what Put holds an Earlier version, unless it is the same as the next one.
func (d Dir) Retire(tag Tag, origin string, next File) error {
	dir := d.slot(tag, store.Key(origin))
	f, err := Read(heldIn(dir, origin), maxFile)
	if errors.Is(err, fs.ErrNotExist) || f.Equal(next) {
		return nil
	}
	_, err = d.Shelve(Slot{Origin: origin, Path: heldIn(dir, origin), dir: dir})
	return err
}

// Shelve makes what a slot holds an Earlier version, and returns where that is.
func (d Dir) Shelve(s Slot) (string, error) {
	kept, err := d.Adopt(s.Path, s.Origin)
	if err != nil {
		return "", err
	}
	return kept, s.Remove()
}

// Adopt makes what lies at path, in asb's state, an Earlier version of origin, and returns where that is.
func (d Dir) Adopt(path, origin string) (string, error) {
	kept, err := makeSlot(d.slot(Earlier, unique()), origin)
	if err == nil {
		err = os.Rename(path, kept)
	}
	return kept, err
}

// Get returns the content of what Put holds, which is empty if there is nothing.
func (d Dir) Get(tag Tag, origin string) []byte {
	data, _ := nofollow.ReadFile(heldIn(d.slot(tag, store.Key(origin)), origin), maxFile)
	return data
}

const maxFile = 64 << 20

// Drop undoes Put.
func (d Dir) Drop(tag Tag, origin string) error { return os.RemoveAll(d.slot(tag, store.Key(origin))) }

// List returns what is held under a tag. What was moved comes oldest first.
func (d Dir) List(tag Tag) (slots []Slot) {
	entries, _ := os.ReadDir(string(d))
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), string(tag)+"-") {
			continue
		}
		dir := filepath.Join(string(d), e.Name())
		origin, err := os.Readlink(filepath.Join(dir, "from"))
		slot, heldErr := newSlot(origin, heldIn(dir, origin), dir)
		if err == nil && heldErr == nil {
			slots = append(slots, slot)
		}
	}
	return slots
}
