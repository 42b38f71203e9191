package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"

	securejoin "github.com/cyphar/filepath-securejoin"
	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"
)

// splitMounts picks the mounts that the keeper lays on the root, which libcontainer then binds
// whole. libcontainer spends some 140 system calls on a mount, to be safe among hostile paths. A
// read-only tree or a device on the keeper's own fresh tmpfs needs none of that care, and for one in
// the private home, where a mount point is ready, it is enough to follow no link.
func splitMounts(s spec, all []*configs.Mount) (early, rest []*configs.Mount) {
	if s.Root.Source != "" {
		return nil, all
	}
	var foreign []string // where the paths are not the keeper's own
	for _, m := range all {
		under := slices.ContainsFunc(foreign, func(dir string) bool { return fspath.Within(m.Destination, dir) })
		isHome := m.Destination == s.User.Home && m.Source == s.Home
		fromHost := m.IsBind() && !isHome
		writable := fromHost && m.RecAttr.Attr_set&unix.MOUNT_ATTR_RDONLY == 0
		madeInHome := !m.IsBind() && fspath.Within(m.Destination, s.User.Home)
		// The kernel locks an early mount, and a socket's has to come off when its server restarts.
		socket := slices.ContainsFunc(s.Mounts, func(p plan.Mount) bool { return p.Path == m.Destination && p.Socket })
		late := under || m.Device == "proc" || writable || madeInHome || socket
		if late {
			rest = append(rest, m)
		} else {
			early = append(early, m)
		}
		if late || fromHost {
			foreign = append(foreign, m.Destination)
		}
	}
	return early, rest
}

func (st *stage) premount(s spec, mounts []*configs.Mount) error {
	for _, m := range mounts {
		var err error
		if !fspath.Within(filepath.Dir(m.Destination), s.User.Home) || s.kindAt(s.User.Home) != plan.Bind {
			err = makeMountPoint(st.tree, m.Destination[1:], m)
		}
		target := filepath.Join(st.root, m.Destination)
		if err == nil && m.IsBind() {
			err = bindOn(target, m)
		} else if err == nil {
			err = unix.Mount(m.Source, target, m.Device, uintptr(m.Flags), m.Data)
		}
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.Destination, err)
		}
	}
	return nil
}

// bindOn follows no link on the way to target, which a running sandbox may be able to change.
func bindOn(target string, m *configs.Mount) error {
	point, err := openPath(target, 0, unix.RESOLVE_NO_SYMLINKS)
	if err != nil {
		return err
	}
	defer unix.Close(point)
	tree, err := unix.OpenTree(unix.AT_FDCWD, m.Source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, m.RecAttr); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", point, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func makeMountPoint(root *os.Root, name string, m *configs.Mount) error {
	if !m.IsBind() {
		return root.MkdirAll(name, 0o755)
	}
	info, err := os.Stat(m.Source)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return errors.Join(err, f.Close())
}

// clearWays leaves no link of the image's, such as /home to var/home, above a path of the Plan's.
// Covers follow no link, so they could not reach the path. Only the overlay changes.
func (st *stage) clearWays(s spec) (err error) {
	for _, m := range s.Mounts {
		err = errors.Join(err, st.clearWay(filepath.Dir(m.Path)))
	}
	for _, link := range s.Links {
		err = errors.Join(err, st.clearWay(filepath.Dir(link.Path)))
	}
	for _, f := range s.Files {
		err = errors.Join(err, st.clearWay(filepath.Dir(f.Path)))
	}
	return err
}

// clearWay turns each link in dir into a directory of links to what it showed. An image is not
// trusted: its links are resolved within it, and nothing is written outside it.
func (st *stage) clearWay(dir string) error {
	if dir == "/" {
		return nil
	}
	if err := st.clearWay(filepath.Dir(dir)); err != nil {
		return err
	}
	name := dir[1:]
	if _, err := st.tree.Readlink(name); err != nil {
		return nil // missing, or no link
	}
	target, err := securejoin.SecureJoin(st.root, name)
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(target) // the link may dangle
	err = errors.Join(st.tree.Remove(name), st.tree.Mkdir(name, 0o755))
	for _, entry := range entries {
		original := filepath.Join("/", strings.TrimPrefix(target, st.root), entry.Name())
		err = errors.Join(err, st.tree.Symlink(original, filepath.Join(name, entry.Name())))
	}
	return err
}
