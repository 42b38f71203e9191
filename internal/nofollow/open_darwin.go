package nofollow

import "golang.org/x/sys/unix"

const searchOnly = unix.O_RDONLY | unix.O_DIRECTORY

func open(path string, flag int, perm uint32) (int, error) {
	return unix.Open(path, flag|unix.O_CLOEXEC|unix.O_NOFOLLOW_ANY, perm)
}

func chmodDir(path string, mode uint32) error {
	return at("chmod", path, func(dir int, name string) error { return unix.Fchmodat(dir, name, mode, unix.AT_SYMLINK_NOFOLLOW) })
}
