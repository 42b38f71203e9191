package image

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/text"
)

// A local source is a directory or an archive, which holds a root or a saved image.
type local struct {
	io.Closer
	dir     *os.Root // or
	archive *os.File
	seen    string
}

func openLocal(state store.Dir, req Request) (source, error) {
	anchor, name, err := anchorOf(req.Base, req.Writable)
	if err != nil {
		return nil, err
	}
	defer anchor.Close()
	info, err := anchor.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no such file or directory")
	case err != nil:
		return nil, hint.With(err, "a link that a sandbox could have made is not followed: name its target instead")
	case !info.IsDir():
		return openArchive(anchor, name)
	case contains(filepath.Join(anchor.Name(), name), string(state)):
		return nil, errors.New("it holds asb's own state, so it cannot be an image")
	}
	return openDir(anchor, name)
}

// anchorOf splits base into a directory that no sandbox can replace, and the rest. Links in the
// rest cannot lead out of that directory, or a sandbox could have any of the user's files copied in.
func anchorOf(base string, writable []string) (*os.Root, string, error) {
	dir, rest := "/", strings.TrimLeft(base, "/")
	for links := 0; !slices.ContainsFunc(writable, func(tree string) bool { return contains(tree, dir) }); {
		first, after, _ := strings.Cut(rest, "/")
		target, err := os.Readlink(filepath.Join(dir, first))
		if err != nil && after == "" {
			break
		}
		if err != nil {
			dir, rest = filepath.Join(dir, first), after
			continue
		}
		if links++; links > maxLinks {
			return nil, "", unix.ELOOP
		}
		if filepath.IsAbs(target) {
			dir = "/"
		}
		dir, rest = "/", strings.TrimLeft(filepath.Join(dir, target, after), "/")
	}
	root, err := os.OpenRoot(dir)
	return root, filepath.Clean(rest), err
}

func contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func openArchive(anchor *os.Root, name string) (source, error) {
	f, _, err := openRegular(anchor, name)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &st); err != nil {
		f.Close()
		return nil, err
	}
	return &local{Closer: f, archive: f, seen: stampOf(&st)}, nil
}

func openDir(anchor *os.Root, name string) (source, error) {
	dir, err := anchor.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	_ = walk(dir, ".", func(_ *os.Root, name string, st *unix.Stat_t) error {
		fmt.Fprintf(sum, "%s\x00%s\n", name, stampOf(st))
		return nil
	}, func(string, error) error { return nil }) // unpack reports them
	return &local{Closer: dir, dir: dir, seen: hex.EncodeToString(sum.Sum(nil))}, nil
}

// stampOf relies on the change time, which no write can keep as it was.
func stampOf(st *unix.Stat_t) string {
	return fmt.Sprintf("%d %d %d", st.Ino, st.Size, st.Ctim.Nano())
}

func (l *local) stamp() string { return l.seen }

func (l *local) unpack(b *build, t *tree) (err error) {
	b.sayf("unpacking %s", b.Base)
	if t.Base, err = fill(b.ctx, t.root(), func(u *unpacker) error { return l.read(b, u) }); err != nil {
		return err
	}
	if entries, _ := os.ReadDir(t.root()); len(entries) == 0 {
		return errors.New("it is empty")
	}
	return unpackSaved(b, t)
}

func (l *local) read(b *build, u *unpacker) error {
	if l.archive != nil {
		return u.untar(l.archive)
	}
	var denied []string // a root made with sudo has a few, such as /etc/shadow
	err := u.copyDir(l.dir, func(name string, err error) error {
		if !errors.Is(err, fs.ErrPermission) {
			return err
		}
		denied = append(denied, name)
		return nil
	})
	if len(denied) > 0 {
		b.Progress(hint.Notice{Warning: true, Text: fmt.Sprintf("left out %s that you cannot read, such as %s",
			text.Count(len(denied), "path"), denied[0])})
	}
	return err
}
