package runtime

import "golang.org/x/sys/unix"

func openPath(path string, flags, resolve uint64) (int, error) {
	return unix.Openat2(
		unix.AT_FDCWD,
		path,
		&unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: resolve},
	)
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
	tree, err := unix.OpenTree(sourceDir, source,
		unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return 0, err
	}
	defer unix.Close(tree)
	err = unix.MountSetattr(
		tree,
		"",
		unix.AT_EMPTY_PATH|unix.AT_RECURSIVE,
		&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY},
	)
	if err != nil {
		return 0, err
	}
	if err := unix.MoveMount(
		tree,
		"",
		targetDir,
		target,
		unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH,
	); err != nil {
		return 0, err
	}
	stat, err := statx(tree)
	return stat.Mnt_id, err
}
