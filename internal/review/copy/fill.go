package copies

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	gitstore "asb/internal/git/store"

	"asb/internal/nofollow"
	"asb/internal/review"
)

// refresh makes one directory of the copy, and the entries directly in it, as they are wanted.
func (s *syncer) refresh(rel string, want, base, have *node) error {
	return s.files.At(path.Join(s.rootName, rel), func(parent *nofollow.Dir, name string) error {
		if have != nil && have.info.Perm()&0o700 != 0o700 {
			if err := parent.Chmod(name, 0o700); err != nil {
				return err
			}
		}
		to, err := parent.Sub(name)
		if err != nil {
			return err
		}
		defer to.Close()
		if have != nil {
			to.DropAttributes() // a default ACL would reach the files of the next run
		}
		if err := removeStale(to, want, base, have); err != nil {
			return err
		}
		if err := s.fill(rel, to, want, base, have); err != nil {
			return err
		}
		return finish(parent, name, want, want.info.Perm()|0o500)
	})
}

func (s *syncer) fill(rel string, to *nofollow.Dir, want, base, have *node) error {
	if len(want.children) == 0 {
		return nil
	}
	from, gone := s.source.Sub(rel)
	if gone == nil {
		defer from.Close()
	}
	for w, h := range pairs(want, have) {
		var err error
		switch {
		case h != nil && !w.isDir():
			b := base.child(w.name)
			w.copied, w.id = b.copied, b.id
		case h != nil:
		case w.isDir():
			err = to.Mkdir(w.name, 0o700)
		case gone != nil:
			err = gone
		default:
			err = s.copyEntry(from, to, w)
		}
		if errors.Is(err, fs.ErrPermission) {
			s.mu.Lock()
			s.leftOut = append(s.leftOut, Omission{review.Name(review.Join(rel, w.name)), Unreadable})
			s.mu.Unlock()
		} else if err != nil && !nofollow.Absent(err) {
			return err
		}
		if err != nil {
			w.info.Mode = 0
		}
	}
	want.children = slices.DeleteFunc(want.children, func(c *node) bool { return !c.ordinary() })
	return nil
}

// finish gives a new entry its mode and time, and notes how it then looks.
func finish(dir *nofollow.Dir, name string, n *node, perm uint32) (err error) {
	if err := dir.SetModified(name, n.info.Modified); err != nil {
		return err
	}
	if n.copied, err = dir.Lstat(name); err != nil || n.info.IsLink() || n.copied.Mode&0o7777 == perm {
		return err
	}
	if err := dir.Chmod(name, perm); err != nil {
		return err
	}
	n.copied, err = dir.Lstat(name)
	return err
}

func (s *syncer) copyEntry(from, to *nofollow.Dir, n *node) (err error) {
	switch {
	case n.info.IsLink():
		var target string
		if target, err = from.Readlink(n.name); err == nil {
			n.setID(review.BlobID(target))
			err = to.Symlink(target, n.name)
		}
	case n.is(placeholder):
		var f *os.File
		if f, err = to.Create(n.name, 0o600); err == nil {
			err = f.Close()
		}
	default:
		for tries := 3; tries > 0; tries-- {
			if err = s.copyFile(from, to, n); !errors.Is(err, review.ErrShrank) {
				break
			}
			_ = to.Unlink(n.name) // the next try reports a failure
		}
	}
	if err != nil {
		return err
	}
	return finish(to, n.name, n, n.info.Perm())
}

func (s *syncer) copyFile(from, to *nofollow.Dir, n *node) error {
	in, info, err := from.OpenFile(n.name)
	if err != nil {
		return err
	}
	defer in.Close()
	if info != n.info {
		n.info, n.flags = info, n.flags|racy
	}
	if !s.noClones.Load() {
		if to.Clone(n.name, in) == nil {
			return s.hashClone(to, n)
		}
		s.noClones.Store(true)
	}
	out, err := to.Create(n.name, n.info.Perm())
	if err != nil {
		return err
	}
	if n.is(inGit) {
		_, err = io.Copy(out, in)
	} else {
		var id gitstore.ID
		id, err = review.CopyContent(out, in, info.Size, "")
		n.setID(id)
	}
	if err = errors.Join(err, out.Close()); errors.Is(err, review.ErrShrank) {
		return fmt.Errorf("copy %s: %w", in.Name(), err)
	}
	return err
}

func (s *syncer) hashClone(dir *nofollow.Dir, n *node) error {
	if n.is(inGit) {
		return nil
	}
	state, _, err := review.ReadState(io.Discard, dir, n.name)
	n.setID(state.ID)
	return err
}
