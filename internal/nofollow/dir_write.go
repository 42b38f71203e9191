package nofollow

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Create makes a new file.
func (d *Dir) Create(name string, perm uint32) (*os.File, error) {
	f, _, err := d.open(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
	return f, err
}

// Mkdir makes a new directory.
func (d *Dir) Mkdir(name string, perm uint32) error {
	return d.fail("mkdir", name, unix.Mkdirat(d.fd, name, perm))
}

// Symlink makes a new link.
func (d *Dir) Symlink(target, name string) error {
	return d.fail("symlink", name, unix.Symlinkat(target, d.fd, name))
}

// Link gives the file name a second name, the same one, in the directory to.
func (d *Dir) Link(name string, to *Dir) error { return d.LinkAs(name, to, name) }

// LinkAs gives the file name a second name in the directory to.
func (d *Dir) LinkAs(name string, to *Dir, newName string) error {
	return d.fail("link", name, unix.Linkat(d.fd, name, to.fd, newName, 0))
}

// Rename moves an entry.
func (d *Dir) Rename(name string, to *Dir, newName string) error {
	return to.fail("rename", newName, unix.Renameat(d.fd, name, to.fd, newName))
}

// Unlink removes anything but a directory.
func (d *Dir) Unlink(name string) error {
	return d.fail("remove", name, unix.Unlinkat(d.fd, name, 0))
}

// Rmdir removes an empty directory.
func (d *Dir) Rmdir(name string) error {
	return d.fail("remove", name, unix.Unlinkat(d.fd, name, unix.AT_REMOVEDIR))
}

// RemoveAll removes an entry and whatever is under it.
func (d *Dir) RemoveAll(name string) error {
	if d.Unlink(name) == nil {
		return nil
	}
	return RemoveAll(d.Path(name))
}

// SetModified sets the times of an entry.
func (d *Dir) SetModified(name string, nanoseconds int64) error {
	t := unix.NsecToTimespec(nanoseconds)
	err := unix.UtimesNanoAt(d.fd, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW)
	return d.fail("set the time of", name, err)
}

// DropAttributes removes those extended attributes of the directory that its owner can remove.
func (d *Dir) DropAttributes() {
	size, _ := unix.Flistxattr(d.fd, nil)
	if size <= 0 {
		return
	}
	list := make([]byte, size)
	size, _ = unix.Flistxattr(d.fd, list)
	for name := range strings.SplitSeq(string(list[:max(size, 0)]), "\x00") {
		_ = unix.Fremovexattr(d.fd, name) // a security label stays
	}
}
