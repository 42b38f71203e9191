package image

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
)

var errReplaced = errors.New("it was replaced while asb opened it")

// resolveTrusted resolves the links in path, but none that a sandbox could make: with such a link
// it could have any of the user's files copied into the next one.
func resolveTrusted(path string, history exposure.History) (string, error) {
	place, err := fspath.Resolver{}.Resolve(path)
	for _, link := range place.Links {
		if history.MayChange(link.Path) {
			return "", hint.With(fmt.Errorf("%s is a link that a sandbox could have made", link.Path),
				"if you made it, name its target instead")
		}
	}
	if errors.Is(err, unix.ELOOP) {
		return "", unix.ELOOP
	}
	return place.Path, nil // opening it says what else is wrong
}

// openWithoutLinks opens a directory or a regular file.
func openWithoutLinks(path string) (*os.File, error) {
	st, err := nofollow.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no such file or directory")
	case st.IsDir():
		dir, err := nofollow.OpenDir(path)
		if err != nil {
			return nil, err
		}
		return dir.File(), nil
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
