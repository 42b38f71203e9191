package runtime

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/plan"
)

// Change makes the points, mounts and guards of a change in the running sandbox.
func (c *Container) Change(change plan.Change) error {
	_, err := c.call(request{Change: &plan.Change{
		Points: change.Points, Mounts: change.Mounts, Files: change.Files, Guards: change.Guards, Lifted: change.Lifted,
	}})
	return err
}

// change takes the sources from the keeper's own view of the host, following no link.
func (k *keeper) change(c plan.Change) error {
	trees := map[string]int{}
	sources := slices.Clone(c.Mounts)
	for _, g := range c.Guards {
		if g.Kind == plan.Copy {
			sources = append(sources, plan.Mount{Kind: plan.Bind, Source: g.Target, Path: g.Path, Writable: true})
		}
	}
	for _, m := range sources {
		tree, err := cloneSource(m)
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.Source, err)
		}
		defer unix.Close(tree)
		trees[m.Path] = tree
	}
	return k.inMounts(func() error { return k.covers.change(c, trees, k.kill) })
}

func cloneSource(m plan.Mount) (int, error) {
	source, err := openPath(m.Source, 0, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return 0, err
	}
	defer unix.Close(source)
	tree, err := unix.OpenTree(source, "",
		unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return 0, err
	}
	attr := spec{}.mount(m).RecAttr
	attr.Propagation = unix.MS_PRIVATE
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, attr); err != nil {
		unix.Close(tree)
		return 0, err
	}
	return tree, nil
}

// change guarantees that commands, which are running, never see a new mount without its guards: it
// is put together where they cannot enter, and then moved into view in one step.
func (cs *coverSet) change(c plan.Change, trees map[string]int, giveUp func()) error {
	for _, g := range c.Lifted {
		if err := cs.lift(g); err != nil {
			return fmt.Errorf("show %s: %w", g.Path, err)
		}
		for i := range cs.stage.covers { // a private copy may have been waiting under it
			if c := &cs.stage.covers[i]; c.Kind == plan.Copy && c.Path == g.Path {
				if _, err := cs.place(c); err != nil {
					return err
				}
			}
		}
	}
	for _, point := range c.Points {
		if err := makePoint(point, cs.pinInPlace); err != nil {
			return fmt.Errorf("make room for %s, where the sandbox may have something of its own: %w", point.Path, err)
		}
	}
	if err := errors.Join(cs.stage.addFiles(spec{Files: c.Files}), cs.stage.fillFiles()); err != nil {
		return err
	}
	if len(c.Mounts) == 0 {
		return cs.guard(c.Guards, trees)
	}
	if err := cs.assemble(c, trees); err != nil {
		return err
	}
	for _, m := range c.Outermost() {
		if err := attach(trees[m.Path], m.Path); err != nil {
			return err
		}
		if err := cs.restore(m.Path, func(Restored) {}); err != nil { // so that they are watched by their real paths
			giveUp()
			return err
		}
	}
	return nil
}

// guard covers paths that are in view already. If it fails, those that are not in place are dropped.
func (cs *coverSet) guard(guards []plan.Guard, copies map[string]int) (err error) {
	if err := cs.stage.addGuards(spec{Guards: guards}); err != nil {
		return err
	}
	added, held := map[string]bool{}, map[string]bool{}
	for _, g := range guards {
		added[g.Path] = true
	}
	for i := range cs.stage.covers {
		c := &cs.stage.covers[i]
		if !added[c.Path] {
			continue
		}
		if err == nil && c.Kind == plan.Copy && c.mount == 0 {
			name := strings.TrimPrefix(c.source, plan.Inside+"/")
			err = errors.Join(cs.stage.writeFile(cs.stage.inside, name, plan.File{}), attach(copies[c.Path], c.source))
		}
		if err == nil {
			err = cs.hold(c, held)
		}
		if err == nil {
			_, err = cs.place(c)
		}
		if err != nil && c.mount == 0 {
			c.retire()
		}
	}
	return err
}

// retire leaves a cover that does nothing, and keeps its number.
func (c *cover) retire() { c.Guard = plan.Guard{Kind: plan.Pin, Path: "/"} }

// assemble makes the mounts and their guards in the private directory.
func (cs *coverSet) assemble(c plan.Change, trees map[string]int) (err error) {
	cs.serial++
	name := fmt.Sprint(private, "/grant", cs.serial)
	aside := filepath.Join(plan.Inside, name)
	for _, m := range c.Outermost() {
		err = errors.Join(err, makeMountPoint(cs.stage.inside, filepath.Join(name, m.Path), m.File))
	}
	for _, m := range c.Mounts {
		err = errors.Join(err, attach(trees[m.Path], aside+m.Path))
	}
	for i := range c.Guards {
		c.Guards[i].Path = aside + c.Guards[i].Path
	}
	if err := errors.Join(err, cs.stage.addGuards(spec{Guards: c.Guards})); err != nil {
		return err
	}
	// What was read-only until now needed no pin.
	maps.DeleteFunc(cs.pinned, func(wd int32, _ bool) bool { return c.Shows(cs.dirs[wd]) })
	held := map[string]bool{}
	for i := range cs.stage.covers {
		cover := &cs.stage.covers[i]
		if !fspath.Within(cover.Path, aside) {
			continue
		}
		if err := cs.hold(cover, held); err != nil {
			return err
		}
		if _, err := cs.place(cover); err != nil {
			return err
		}
		cover.Path = strings.TrimPrefix(cover.Path, aside)
	}
	return nil
}

func attach(tree int, path string) error {
	target, err := openPath(path, 0, unix.RESOLVE_NO_SYMLINKS)
	if err == nil {
		defer unix.Close(target)
		err = unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("mount %s: %w", path, err)
	}
	return nil
}

// makePoint leaves what is there already. A mount on something of the wrong kind then fails. It calls
// visit for each directory on the way, from the top down.
func makePoint(point plan.Point, visit func(fd int, dir string) error) error {
	dir, name := filepath.Dir(point.Path), filepath.Base(point.Path)
	if !point.File && point.Target == "" {
		dir = point.Path
	}
	fd, err := makeDirs(dir, visit)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	switch {
	case point.File:
		err = unix.Mknodat(fd, name, unix.S_IFREG|0o600, 0)
	case point.Target != "":
		err = unix.Symlinkat(point.Target, fd, name)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}

func makeDirs(dir string, visit func(fd int, dir string) error) (int, error) {
	if dir == "/" {
		return openPath(dir, 0, 0)
	}
	parent, err := makeDirs(filepath.Dir(dir), visit)
	if err != nil {
		return 0, err
	}
	defer unix.Close(parent)
	_ = unix.Mkdirat(parent, filepath.Base(dir), 0o755) // opening says why it is not there
	fd, err := openPath(dir, unix.O_DIRECTORY, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return 0, err
	}
	if err := visit(fd, dir); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

// pinInPlace guarantees that fd is at dir, and that no command can move it.
func (cs *coverSet) pinInPlace(fd int, dir string) error {
	pinErr := cs.pin(fd)
	stat, statErr := statx(fd)
	now, err := identify(dir, unix.RESOLVE_NO_SYMLINKS)
	if err == nil && now != (fileID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}) {
		err = fmt.Errorf("%s was moved meanwhile", dir)
	}
	return errors.Join(pinErr, statErr, err)
}

// lift takes the guard off a path for good.
func (cs *coverSet) lift(lifted plan.Guard) error {
	path := lifted.Path
	for i := range cs.stage.covers {
		c := &cs.stage.covers[i]
		if c.Path != lifted.Path || c.Kind != lifted.Kind {
			continue
		}
		var stat unix.Statx_t
		err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID, &stat)
		if err == nil && stat.Mnt_id == c.mount {
			err = unix.Unmount(path, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		}
		if err != nil && !c.skips(err) {
			return err
		}
		if c.Kind == plan.Copy {
			_ = unix.Unmount(c.source, unix.MNT_DETACH) // else it goes with the sandbox
		}
		c.retire()
	}
	return nil
}
