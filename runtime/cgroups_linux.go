package runtime

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// avoidCgroups keeps libcontainer from making a cgroup, which a crash would leave behind; limits
// are set from the host. It does without one quickly, and on any host, only if it finds cgroup v2
// and cannot write there. Call done once libcontainer.Create has looked.
func avoidCgroups() (done func() error, err error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(cgroupRoot, &fs); err != nil {
		return nil, fmt.Errorf("%s: %w (is /sys mounted?)", cgroupRoot, err)
	}
	err = unix.MountSetattr(unix.AT_FDCWD, cgroupRoot, unix.AT_RECURSIVE,
		&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if fs.Type == unix.CGROUP2_SUPER_MAGIC {
		return func() error { return nil }, err
	}
	t := newThread()
	defer close(t.work)
	t.do(func() {
		if err = unix.Unshare(unix.CLONE_NEWCGROUP); err == nil {
			err = unix.Mount("cgroup2", cgroupRoot, "cgroup2", unix.MS_RDONLY, "")
		}
	})
	if err != nil {
		return nil, fmt.Errorf("mount cgroup2: %w", err)
	}
	return func() error { return unix.Unmount(cgroupRoot, unix.MNT_DETACH) }, nil
}
