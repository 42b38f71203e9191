package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/plan"
)

// premount lays /dev on the keeper's own fresh tmpfs, which libcontainer then binds whole. It would
// spend some 140 system calls on each mount, to be safe among hostile paths.
func (st *stage) premount(mounts []*configs.Mount) error {
	for _, m := range mounts {
		target := filepath.Join(st.root, m.Destination)
		err := makeMountPoint(st.tree, m.Destination[1:], m.IsBind())
		if err == nil {
			err = unix.Mount(m.Source, target, m.Device, uintptr(m.Flags), m.Data)
		}
		if err == nil && m.IsBind() {
			err = unix.MountSetattr(unix.AT_FDCWD, target, 0, m.RecAttr)
		}
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.Destination, err)
		}
	}
	return nil
}

// show puts the Plan's mounts into a container that was made without them, as a grant does. It follows
// no link, in a source or on the way to a mount point, since another sandbox may be able to change either.
func (k *keeper) show(s spec) error {
	for i, m := range s.mounts() {
		tree, err := k.stage.clone(s, m, i)
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.Path, err)
		}
		// Inside, the root is read-only already.
		if s.kindAt(filepath.Dir(m.Path)) == "" && !fspath.Within(m.Path, "/dev") {
			err = makeMountPoint(k.stage.tree, m.Path[1:], m.File)
		}
		if err == nil {
			k.mounts.do(func() { err = attachAnew(tree, m) })
		}
		unix.Close(tree)
		if err != nil {
			return err
		}
	}
	return nil
}

// clone returns a mount that is attached nowhere. A tmpfs is made on the stage first.
func (st *stage) clone(s spec, m plan.Mount, number int) (int, error) {
	if m.Kind == plan.Tmpfs {
		tmpfs := s.mount(m)
		m.Kind, m.Source, m.Writable = plan.Bind, filepath.Join(s.Stage, fmt.Sprint("tmpfs", number)), true
		if err := os.Mkdir(m.Source, 0o755); err != nil {
			return 0, err
		}
		if err := unix.Mount(tmpfs.Source, m.Source, tmpfs.Device, uintptr(tmpfs.Flags), tmpfs.Data); err != nil {
			return 0, err
		}
	}
	return cloneSource(m)
}

// attachAnew is attach for a mount point that may be missing, as on a tmpfs.
func attachAnew(tree int, m plan.Mount) error {
	if err := attach(tree, m.Path); !errors.Is(err, unix.ENOENT) {
		return err
	}
	if err := makePoint(plan.Point{Path: m.Path, File: m.File}, func(int, string) error { return nil }); err != nil {
		return fmt.Errorf("mount %s: %w", m.Path, err)
	}
	return attach(tree, m.Path)
}

func makeMountPoint(root *os.Root, name string, file bool) error {
	if !file {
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
