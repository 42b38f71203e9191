package image

import (
	"archive/tar"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// A visitor is given each entry with its open parent and its path from the top.
type visitor func(parent *os.Root, name string, st *unix.Stat_t) error

// walk visits what is under dir in a fixed order, parents first. It follows no link and enters no
// other file system, such as a /proc left mounted. onError decides what an unreadable entry means.
func walk(dir *os.Root, prefix string, visit visitor, onError func(name string, err error) error) error {
	self, entries, err := list(dir)
	if err != nil {
		return onError(prefix, err)
	}
	for _, base := range slices.Sorted(maps.Keys(entries)) {
		name, st := path.Join(prefix, base), entries[base]
		if err := visit(dir, name, st); err != nil {
			return err
		}
		if st.Mode&unix.S_IFMT != unix.S_IFDIR || st.Dev != self.Dev {
			continue
		}
		if err := descend(dir, name, visit, onError); err != nil {
			return err
		}
	}
	return nil
}

func descend(parent *os.Root, name string, visit visitor, onError func(string, error) error) error {
	dir, err := parent.OpenRoot(path.Base(name))
	if err != nil {
		return onError(name, err)
	}
	defer dir.Close()
	return walk(dir, name, visit, onError)
}

func list(dir *os.Root) (self unix.Stat_t, entries map[string]*unix.Stat_t, err error) {
	f, err := dir.Open(".")
	if err != nil {
		return self, nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	err, entries = errors.Join(err, unix.Fstat(int(f.Fd()), &self)), map[string]*unix.Stat_t{}
	for _, name := range names {
		entries[name] = new(unix.Stat_t)
		err = errors.Join(err, unix.Fstatat(int(f.Fd()), name, entries[name], unix.AT_SYMLINK_NOFOLLOW))
	}
	return self, entries, err
}

// copyDir unpacks a directory as if it were an archive.
func (u *unpacker) copyDir(dir *os.Root, onError func(name string, err error) error) error {
	firstName := map[uint64]string{} // of each file with several
	return walk(dir, ".", func(parent *os.Root, name string, st *unix.Stat_t) (err error) {
		h := &tar.Header{Name: name, Mode: int64(st.Mode &^ unix.S_IFMT)}
		switch kind := st.Mode & unix.S_IFMT; {
		case kind == unix.S_IFDIR:
			h.Typeflag = tar.TypeDir
		case kind == unix.S_IFLNK:
			h.Typeflag = tar.TypeSymlink
			if h.Linkname, err = parent.Readlink(path.Base(name)); err != nil {
				return onError(name, err)
			}
		case kind != unix.S_IFREG:
			return nil
		case st.Nlink > 1 && firstName[st.Ino] != "":
			h.Typeflag, h.Linkname = tar.TypeLink, firstName[st.Ino]
		default:
			f, info, err := openRegular(parent, path.Base(name))
			if err != nil {
				return onError(name, err)
			}
			defer f.Close()
			if st.Nlink > 1 {
				firstName[st.Ino] = name
			}
			h.Typeflag, h.Size, h.ModTime = tar.TypeReg, info.Size(), info.ModTime()
			return u.add(h, f)
		}
		return u.add(h, nil)
	}, onError)
}

// openRegular does not wait on a FIFO that has taken a file's place.
func openRegular(dir *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}
