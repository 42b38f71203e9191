package nofollow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// MaxPath is the longest relative path that can be opened.
const MaxPath = unix.PathMax - 16

var errNotRegular = errors.New("not a regular file")

// A Dir is an open directory. Unlike os.Root it follows no link, not even one that stays inside.
// An argument called name is one entry of it; rel may have slashes.
type Dir struct {
	file *os.File
	fd   int

	// Staging, if it is set and on the same file system, is where Put and PutLink keep a
	// replacement for the instant before it takes its place. A kill then leaves nothing here.
	Staging *Dir
	// Shared says that others may Put here at the same time, so each temporary name is new.
	Shared bool
	// Replaceable says that the files here can be made again, so a power cut may empty one that
	// Put has just replaced. That spares ext4's flush on a rename, which doubles the time.
	Replaceable bool
}

// OpenTree opens a directory whose own path is trusted, for work on many of the files under it.
func OpenTree(path string) (*Dir, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Dir{file: os.NewFile(uintptr(fd), filepath.Clean(path)), fd: fd}, nil
}

// Absent reports whether err means that a path is missing, or leads through a file or a link.
func Absent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// Close releases the directory.
func (d *Dir) Close() error { return d.file.Close() }

// File returns the directory as a file, which closing either of them closes.
func (d *Dir) File() *os.File { return d.file }

// Path returns the full path of rel.
func (d *Dir) Path(rel string) string {
	if d.file == nil {
		return rel
	}
	if name := d.file.Name(); len(name) > 1 && rel != "." && filepath.IsLocal(rel) && filepath.Clean(rel) == rel {
		return name + "/" + rel // Join would read the whole name again at each level of a walk
	}
	return filepath.Join(d.file.Name(), rel)
}

func (d *Dir) fail(op, rel string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: d.Path(rel), Err: err}
}

func (d *Dir) open(rel string, flags int, perm uint32) (*os.File, int, error) {
	if d.file != nil && !filepath.IsLocal(rel) {
		return nil, 0, d.fail("open", rel, unix.EINVAL)
	}
	for {
		fd, err := openBeneath(d.fd, rel, flags|unix.O_CLOEXEC, perm)
		if err == nil {
			if flags&unix.O_NONBLOCK != 0 { // only opening must not wait; os would offer it to the poller
				_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, flags&unix.O_APPEND)
			}
			return os.NewFile(uintptr(fd), d.Path(rel)), fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return nil, 0, d.fail("open", rel, err)
		}
	}
}

// Sub opens the directory rel.
func (d *Dir) Sub(rel string) (*Dir, error) { return d.openDir(rel, unix.O_RDONLY|unix.O_DIRECTORY) }

func (d *Dir) openDir(rel string, flags int) (*Dir, error) {
	f, fd, err := d.open(rel, flags, 0)
	if err != nil {
		return nil, err
	}
	return &Dir{file: f, fd: fd}, nil
}

// MakeSub opens the directory rel, after making whatever is missing of it.
func (d *Dir) MakeSub(rel string, perm uint32) (*Dir, error) {
	sub, err := d.Sub(rel)
	if !errors.Is(err, unix.ENOENT) || rel == "." {
		return sub, err
	}
	parent, err := d.MakeSub(path.Dir(rel), perm)
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	if err := parent.Mkdir(path.Base(rel), perm); err != nil && !errors.Is(err, unix.EEXIST) {
		return nil, err
	}
	return parent.Sub(path.Base(rel))
}

// At calls do with the directory that holds rel, and the name of rel in it.
func (d *Dir) At(rel string, do func(parent *Dir, name string) error) error {
	parent, err := d.Sub(path.Dir(rel))
	if err != nil {
		return err
	}
	defer parent.Close()
	return do(parent, path.Base(rel))
}

// Names returns the entries, sorted. It can be called once.
func (d *Dir) Names() ([]string, error) {
	names, err := d.file.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// OpenFile opens the regular file rel for reading.
func (d *Dir) OpenFile(rel string) (*os.File, Info, error) {
	return d.openRegular(rel, unix.O_RDONLY, 0)
}

func (d *Dir) openRegular(rel string, flags int, perm uint32) (*os.File, Info, error) {
	f, fd, err := d.open(rel, flags|unix.O_NONBLOCK|unix.O_NOCTTY, perm)
	if err != nil {
		return nil, Info{}, err
	}
	var st unix.Stat_t
	err = unix.Fstat(fd, &st)
	if err == nil && !InfoOf(&st).IsFile() {
		err = errNotRegular
	}
	if err != nil {
		f.Close()
		return nil, Info{}, d.fail("open", rel, err)
	}
	return f, InfoOf(&st), nil
}

// ReadFile returns the content of the regular file rel, which must not be longer than limit.
func (d *Dir) ReadFile(rel string, limit int64) ([]byte, error) {
	f, info, err := d.OpenFile(rel)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info.Size <= limit {
		data.Grow(int(info.Size) + bytes.MinRead)
		_, err = data.ReadFrom(io.LimitReader(f, limit+1)) // it may be growing
	}
	if max(info.Size, int64(data.Len())) > limit {
		return nil, d.fail("read", rel, fmt.Errorf("larger than %d bytes", limit))
	}
	return data.Bytes(), err
}

// Readlink returns the target of a link.
func (d *Dir) Readlink(name string) (string, error) {
	buf := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(d.fd, name, buf)
	return string(buf[:max(n, 0)]), d.fail("readlink", name, err)
}

// Lstat describes an entry.
func (d *Dir) Lstat(name string) (Info, error) {
	var st unix.Stat_t
	err := unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return InfoOf(&st), d.fail("stat", name, err)
}

// Info is the metadata that tells whether a file has changed. A program can set Modified to what
// it likes, but not Changed. Times are in nanoseconds.
type Info struct {
	Mode     uint32
	Inode    uint64
	Size     int64
	Modified int64
	Changed  int64
}

// InfoOf returns the Info in what a system call has described.
func InfoOf(st *unix.Stat_t) Info {
	mode := uint32(st.Mode) //nolint:unconvert // 16 bits on macOS
	return Info{mode, st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano()}
}

// Kind returns the type bits of the mode. They are 0 for what could not be described.
func (i Info) Kind() uint32 { return i.Mode & unix.S_IFMT }

// IsDir reports whether it is a directory.
func (i Info) IsDir() bool { return i.Mode&unix.S_IFMT == unix.S_IFDIR }

// IsFile reports whether it is a regular file.
func (i Info) IsFile() bool { return i.Mode&unix.S_IFMT == unix.S_IFREG }

// IsLink reports whether it is a symbolic link.
func (i Info) IsLink() bool { return i.Mode&unix.S_IFMT == unix.S_IFLNK }

// Perm returns the permissions, without the set-id and sticky bits.
func (i Info) Perm() uint32 { return i.Mode & 0o777 }
