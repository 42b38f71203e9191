package image

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The limits of one unpacked image.
const (
	maxBytes   = 64 << 30
	maxEntries = 4_000_000
	maxLinks   = 40 // in one path, as in the kernel
)

var errOutside = errors.New("points outside the image's root")

// An unpacker writes entries under a root that nothing else touches meanwhile. Owners, set-id
// bits, extended attributes, devices and FIFOs are left out.
type unpacker struct {
	ctx            context.Context
	root           *os.Root
	content        hash.Hash // of everything written but the times
	bytes, entries int64
	dirs           map[string]string // names already resolved, to paths with no link in them
	layer          map[string]bool   // what the current layer wrote; nil outside a layer
}

// fill creates dir, lets write unpack into it, and returns the digest of what was written.
func fill(ctx context.Context, dir string, write func(*unpacker) error) (string, error) {
	if err := errors.Join(os.Mkdir(dir, 0o755), os.Chmod(dir, 0o755)); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	u := &unpacker{ctx: ctx, root: root, content: sha256.New(), dirs: map[string]string{}}
	err = write(u)
	return hex.EncodeToString(u.content.Sum(nil)), err
}

// usableMode lets the owner do what root could, since the caller owns every file.
func usableMode(mode fs.FileMode) fs.FileMode {
	if mode.IsDir() {
		return mode&(fs.ModePerm|fs.ModeSticky) | 0o700
	}
	return mode.Perm() | 0o600
}

func (u *unpacker) add(h *tar.Header, body io.Reader) error {
	u.entries++
	if u.entries > maxEntries || h.Size > maxBytes-u.bytes {
		return fmt.Errorf("more than %d GiB or %d entries", maxBytes>>30, maxEntries)
	}
	u.bytes += max(h.Size, 0)
	if err := context.Cause(u.ctx); err != nil {
		return err
	}
	fmt.Fprintf(u.content, "%q %c %o %q %d\n", h.Name, h.Typeflag, h.Mode, h.Linkname, h.Size)
	if err := u.place(h, body); err != nil {
		return fmt.Errorf("entry %q: %w", h.Name, err)
	}
	return nil
}

func (u *unpacker) place(h *tar.Header, body io.Reader) error {
	name, err := u.locate(h.Name)
	if err != nil || name == "." {
		return err
	}
	if u.layer != nil {
		if strings.HasPrefix(path.Base(name), whiteoutPrefix) {
			return u.whiteout(name)
		}
		u.markWritten(name)
	}
	switch h.Typeflag {
	case tar.TypeDir:
		return u.mkdir(name, usableMode(h.FileInfo().Mode()))
	case tar.TypeReg, tar.TypeGNUSparse:
		return u.replace(name, func() error { return u.write(name, h, body) })
	case tar.TypeSymlink:
		return u.replace(name, func() error { return u.root.Symlink(h.Linkname, name) })
	case tar.TypeLink:
		target, err := u.locate(h.Linkname)
		if err != nil || target == name {
			return err
		}
		return u.replace(name, func() error { return u.root.Link(target, name) })
	}
	return nil
}

// replace calls create, after removing whatever is in its way.
func (u *unpacker) replace(name string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := u.remove(name); err != nil {
		return err
	}
	return create()
}

func (u *unpacker) remove(name string) error {
	clear(u.dirs)
	return u.root.RemoveAll(name)
}

func (u *unpacker) mkdir(name string, mode fs.FileMode) error {
	if info, err := u.root.Lstat(name); err != nil || !info.IsDir() {
		if err := u.replace(name, func() error { return u.root.Mkdir(name, 0o700) }); err != nil {
			return err
		}
	}
	return u.root.Chmod(name, mode)
}

func (u *unpacker) write(name string, h *tar.Header, body io.Reader) error {
	f, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(io.MultiWriter(f, u.content), body, h.Size)
	return errors.Join(
		err,
		f.Chmod(usableMode(fs.FileMode(h.Mode).Perm())),
		f.Close(),
		u.root.Chtimes(name, h.ModTime, h.ModTime),
	)
}

// locate returns where an entry's name leads, and makes the directories above it.
func (u *unpacker) locate(name string) (string, error) {
	name = path.Clean(strings.TrimLeft(name, "/"))
	if !filepath.IsLocal(name) {
		return "", errOutside
	}
	dir, err := u.resolve(path.Dir(name), 0)
	return path.Join(dir, path.Base(name)), err
}

// resolve follows links as they will be followed inside, where / is the image's root. Missing
// directories are made, but not behind a link: such a link was meant for some other root.
func (u *unpacker) resolve(name string, links int) (string, error) {
	if name == "." {
		return name, nil
	}
	if dir, ok := u.dirs[name]; ok {
		return dir, nil
	}
	parent, err := u.resolve(path.Dir(name), links)
	if err != nil {
		return "", err
	}
	dir := path.Join(parent, path.Base(name))
	switch info, statErr := u.root.Lstat(dir); {
	case errors.Is(statErr, fs.ErrNotExist) && links > 0:
		err = fmt.Errorf("goes through a link that %w", errOutside)
	case errors.Is(statErr, fs.ErrNotExist):
		err = u.mkdir(dir, 0o755)
	case statErr != nil:
		err = statErr
	case info.Mode()&fs.ModeSymlink != 0:
		dir, err = u.follow(dir, links+1)
	}
	if err == nil {
		u.dirs[name] = dir
	}
	return dir, err
}

func (u *unpacker) follow(link string, links int) (string, error) {
	target, err := u.root.Readlink(link)
	if err != nil {
		return "", err
	}
	if path.IsAbs(target) {
		target = path.Join(".", path.Clean(target))
	} else {
		target = path.Join(path.Dir(link), target)
	}
	switch {
	case links > maxLinks:
		return "", errors.New("goes through a loop of links")
	case !filepath.IsLocal(target):
		return "", fmt.Errorf("goes through a link that %w", errOutside)
	}
	return u.resolve(target, links)
}
