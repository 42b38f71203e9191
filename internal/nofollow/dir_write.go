package nofollow

import (
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/store"
)

// TempName is fixed, so that the next write in a directory removes what a killed one left.
// Writers to one directory must take turns.
const TempName = ".asb-apply.tmp"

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
func (d *Dir) Link(name string, to *Dir) error {
	return d.fail("link", name, unix.Linkat(d.fd, name, to.fd, name, 0))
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
	return store.RemoveAll(d.Path(name))
}

// Chmod sets the mode of an entry that is not a link.
func (d *Dir) Chmod(name string, mode uint32) error {
	err := unix.Fchmodat(d.fd, name, mode, unix.AT_SYMLINK_NOFOLLOW)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EPERM) { // Linux has the flag from 6.6
		if info, statErr := d.Lstat(name); statErr == nil && !info.IsLink() {
			err = unix.Fchmodat(d.fd, name, mode, 0)
		}
	}
	return d.fail("chmod", name, err)
}

// SetModified sets the times of an entry.
func (d *Dir) SetModified(name string, nanoseconds int64) error {
	t := unix.NsecToTimespec(nanoseconds)
	return d.fail("set the time of", name, unix.UtimesNanoAt(d.fd, name, []unix.Timespec{t, t}, unix.AT_SYMLINK_NOFOLLOW))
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

// Tidy removes what a killed Put left in the directory.
func (d *Dir) Tidy() { _ = d.Unlink(TempName) }

// Put gives name the content that fill writes, whole or not at all. Unless replace is set it fails
// if name exists. Where the system can, the file has no name while it is written.
func (d *Dir) Put(name string, replace bool, fill func(*os.File) error) error {
	f, link, err := d.createUnnamed()
	if err != nil {
		return d.putNamed(name, replace, fill)
	}
	defer f.Close()
	if err := fill(f); err != nil {
		return err
	}
	if !replace {
		return link(d, name)
	}
	return d.replace(name, link)
}

func (d *Dir) putNamed(name string, replace bool, fill func(*os.File) error) error {
	return d.swapIn(name, d, func(_ *Dir, temp string) error {
		f, err := d.Create(temp, 0o600)
		if err != nil {
			return err
		}
		if err := errors.Join(fill(f), f.Close()); err != nil {
			return err
		}
		if _, err := d.Lstat(name); err == nil && !replace {
			return d.fail("create", name, unix.EEXIST)
		}
		return nil
	})
}

// PutLink is Put for a symbolic link.
func (d *Dir) PutLink(name string, replace bool, target string) error {
	if !replace {
		return d.Symlink(target, name)
	}
	return d.replace(name, func(in *Dir, temp string) error { return in.Symlink(target, temp) })
}

func (d *Dir) replace(name string, create func(in *Dir, temp string) error) error {
	if d.Staging != nil {
		if err := d.swapIn(name, d.Staging, create); !errors.Is(err, unix.EXDEV) {
			return err
		}
	}
	return d.swapIn(name, d, create)
}

func (d *Dir) swapIn(name string, staging *Dir, create func(in *Dir, temp string) error) error {
	staging.Tidy()
	err := create(staging, TempName)
	if err == nil {
		err = staging.Rename(TempName, d, name)
	}
	if err != nil {
		staging.Tidy()
	}
	return err
}
