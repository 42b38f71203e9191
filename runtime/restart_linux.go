package runtime

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/plan"
)

// restartPoll is how often a shared socket is looked at. Its directory may come and go with the server.
const restartPoll = 100 * time.Millisecond

// followed reports whether a mount is a socket that is shown again after its server has restarted. One
// in a directory that commands can write is not: they could give its name to another.
func (s spec) followed(m plan.Mount) bool {
	holds := func(dir plan.Mount) bool { return dir.Writable && !dir.File && fspath.Within(m.Source, dir.Source) }
	return m.Socket && m.File && !slices.ContainsFunc(s.Mounts, func(dir plan.Mount) bool {
		return dir.Kind == plan.Bind && holds(dir)
	})
}

// followSocket never returns. A server that restarts makes a new socket, and a mount stays with the old.
func (k *keeper) followSocket(m plan.Mount, number int, shown fileID) {
	for range time.Tick(restartPoll) {
		now, err := identify(m.Source, unix.RESOLVE_NO_SYMLINKS)
		if err == nil && now != shown && k.showAgain(m, number) == nil {
			shown = now
		}
	}
}

// showAgain mounts the new socket among asb's own, and a link to it at its path. Landlock knows only
// the old socket by itself, but allows all in that directory.
func (k *keeper) showAgain(m plan.Mount, number int) error {
	tree, err := cloneSource(m)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if stat, err := statx(tree); err != nil || stat.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return errors.Join(err, unix.ENOTSOCK)
	}
	name, link := fmt.Sprint("shared-", number), fmt.Sprint(private, "/shared-", number)
	point := filepath.Join(plan.SocketDir, name)
	return k.inMounts(func() error {
		// These fail from the second time on, or where the kernel has detached the mount already.
		_ = k.stage.inside.Symlink(point, link)
		_ = k.stage.inside.WriteFile(filepath.Join(filepath.Base(plan.SocketDir), name), nil, 0)
		_ = unix.Unmount(point, unix.MNT_DETACH)
		_ = unix.Unmount(m.Path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		if err := attach(tree, point); err != nil {
			return err
		}
		target, err := openPath(m.Path, unix.O_NOFOLLOW, unix.RESOLVE_NO_SYMLINKS)
		if err != nil {
			return err
		}
		defer unix.Close(target)
		_, err = mountOver(unix.AT_FDCWD, filepath.Join(plan.Inside, link), target, "")
		return err
	})
}

// inMounts runs change in the sandbox's mount namespace, while nothing else changes the covers.
func (k *keeper) inMounts(change func() error) (err error) {
	k.covers.mu.Lock()
	defer k.covers.mu.Unlock()
	k.mounts.do(func() { err = change() })
	k.covers.noteOpened()
	return err
}
