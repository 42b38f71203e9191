// Package nofollow works on files that a sandbox can write. Every path is absolute, and a
// symbolic link in any part of it is an error, even one that is swapped in during the call.
package nofollow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Open opens a regular file. It does not wait for the other end of a pipe.
func Open(path string, flag int, perm fs.FileMode) (*os.File, error) {
	fd, err := open(path, flag|unix.O_NONBLOCK, uint32(perm))
	if err != nil {
		return nil, failed("open", path, err)
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return nil, failed("open", path, errors.New("not a regular file"))
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ReadFile reads a regular file of at most limit bytes.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := Open(path, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, failed("read", path, fmt.Errorf("larger than %d bytes", limit))
	}
	return data, err
}

// WriteFile replaces whatever is at path, a directory apart. Readers see all of data or none.
func WriteFile(path string, data []byte, perm fs.FileMode) error {
	temp := filepath.Join(filepath.Dir(path), ".asb-"+rand.Text())
	f, err := Open(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = Rename(temp, path)
	}
	if err != nil {
		_ = Remove(temp)
	}
	return err
}

// OpenDir opens a directory for listing.
func OpenDir(path string) (*os.File, error) {
	fd, err := open(path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, failed("open", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// ReadDir lists a directory, in no order.
func ReadDir(path string) ([]fs.DirEntry, error) {
	dir, err := OpenDir(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.ReadDir(-1)
}

// Lstat describes path, which may itself be a link.
func Lstat(path string) (st unix.Stat_t, err error) {
	err = at("lstat", path, func(dir int, name string) error { return unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return st, err
}

// Readlink returns the target of the link at path.
func Readlink(path string) (target string, err error) {
	err = at("readlink", path, func(dir int, name string) error {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(dir, name, buf)
		target = string(buf[:max(n, 0)])
		return err
	})
	return target, err
}

// Mkdir makes one directory.
func Mkdir(path string, perm fs.FileMode) error {
	return at("mkdir", path, func(dir int, name string) error { return unix.Mkdirat(dir, name, uint32(perm)) })
}

// Symlink makes a link at path.
func Symlink(target, path string) error {
	return at("symlink", path, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

// Remove removes anything but a directory.
func Remove(path string) error {
	return at("remove", path, func(dir int, name string) error { return unix.Unlinkat(dir, name, 0) })
}

// Rename moves from, which may itself be a link.
func Rename(from, to string) error {
	return at("rename", from, func(fromDir int, fromName string) error {
		toDir, err := open(filepath.Dir(to), searchOnly, 0)
		if err != nil {
			return err
		}
		defer unix.Close(toDir)
		return unix.Renameat(fromDir, fromName, toDir, filepath.Base(to))
	})
}

// Unlock gives the owner full access to each directory from root down to dir, as far as it can.
func Unlock(root, dir string) {
	if len(dir) > len(root) {
		Unlock(root, filepath.Dir(dir))
	}
	if st, err := Lstat(dir); err == nil && st.Mode&unix.S_IFMT == unix.S_IFDIR && st.Mode&0o700 != 0o700 {
		_ = chmodDir(dir, uint32(st.Mode)&0o7777|0o700) //nolint:unconvert // it is 16 bits on macOS
	}
}

func at(op, path string, do func(dir int, name string) error) error {
	dir, err := open(filepath.Dir(path), searchOnly, 0)
	if err != nil {
		return failed(op, path, err)
	}
	defer unix.Close(dir)
	return failed(op, path, do(dir, filepath.Base(path)))
}

func failed(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// RemoveDir removes an empty directory.
func RemoveDir(path string) error {
	return at("remove", path, func(dir int, name string) error { return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR) })
}
