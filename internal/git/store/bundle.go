package store

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"asb/internal/nofollow"
)

// maxBundle is the most objects that one run can bring back.
const maxBundle = 250_000

// A Bundle lists verified objects, which wait in a directory as loose ones.
type Bundle struct {
	Objects []ID `json:"objects"` // each comes after those it points to
	Needs   []ID `json:"needs"`   // what they point to in the receiving repository
	Commits int  `json:"commits"`
}

// An Exporter fills a Bundle with what one store has and another lacks.
type Exporter struct {
	Bundle
	from, known *Store
	into        *nofollow.Dir
	seen        map[ID]string // the kind that each object was first said to have
	deflate     *zlib.Writer
}

// NewExporter returns an Exporter that writes to the directory into.
func NewExporter(from, known *Store, into *nofollow.Dir) *Exporter {
	return &Exporter{from: from, known: known, into: into, seen: map[ID]string{}}
}

// Add verifies and exports a commit with all that it needs. It reports false if the commit is known.
func (e *Exporter) Add(commit ID) (bool, error) {
	if e.known.Has(commit) {
		return false, nil
	}
	return true, e.add(reference{commit, "commit"})
}

// AddTag is Add for whatever a tag names.
func (e *Exporter) AddTag(id ID) error {
	return e.add(reference{id, cmp.Or(e.from.kind(id), e.known.kind(id))})
}

// Has reports whether the commit was reached by an earlier Add.
func (e *Exporter) Has(commit ID) bool { return e.seen[commit] == "commit" }

func (e *Exporter) add(r reference) error {
	if kind, ok := e.seen[r.id]; ok {
		if kind != r.kind {
			return fmt.Errorf("object %s is used as a %s and as a %s", r.id, kind, r.kind)
		}
		return nil
	}
	if e.seen[r.id] = r.kind; e.known.Has(r.id) {
		e.Needs = append(e.Needs, r.id)
		return nil
	}
	if len(e.seen)-len(e.Needs) > maxBundle {
		return fmt.Errorf("there are more than %d new objects", maxBundle)
	}
	next, err := e.export(r)
	if err != nil {
		return fmt.Errorf("object %s: %w", r.id, err)
	}
	for _, n := range next {
		if err := e.add(n); err != nil {
			return err
		}
	}
	if e.Objects = append(e.Objects, r.id); r.kind == "commit" {
		e.Commits++
	}
	return nil
}

// export compresses the object afresh, so that git never reads a byte that was not verified.
func (e *Exporter) export(r reference) ([]reference, error) {
	o, err := e.from.open(r.id)
	if err != nil {
		return nil, err
	}
	defer o.close()
	var content bytes.Buffer
	err = e.into.Put(string(r.id), true, func(f *os.File) error {
		out := bufio.NewWriter(f)
		if e.deflate == nil {
			e.deflate, _ = zlib.NewWriterLevel(out, zlib.BestSpeed)
		}
		e.deflate.Reset(out)
		_, _ = e.deflate.Write(header(o.kind, o.size)) // Close repeats any error
		w := io.Writer(e.deflate)
		if r.kind != "blob" {
			w = io.MultiWriter(w, &content)
		}
		if err := o.copyTo(w, r.id, r.kind); err != nil {
			return err
		}
		if err := e.deflate.Close(); err != nil {
			return err
		}
		return out.Flush()
	})
	if err != nil {
		return nil, err
	}
	return references(r, content.Bytes())
}

// Check fails if the repository has lost an object that the bundle builds on.
func (b Bundle) Check(common *nofollow.Dir) error {
	s := OpenStore(common).FollowAlternates()
	defer s.Close()
	for _, id := range b.Needs {
		if !s.Has(id) {
			return fmt.Errorf("the commits build on object %s, which %s no longer has", id, common.Path("."))
		}
	}
	return nil
}

// Import adds the objects in the directory from to the repository. Wherever it is cut short, every
// object there has what it points to.
func (b Bundle) Import(from, common *nofollow.Dir) error {
	s := OpenStore(common)
	defer s.Close()
	for _, id := range b.Objects {
		if s.Has(id) {
			continue
		}
		f, _, err := from.OpenFile(string(id))
		if err != nil {
			return err
		}
		err = putFile(common, "objects/"+id.loosePath(), 0o444, f)
		if f.Close(); err != nil {
			return err
		}
	}
	return nil
}

func putFile(root *nofollow.Dir, rel string, perm os.FileMode, content io.Reader) error {
	return put(root, rel, perm, func(f *os.File) error {
		_, err := io.Copy(f, content)
		return err
	})
}

// put makes a new file, and the directories above it.
func put(root *nofollow.Dir, rel string, perm os.FileMode, fill func(*os.File) error) error {
	dir, err := root.MakeSub(path.Dir(rel), 0o777)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Put(path.Base(rel), false, func(f *os.File) error { return errors.Join(fill(f), f.Chmod(perm)) })
}
