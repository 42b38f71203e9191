package install

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// The attributes by which an overlay tells its upper directories apart.
const (
	originAttribute = "user.overlay.origin" // it stands for the project's directory of that name
	opaqueAttribute = "user.overlay.opaque" // it takes that one's place
)

// A mover takes dependency trees from a layer to the project by renaming, and follows no link in
// either. What it has moved is no longer in the layer, so after a kill it goes on where it was.
type mover struct {
	layer, project, trash *nofollow.Dir
	last                  []review.Name // sorted; what moveTrees leaves to moveLast
	discarded             int
}

func newMover(s stage, project string, last []review.Name) (_ *mover, err error) {
	m := &mover{last: last}
	if err := errors.Join(os.MkdirAll(s.trash(), 0o700), os.MkdirAll(s.upper(), 0o700)); err != nil {
		return nil, err
	}
	earlier, _ := os.ReadDir(s.trash())
	m.discarded = len(earlier)
	var errs [3]error
	m.layer, errs[0] = nofollow.OpenTree(s.upper())
	m.trash, errs[1] = nofollow.OpenTree(s.trash())
	m.project, errs[2] = nofollow.OpenDir(project)
	if err := errors.Join(errs[:]...); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

func (m *mover) close() {
	for _, dir := range []*nofollow.Dir{m.layer, m.project, m.trash} {
		if dir != nil {
			dir.Close()
		}
	}
}

// moveTrees first removes the state files that will be replaced, so that no manager takes half a
// tree for a whole one.
func (m *mover) moveTrees(removed, moved []review.Name) error {
	replaced := slices.DeleteFunc(slices.Clone(m.last), func(rel review.Name) bool { return !m.waits(rel, moved) })
	for _, rel := range slices.Concat(replaced, removed) {
		if err := m.project.At(string(rel), m.discard); err != nil && !nofollow.Absent(err) {
			return err
		}
	}
	m.last = replaced
	for _, rel := range moved {
		if _, late := slices.BinarySearch(m.last, rel); !late {
			if err := m.movePath(string(rel)); err != nil {
				return err
			}
		}
	}
	return nil
}

// waits reports whether the layer still has rel, in one of the trees that are moved.
func (m *mover) waits(rel review.Name, moved []review.Name) bool {
	_, err := lstat(m.layer, string(rel))
	return err == nil && slices.ContainsFunc(moved, func(tree review.Name) bool { return fspath.Within(rel, tree) })
}

func (m *mover) moveLast() error {
	for _, rel := range m.last {
		if err := m.movePath(string(rel)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mover) movePath(rel string) error {
	if _, err := lstat(m.layer, rel); nofollow.Absent(err) {
		return nil
	}
	nofollow.Unlock(m.layer.Path("."), m.layer.Path(review.DirOf(rel)))
	to, err := m.project.MakeSub(review.DirOf(rel), 0o777)
	if err != nil {
		return err
	}
	defer to.Close()
	return m.layer.At(rel, func(from *nofollow.Dir, name string) error { return m.move(from, to, name, rel) })
}

func (m *mover) move(from, to *nofollow.Dir, name, rel string) error {
	info, err := from.Lstat(name)
	switch {
	case err != nil:
		return err
	case isWhiteout(info):
		if err := m.discard(to, name); err != nil {
			return err
		}
		return from.Unlink(name)
	case info.IsDir():
		return m.moveDir(from, to, name, rel, info)
	}
	if old, _ := to.Lstat(name); old.IsDir() {
		if err := m.discard(to, name); err != nil {
			return err
		}
	}
	return m.rename(from, to, name)
}

func (m *mover) moveDir(from, to *nofollow.Dir, name, rel string, info nofollow.Info) error {
	closed := info.Perm()&0o700 != 0o700
	if closed { // a directory must be writable to change its parent
		if err := from.Chmod(name, info.Perm()|0o700); err != nil {
			return err
		}
	}
	dir, err := from.Sub(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	if hasAttribute(dir, originAttribute) && !hasAttribute(dir, opaqueAttribute) {
		return m.merge(dir, to, name, rel, info)
	}
	if err := m.discard(to, name); err != nil {
		return err
	}
	if err := m.rename(from, to, name); err != nil {
		return err
	}
	_ = unix.Fremovexattr(int(dir.File().Fd()), opaqueAttribute) // most have it, and it does no harm
	if closed {
		return to.Chmod(name, info.Perm())
	}
	return nil
}

func hasAttribute(dir *nofollow.Dir, name string) bool {
	_, err := unix.Fgetxattr(int(dir.File().Fd()), name, nil)
	return err == nil
}

// merge moves the entries of a directory that holds only what the command changed in the project's.
func (m *mover) merge(from, parent *nofollow.Dir, name, rel string, info nofollow.Info) error {
	old, _ := parent.Lstat(name)
	if old.IsDir() && old.Perm()&0o700 != 0o700 {
		_ = parent.Chmod(name, old.Perm()|0o700) // or the first move says what is wrong
	} else if !old.IsDir() && old.Kind() != 0 {
		_ = m.discard(parent, name) // likewise
	}
	to, err := parent.MakeSub(name, 0o777)
	if err != nil {
		return err
	}
	defer to.Close()
	names, err := from.Names()
	for i := 0; err == nil && i < len(names); i++ {
		inner := rel + "/" + names[i]
		if _, late := slices.BinarySearch(m.last, review.Name(inner)); !late {
			err = m.move(from, to, names[i], inner)
		}
	}
	if now, _ := parent.Lstat(name); err == nil && now.Perm() != info.Perm() {
		err = parent.Chmod(name, now.Mode&0o7000|info.Perm())
	}
	_ = parent.SetModified(name, info.Modified) // npm reads the whole tree again if a directory is newer than its state
	return err
}

// discard takes an entry out of the project. A directory goes in one step, if the trash is on its file system.
func (m *mover) discard(dir *nofollow.Dir, name string) error {
	info, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if info.IsDir() && dir.Rename(name, m.trash, fmt.Sprint(m.discarded)) == nil {
		m.discarded++
		return nil
	}
	return dir.RemoveAll(name)
}

// rename moves an entry in one step. From another file system it first copies it under a temporary name.
func (m *mover) rename(from, to *nofollow.Dir, name string) error {
	err := from.Rename(name, to, name)
	if !errors.Is(err, unix.EXDEV) {
		return err
	}
	_ = to.RemoveAll(nofollow.TempName) // what a kill left
	if err := copyEntry(from, to, name, nofollow.TempName); err != nil {
		_ = to.RemoveAll(nofollow.TempName)
		return err
	}
	if err := to.Rename(nofollow.TempName, to, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return m.discard(from, name) // in one step, or after a kill half of it would take the place of the whole
}

// copyEntry keeps modes and times, and leaves out pipes and sockets, which hold nothing.
func copyEntry(from, to *nofollow.Dir, name, as string) error {
	info, err := from.Lstat(name)
	if err != nil {
		return err
	}
	if !info.IsLink() && review.Readable(info) != info.Perm() {
		_ = from.Chmod(name, review.Readable(info)) // or reading it says what is wrong
	}
	switch {
	case info.IsLink():
		target, err := from.Readlink(name)
		return cmp.Or(err, to.Symlink(target, as))
	case info.IsFile():
		err = copyFile(from, to, name, as)
	case info.IsDir():
		err = copyDir(from, to, name, as)
	default:
		return nil
	}
	return cmp.Or(err, to.Chmod(as, info.Perm()), to.SetModified(as, info.Modified))
}

func copyFile(from, to *nofollow.Dir, name, as string) error {
	in, _, err := from.OpenFile(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.Create(as, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}

func copyDir(from, to *nofollow.Dir, name, as string) error {
	in, err := from.Sub(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.MakeSub(as, 0o700)
	if err != nil {
		return err
	}
	defer out.Close()
	names, err := in.Names()
	for i := 0; err == nil && i < len(names); i++ {
		err = copyEntry(in, out, names[i], names[i])
	}
	return err
}
