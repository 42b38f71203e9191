package runtime

import "golang.org/x/sys/unix"

func openPath(path string, flags, resolve uint64) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path,
		&unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: resolve})
}

func statx(fd int) (stat unix.Statx_t, err error) {
	err = unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_MNT_ID, &stat)
	return stat, err
}

func identify(path string, resolve uint64) (fileID, error) {
	fd, err := openPath(path, 0, resolve)
	if err != nil {
		return fileID{}, err
	}
	defer unix.Close(fd)
	stat, err := statx(fd)
	return fileID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}, err
}

// mountOver mounts the source, read-only, over the target, and returns the new mount's id. Either
// may be a link, which is not followed.
func mountOver(sourceDir int, source string, targetDir int, target string) (uint64, error) {
	return mountWith(unix.MOUNT_ATTR_RDONLY, sourceDir, source, targetDir, target)
}

// mountWritable is mountOver for a source that stays as writable as it is.
func mountWritable(sourceDir int, source string, targetDir int, target string) (uint64, error) {
	return mountWith(0, sourceDir, source, targetDir, target)
}

func mountWith(attributes uint64, sourceDir int, source string, targetDir int, target string) (uint64, error) {
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(sourceDir, source,
		unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|whole|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return 0, err
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: attributes}); err != nil {
		return 0, err
	}
	const byDescriptors = unix.MOVE_MOUNT_F_EMPTY_PATH | unix.MOVE_MOUNT_T_EMPTY_PATH
	if err := unix.MoveMount(tree, "", targetDir, target, byDescriptors); err != nil {
		return 0, err
	}
	stat, err := statx(tree)
	return stat.Mnt_id, err
}
