package nofollow

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

const searchOnly = unix.O_PATH | unix.O_DIRECTORY

func open(path string, flag int, perm uint32) (int, error) {
	how := unix.OpenHow{Flags: uint64(flag | unix.O_CLOEXEC), Mode: uint64(perm), Resolve: unix.RESOLVE_NO_SYMLINKS}
	for {
		if fd, err := unix.Openat2(unix.AT_FDCWD, path, &how); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// chmodDir goes through /proc, since fchmodat follows links before Linux 6.6.
func chmodDir(path string, mode uint32) error {
	fd, err := open(path, searchOnly, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), mode)
}
