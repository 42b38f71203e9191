package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

const pins = private + "/pins"

// A cover is a mount over a path: a guard, which takes back part of it, or a generated file.
type cover struct {
	plan.Guard
	generated bool
	source    string // of a generated file, a redirection or a skeleton
	mount     uint64 // the id of the mount, once there is one
	watch     int    // with opened: see noteOpened
	opened    bool
}

// A coverSet holds the covers in place. Its methods run on a thread in the sandbox's mount namespace.
// They follow no link, and create nothing outside the private directory.
type coverSet struct {
	mu      sync.Mutex // between the watch and a change
	serial  int        // numbers the pins and the changes
	stage   *stage
	inotify int
	dirs    map[int32]string // watched directories
	pinned  map[int32]bool   // by watch, which unlike an inode number is never used again
}

// newCoverSet returns once every cover whose path exists is in place, on mounts that show what the
// Plan named. No command may run before then.
func newCoverSet(s spec, st *stage) (*coverSet, error) {
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return nil, hint.With(fmt.Errorf("watch the protected files: %w", err),
			"sudo sysctl fs.inotify.max_user_instances=1024")
	}
	cs := &coverSet{stage: st, inotify: inotify, dirs: map[int32]string{}, pinned: map[int32]bool{}}
	if err := cs.mountPins(); err != nil {
		return nil, err
	}
	if s.HostRoot {
		for _, path := range []string{
			"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus", "/proc/fs", "/proc/acpi", "/proc/scsi",
		} {
			if _, err := cs.place(&cover{Guard: plan.Guard{Kind: plan.ReadOnly, Path: path}}); err != nil {
				return nil, err
			}
		}
	}
	// In this order: once its parents are pinned, a mount that was checked stays where it is.
	held := map[string]bool{}
	for i := range st.covers {
		if err := cs.hold(&st.covers[i], held); err != nil {
			return nil, err
		}
	}
	if err := cs.checkSources(s); err != nil {
		return nil, err
	}
	for i := range st.covers {
		if _, err := cs.place(&st.covers[i]); err != nil {
			return nil, err
		}
	}
	return cs, nil
}

// mountPins keeps the pins off the mount that covers are cloned from, since the kernel goes through
// all that is mounted on it at each clone.
func (cs *coverSet) mountPins() error {
	if err := cs.stage.inside.Mkdir(pins, 0o700); err != nil {
		return err
	}
	dir := filepath.Join(plan.Inside, pins)
	_, err := mountOver(unix.AT_FDCWD, dir, unix.AT_FDCWD, dir)
	return err
}

// checkSources fails unless each bind mount shows the very file that noteSources saw.
func (cs *coverSet) checkSources(s spec) error {
	resolve := uint64(unix.RESOLVE_NO_SYMLINKS)
	if s.Root.Source != "" {
		resolve = 0 // an image may have links of its own, such as /home
	}
	for path, want := range cs.stage.sources {
		have, err := identify(path, resolve)
		if err != nil || have != want {
			return hint.With(fmt.Errorf("%s was moved or replaced while the sandbox started", path), "try again")
		}
	}
	return nil
}

// hold watches the directories above a cover. Above a guard it also pins them, from the top down,
// so that no command can move the guard away and make a new path in its place.
func (cs *coverSet) hold(c *cover, held map[string]bool) error {
	dir := filepath.Dir(c.Path)
	if c.Kind == plan.Pin {
		dir = c.Path
	}
	err := cs.holdDir(dir, !c.generated, held)
	if c.skips(err) {
		return nil
	}
	return c.explain(err)
}

func (cs *coverSet) holdDir(dir string, pin bool, held map[string]bool) error {
	pinned, watched := held[dir]
	done := watched && (pinned || !pin)
	if dir == "/" || done {
		return nil
	}
	if err := cs.holdDir(filepath.Dir(dir), pin, held); err != nil {
		return err
	}
	fd, err := openPath(dir, unix.O_DIRECTORY, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	wd, err := unix.InotifyAddWatch(cs.inotify, dir,
		unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if errors.Is(err, unix.ENOSPC) {
		return hint.With(errors.New("no inotify watches are left"), "sudo sysctl fs.inotify.max_user_watches=524288")
	}
	if errors.Is(err, unix.EACCES) {
		var stat unix.Stat_t
		err = unix.Fstat(fd, &stat)
		if err == nil && stat.Uid != 0 && unix.Access(dir, unix.W_OK) != nil {
			return nil // another user's, so no command can change it either
		}
		return hint.With(fmt.Errorf("%s cannot be read", dir), "chmod u+rx %s", text.Quote(dir))
	}
	if err != nil {
		return err
	}
	cs.dirs[int32(wd)], held[dir] = dir, pin
	if !pin || cs.pinned[int32(wd)] {
		return nil
	}
	cs.pinned[int32(wd)] = true
	return cs.pin(fd)
}

// pin makes a directory a mount point, which the kernel will not rename or remove. It does so in
// a second view that commands cannot reach: a mount in their own view would make renames and
// hard links into the directory fail with EXDEV.
func (cs *coverSet) pin(dir int) error {
	var system unix.Statfs_t
	err := unix.Fstatfs(dir, &system)
	if err != nil || system.Flags&unix.ST_RDONLY != 0 {
		return err
	}
	stat, err := statx(dir)
	if err != nil || stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 {
		return err
	}
	cs.serial++
	name := fmt.Sprint(pins, "/", cs.serial)
	if err := cs.stage.inside.Mkdir(name, 0o700); err != nil {
		return err
	}
	view := filepath.Join(plan.Inside, name)
	if _, err := mountOver(dir, "", unix.AT_FDCWD, view); err != nil {
		return err
	}
	_, err = mountOver(unix.AT_FDCWD, filepath.Join(plan.Inside, emptyDir), unix.AT_FDCWD, view)
	return err
}

// place mounts read-only over the path, unless it is missing or still covered. It mounts on the
// descriptor that it examined, so a link swapped in meanwhile cannot lead the mount elsewhere.
func (cs *coverSet) place(c *cover) (mounted bool, err error) {
	hides := func(other cover) bool { return other.Kind == plan.Hide && other.Path == c.Path }
	if c.Kind == plan.Pin || (c.Kind == plan.Copy && slices.ContainsFunc(cs.stage.covers, hides)) {
		return false, nil // a copy never goes on top of what hides its file
	}
	target, err := openPath(c.Path, unix.O_NOFOLLOW, unix.RESOLVE_NO_SYMLINKS)
	if c.skips(err) {
		return false, nil
	}
	if err != nil {
		return false, c.explain(err)
	}
	defer unix.Close(target)
	stat, err := statx(target)
	inPlace := c.mount != 0 && stat.Mnt_id == c.mount
	if err != nil || inPlace {
		return false, c.explain(err)
	}
	from, source, mount := unix.AT_FDCWD, c.source, mountOver
	dir := stat.Mode&unix.S_IFMT == unix.S_IFDIR
	switch {
	case c.Kind == plan.ReadOnly:
		from, source = target, ""
	case c.Kind == plan.Copy && stat.Mode&unix.S_IFMT != unix.S_IFREG:
		return false, nil
	case c.Kind == plan.Copy:
		mount = mountWritable
	case dir && len(c.Names) > 0:
	case dir:
		source = filepath.Join(plan.Inside, emptyDir)
	case len(c.Names) > 0: // a file has taken a directory's place
		source = filepath.Join(plan.Inside, emptyFile)
	}
	c.mount, err = mount(from, source, target, "")
	if errors.Is(err, unix.ENOENT) {
		return false, nil // replaced again just now, which is an event of its own
	}
	if err == nil && !c.generated {
		err = c.checkOtherCase()
	}
	return err == nil, c.explain(err)
}

// checkOtherCase guarantees that the guard holds under every spelling. A file system that ignores
// case may keep an entry for each, as FUSE does, and a mount covers only the one that it was made on.
func (c *cover) checkOtherCase() error {
	for path := range fspath.Parents(c.Path + "/.") {
		dir, other := filepath.Dir(path), nofollow.OtherCase(filepath.Base(path))
		if other == filepath.Base(path) {
			continue
		}
		var stat unix.Statx_t
		spelt := filepath.Join(dir, other) + strings.TrimPrefix(c.Path, path)
		err := unix.Statx(unix.AT_FDCWD, spelt, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID, &stat)
		if err != nil || stat.Mnt_id == c.mount {
			return nil
		}
		entries, _ := nofollow.ReadDir(dir)
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == other }) {
			return nil // another file
		}
		return hint.With(fmt.Errorf("its file system ignores case, and a command could reach it as %s", other),
			"work on a copy of the project with asb run, or move it to another file system")
	}
	return nil
}

// skips reports whether err only means that there is nothing to cover.
func (c *cover) skips(err error) bool {
	gone := errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)
	return gone || (c.generated && errors.Is(err, unix.ELOOP))
}

func (c *cover) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("protect %s: %w", c.Path, err)
}
