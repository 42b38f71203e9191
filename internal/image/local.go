package image

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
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
	path, err := resolveTrusted(req.Base, exposure.Read(state, req.Writable...))
	if err != nil {
		return nil, err
	}
	f, err := openWithoutLinks(path)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	err = unix.Fstat(int(f.Fd()), &st)
	if err == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
		return &local{Closer: f, archive: f, seen: stampOf(&st)}, nil
	}
	defer f.Close()
	switch {
	case err != nil:
		return nil, err
	case fspath.Within(state, path):
		return nil, errors.New("it holds asb's own state, so it cannot be an image")
	}
	return openDir(f)
}

func openDir(f *os.File) (source, error) {
	dir, err := rootOf(f)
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
