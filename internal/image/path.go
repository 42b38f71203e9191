package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
)

var errReplaced = errors.New("it was replaced while asb opened it")

// resolveTrusted resolves the links in path, but none in a writable tree: with such a link a
// sandbox could have any of the user's files copied into the next one.
func resolveTrusted(path string, writable []string) (string, error) {
	dir, rest := "/", path
	for links := 0; rest != ""; {
		first, after, _ := strings.Cut(rest, "/")
		next := filepath.Join(dir, first)
		target, err := os.Readlink(next)
		switch {
		case err != nil:
			dir, rest = next, after
			continue
		case slices.ContainsFunc(writable, func(tree string) bool { return contains(tree, dir) }):
			return "", hint.With(fmt.Errorf("%s is a link that a sandbox could have made", next), "if you made it, name its target instead")
		case links == maxLinks:
			return "", unix.ELOOP
		case filepath.IsAbs(target):
			dir = "/"
		}
		rest, links = target+"/"+after, links+1
	}
	return dir, nil
}

func contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// openWithoutLinks opens a directory or a regular file.
func openWithoutLinks(path string) (*os.File, error) {
	st, err := nofollow.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no such file or directory")
	case st.Mode&unix.S_IFMT == unix.S_IFDIR:
		return nofollow.OpenDir(path)
	}
	return nofollow.Open(path, os.O_RDONLY, 0)
}

// rootOf opens the directory f again, as a root.
func rootOf(f *os.File) (*os.Root, error) {
	dir, err := os.OpenRoot(f.Name())
	if err != nil {
		return nil, err
	}
	want, _ := f.Stat()
	if got, _ := dir.Stat("."); !os.SameFile(got, want) {
		dir.Close()
		return nil, errReplaced
	}
	return dir, nil
}
