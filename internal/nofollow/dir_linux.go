package nofollow

import (
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

func openBeneath(dir int, rel string, flags int, perm uint32) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags), Mode: uint64(perm), Resolve: unix.RESOLVE_NO_SYMLINKS}
	return unix.Openat2(dir, rel, &how)
}

func (d *Dir) createUnnamed() (f *os.File, link func(to *Dir, name string) error, err error) {
	f, fd, err := d.open(".", unix.O_WRONLY|unix.O_TMPFILE, 0o600)
	return f, func(to *Dir, name string) error {
		unnamed := "/proc/self/fd/" + strconv.Itoa(fd)
		return to.fail("create", name, unix.Linkat(unix.AT_FDCWD, unnamed, to.fd, name, unix.AT_SYMLINK_FOLLOW))
	}, err
}

// Clone makes the new file name share the blocks of from. If it fails, there is no such file.
func (d *Dir) Clone(name string, from *os.File) error {
	f, err := d.Create(name, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := unix.IoctlFileClone(int(f.Fd()), int(from.Fd())); err != nil {
		_ = d.Unlink(name)
		return d.fail("clone", name, err)
	}
	return nil
}

const searchOnly = unix.O_PATH | unix.O_DIRECTORY

// Chmod sets the mode of an entry that is not a link.
func (d *Dir) Chmod(name string, mode uint32) error {
	err := unix.Fchmodat(d.fd, name, mode, unix.AT_SYMLINK_NOFOLLOW)
	if !errors.Is(err, unix.EOPNOTSUPP) && !errors.Is(err, unix.EPERM) {
		return d.fail("chmod", name, err)
	}
	// Before Linux 6.6 fchmodat follows links, so the way is through /proc.
	f, fd, err := d.open(name, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return d.fail("chmod", name, unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode))
}

func setModified(f *os.File, nanoseconds int64) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(nanoseconds)}
	return unix.UtimesNanoAt(int(f.Fd()), "", times, unix.AT_EMPTY_PATH)
}

func (d *Dir) exchange(name string, to *Dir, other string) error {
	return unix.Renameat2(d.fd, name, to.fd, other, unix.RENAME_EXCHANGE)
}
