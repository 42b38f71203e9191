package image

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// A layer deletes from the layers below it with entries of these names.
const (
	whiteoutPrefix = ".wh."
	opaqueName     = ".wh..wh..opq"
)

func (u *unpacker) markWritten(name string) {
	for ; name != "." && !u.layer[name]; name = path.Dir(name) {
		u.layer[name] = true
	}
}

func (u *unpacker) whiteout(name string) error {
	dir, base := path.Dir(name), path.Base(name)
	u.markWritten(dir)
	if base == opaqueName {
		return u.removeLowerIn(dir)
	}
	hidden := strings.TrimPrefix(base, whiteoutPrefix)
	if hidden == "" || hidden == "." || hidden == ".." {
		return errors.New("deletes no valid name")
	}
	return u.removeLower(path.Join(dir, hidden))
}

// removeLower spares what the current layer wrote, since a whiteout may come after it.
func (u *unpacker) removeLower(name string) error {
	if !u.layer[name] {
		return u.remove(name)
	}
	if info, err := u.root.Lstat(name); err != nil || !info.IsDir() {
		return nil
	}
	return u.removeLowerIn(name)
}

func (u *unpacker) removeLowerIn(dir string) error {
	entries, err := fs.ReadDir(u.root.FS(), dir)
	for _, entry := range entries {
		err = errors.Join(err, u.removeLower(path.Join(dir, entry.Name())))
	}
	return err
}
