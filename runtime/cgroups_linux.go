package runtime

import (
	"fmt"

	"github.com/opencontainers/cgroups"
	"golang.org/x/sys/unix"
)

const cgroupRoot = "/sys/fs/cgroup"

// avoidCgroups keeps libcontainer from making a cgroup, which a crash would leave behind; limits
// are set from the host. It does without one only when it finds cgroup v2 and cannot write there.
func avoidCgroups() error {
	var fs unix.Statfs_t
	if err := unix.Statfs(cgroupRoot, &fs); err != nil {
		return fmt.Errorf("%s: %w (is /sys mounted?)", cgroupRoot, err)
	}
	if fs.Type != unix.CGROUP2_SUPER_MAGIC {
		if err := showUnified(); err != nil {
			return fmt.Errorf("mount cgroup2: %w", err)
		}
	}
	err := unix.MountSetattr(unix.AT_FDCWD, cgroupRoot, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err != nil && fs.Type == unix.CGROUP2_SUPER_MAGIC {
		return fmt.Errorf("make %s read-only: %w", cgroupRoot, err)
	}
	return nil
}

// showUnified mounts cgroup v2 for as long as libcontainer takes to look. It looks only once.
func showUnified() (err error) {
	t := newThread()
	defer close(t.work)
	t.do(func() {
		if err = unix.Unshare(unix.CLONE_NEWCGROUP); err == nil {
			err = unix.Mount("cgroup2", cgroupRoot, "cgroup2", unix.MS_RDONLY, "")
		}
	})
	if err != nil {
		return err
	}
	cgroups.IsCgroup2UnifiedMode()
	return unix.Unmount(cgroupRoot, unix.MNT_DETACH)
}
