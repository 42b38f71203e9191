package quarantine

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
)

// Suffix ends the name of what was renamed where it lay, because the quarantine could not take it.
const Suffix = ".asb-held"

// Move takes path, which lies in the writable directory root, out of the host's way, and returns
// where it is now. It follows no link and loses nothing. If the quarantine's disk is full, path is
// only renamed, to a name with Suffix. The error is fs.ErrNotExist only if path is gone already.
func (d Dir) Move(root, path string) (string, error) {
	nofollow.Unlock(root, filepath.Dir(path))
	nofollow.Unlock(path, path) // a directory must be writable to change its parent
	if _, err := nofollow.Lstat(path); err != nil {
		return "", err
	}
	slot := d.slot(Moved, unique())
	held, slotErr := makeSlot(slot, path)
	if slotErr == nil && nofollow.Rename(path, held) == nil {
		return held, nil
	}
	// Renaming comes first, so that a slow or failing copy does not leave it in force.
	name := filepath.Base(path)
	aside := filepath.Join(filepath.Dir(path), name[:min(len(name), 200)]+"."+rand.Text()[:6]+Suffix)
	if err := nofollow.Rename(path, aside); err != nil {
		_ = os.RemoveAll(slot)
		return "", err
	}
	if slotErr != nil || copyTree(aside, held) != nil {
		_ = os.RemoveAll(slot)
		return aside, nil
	}
	_ = removeTree(aside) // harmless under that name
	return held, nil
}

// SetAside keeps a copy of a file of the user's that is about to be replaced, and returns where.
func (d Dir) SetAside(path string) (string, error) {
	held, err := makeSlot(d.slot("replaced", unique()), path)
	if err != nil {
		return "", err
	}
	return held, copyTree(path, held)
}

func unique() string { return time.Now().UTC().Format("20060102-150405.000000-") + rand.Text()[:6] }

func removeTree(path string) error {
	parent, err := nofollow.OpenDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.RemoveAll(filepath.Base(path))
}

// copyTree leaves out pipes and sockets, which hold nothing.
func copyTree(from, to string) error {
	st, err := nofollow.Lstat(from)
	if err != nil {
		return err
	}
	switch st.Kind() {
	case unix.S_IFDIR:
		nofollow.Unlock(from, from)
		entries, err := nofollow.ReadDir(from)
		err = errors.Join(err, os.Mkdir(to, 0o700))
		for i := 0; err == nil && i < len(entries); i++ {
			err = copyTree(filepath.Join(from, entries[i].Name()), filepath.Join(to, entries[i].Name()))
		}
		return err
	case unix.S_IFLNK:
		target, err := nofollow.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	case unix.S_IFREG:
		return copyFile(from, to, fs.FileMode(st.Perm()))
	}
	return nil
}

func copyFile(from, to string, mode fs.FileMode) error {
	in, err := nofollow.Open(from, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := nofollow.Open(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
