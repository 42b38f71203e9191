package image

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"asb/internal/hint"
	"asb/internal/store"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}

// archiveOf takes entries such as "dir/", "file=content", "link->target" and "hard=>target".
func archiveOf(entries ...string) []byte {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for _, entry := range entries {
		h, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o555}, ""
		if name, target, ok := strings.Cut(entry, "->"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else if name, target, ok := strings.Cut(entry, "=>"); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, target
		} else if h.Name, content, ok = strings.Cut(entry, "="); ok {
			h.Typeflag, h.Size, h.Mode = tar.TypeReg, int64(len(content)), 0o4555
		}
		if w.WriteHeader(h) == nil {
			_, _ = w.Write([]byte(content))
		}
	}
	w.Close()
	return buf.Bytes()
}

func gzipped(data []byte) []byte {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = w.Write(data)
	w.Close()
	return buf.Bytes()
}

// listing is the reverse of archiveOf, without the directories.
func listing(t testing.TB, root string) string {
	t.Helper()
	var entries []string
	check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, root+"/")
		if target, err := os.Readlink(path); err == nil {
			entries = append(entries, name+"->"+target)
		} else if content, err := os.ReadFile(path); err == nil {
			entries = append(entries, name+"="+string(content))
		}
		return err
	}))
	return strings.Join(entries, " ")
}

// A shop is a state directory and a place for bases. Its steps append their text to /log.
type shop struct {
	*testing.T
	state store.Dir
	dir   string
	ran   []string
}

func newShop(t *testing.T) *shop {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return &shop{T: t, state: store.Dir(t.TempDir()), dir: dir}
}

func (s *shop) write(name string, data []byte) string {
	path := filepath.Join(s.dir, name)
	check(s, os.MkdirAll(filepath.Dir(path), 0o755))
	check(s, os.WriteFile(path, data, 0o644))
	return path
}

func (s *shop) prepare(req Request) (*Image, error) {
	req.Progress = func(hint.Notice) {}
	req.Run = func(img *Image, step string) error {
		if s.ran = append(s.ran, step); step == "fail" {
			return os.ErrInvalid
		}
		log := filepath.Join(img.Root, "log")
		old, _ := os.ReadFile(log)
		return os.WriteFile(log, append(old, step...), 0)
	}
	return Prepare(context.Background(), s.state, req)
}

func (s *shop) expect(req Request, want string) *Image {
	s.Helper()
	img, err := s.prepare(req)
	check(s, err)
	defer img.Close()
	if got := listing(s, img.Root); got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
	return img
}

func (s *shop) refuse(req Request, text string) {
	s.Helper()
	before := s.trees()
	_, err := s.prepare(req)
	wantError(s.T, err, text)
	if s.trees() != before {
		s.Fatal("a tree was left behind")
	}
}

func (s *shop) trees() int {
	trees, _ := filepath.Glob(filepath.Join(s.state.Images(), "trees", "[0-9]*"))
	return len(trees)
}

func TestLinksAreFollowedAsInside(t *testing.T) {
	s := newShop(t)
	data := archiveOf("./", "usr/lib/", "run/", "lib->usr/lib", "var/run->/run", "lib/new/a=1", "/var/run/b=2",
		"c=>lib/new/a", "d->run/b", "d=3")
	for _, data := range [][]byte{data, gzipped(data)} {
		img := s.expect(Request{Base: s.write("root.tar", data)},
			"c=1 d=3 lib->usr/lib run/b=2 usr/lib/new/a=1 var/run->/run")
		if info, _ := os.Stat(filepath.Join(img.Root, "c")); info.Mode() != 0o755 {
			t.Errorf("a set-uid file has mode %v", info.Mode())
		}
	}
}

func TestEntriesThatPointOutsideAreRefused(t *testing.T) {
	s := newShop(t)
	outside := filepath.Dir(s.write("outside/mine", []byte("kept")))
	up := strings.Repeat("../", 20) + outside
	for _, entries := range [][]string{
		{"../x=1"},
		{"a/../../x=1"},
		{up + "/mine=1"},
		{"x=>" + up + "/mine"},
		{"out->" + outside, "out/mine=1"},
		{"out->" + up, "out/mine=1"},
		{"out->" + outside, "x=>out/mine"},
		{"d/", "d/f=1", "d->" + outside, "d/mine=1"},
	} {
		s.refuse(Request{Base: s.write("bad.tar", archiveOf(entries...))}, "points outside")
	}
	s.refuse(Request{Base: s.write("bad.tar", archiveOf("a->b", "b->a", "a/x=1"))}, "loop of links")
	s.expect(Request{Base: s.write("ok.tar", archiveOf("x->"+outside+"/mine", "x=1"))}, "x=1")
	if got := listing(t, outside); got != "mine=kept" {
		t.Fatalf("outside: %s", got)
	}
}

func TestDamagedArchivesAreRefused(t *testing.T) {
	s := newShop(t)
	whole := archiveOf("a="+strings.Repeat("x", 600), "b=2")
	for _, size := range []int{0, 100, 512, 700, 1112, 1536, 2048, 2560} {
		s.refuse(Request{Base: s.write("cut.tar", whole[:size])}, "truncated")
	}
	packed := gzipped(whole)
	s.refuse(Request{Base: s.write("cut.tgz", packed[:len(packed)-4])}, "truncated")
	packed[len(packed)-6]++
	s.refuse(Request{Base: s.write("flipped.tgz", packed)}, "checksum")
	s.refuse(Request{Base: s.write("text", bytes.Repeat([]byte("text\n"), 300))}, "not a tar archive")
	s.refuse(Request{Base: s.write("root.tar.xz", []byte("\xfd7zXZ\x00"))}, "compressed with xz")
	s.refuse(Request{Base: s.write("empty.tar", archiveOf())}, "empty")
	s.refuse(Request{Base: filepath.Join(s.dir, "missing")}, "no such file")

	var huge bytes.Buffer
	check(t, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "a", Size: maxBytes + 1}))
	s.refuse(Request{Base: s.write("huge.tar", huge.Bytes())}, "more than 64 GiB")
}

func FuzzUnpack(f *testing.F) {
	f.Add("d/\nd/f=1\nl->d\nl/.wh.f=\nh=>d/f\nup->../..\nup/x=1", []byte{})
	f.Add("a->..\nb->a/..\nb/.wh..wh..opq=\n.wh...=", gzipped(archiveOf("a=1")))
	f.Fuzz(func(t *testing.T, entries string, raw []byte) {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, "mine"), []byte("kept"), 0o600))
		_, _ = fill(context.Background(), filepath.Join(dir, "root"), func(u *unpacker) error {
			_ = u.untar(bytes.NewReader(raw))
			u.layer = map[string]bool{}
			return u.untar(bytes.NewReader(archiveOf(strings.Split(entries, "\n")...)))
		})
		check(t, os.RemoveAll(filepath.Join(dir, "root")))
		if got := listing(t, dir); got != "mine=kept" {
			t.Fatalf("outside: %s", got)
		}
	})
}
