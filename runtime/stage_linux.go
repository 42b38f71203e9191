package runtime

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/plan"
)

// Under plan.Inside, in a directory that commands cannot enter: what covers are made of.
const (
	private   = ".private"
	emptyFile = private + "/file"
	emptyDir  = private + "/dir"
)

// A stage is the sandbox's root, as the keeper lays it out for libcontainer.
type stage struct {
	root    string
	tree    *os.Root // root, opened
	inside  *os.Root // plan.Inside, which the keeper can still write when the sandbox cannot
	covers  []cover
	empty   []emptyCopy
	sources map[string]fileID // what each bind mount must turn out to show
}

type fileID struct{ dev, ino uint64 }

// newStage lays out what a container needs in order to start.
func newStage(s spec) (*stage, error) {
	unix.Umask(0o022)
	if err := unix.Mount("asb", s.Stage, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return nil, fmt.Errorf("mount a tmpfs: %w", err)
	}
	st := &stage{root: filepath.Join(s.Stage, "root"), sources: map[string]fileID{}}
	return st, inTurn(s, st.makeRoot, st.openRoot, st.makeInside)
}

// furnish lays out the rest of the Plan, but for its mounts.
func (st *stage) furnish(s spec) error {
	return inTurn(s, st.prepareRoot, st.addFiles, st.addGuards, layHome, layMounts, st.noteSources)
}

func inTurn(s spec, steps ...func(spec) error) error {
	for _, step := range steps {
		if err := step(s); err != nil {
			return err
		}
	}
	return nil
}

func (st *stage) makeRoot(s spec) error {
	if err := os.Mkdir(st.root, 0o755); err != nil {
		return err
	}
	switch {
	case s.Root.Building:
		return unix.Mount(s.Root.Source, st.root, "", unix.MS_BIND|unix.MS_REC, "")
	case s.Root.Source != "":
		return hint.With(st.overlay(s), "an image needs overlayfs, and a state directory on a local file system")
	}
	return nil
}

func (st *stage) openRoot(spec) (err error) {
	st.tree, err = os.OpenRoot(st.root)
	return err
}

func (st *stage) prepareRoot(s spec) (err error) {
	if s.Root.Building { // what changed here would stay in the image
		return nil
	}
	if s.Root.Source != "" {
		err = st.clearWays(s)
	}
	return errors.Join(err, makeLinks(s, st.root, ""))
}

// makeLinks makes the links that lie directly on one kind of mount, or with "" on the root. What an
// image has at a link's path stays.
func makeLinks(s spec, dir string, on plan.MountKind) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, link := range s.Links {
		if s.kindAt(link.Path) != on {
			continue
		}
		name := link.Path[1:]
		err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o755), root.Symlink(link.Target, name))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// kindAt returns the kind of the mount that shows a path, or "" for the root.
func (s spec) kindAt(path string) (kind plan.MountKind) {
	for _, m := range s.Mounts {
		if fspath.Within(path, m.Path) {
			kind = m.Kind
		}
	}
	return kind
}

func (st *stage) makeInside(s spec) (err error) {
	dir := filepath.Join(st.root, plan.Inside)
	if s.Root.Source != "" {
		dir = filepath.Join(s.Stage, "inside")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if st.inside, err = os.OpenRoot(dir); err != nil {
		return err
	}
	in := func(path string) string { return strings.TrimPrefix(path, plan.Inside+"/") }
	self := filepath.Join(dir, in(plan.Self))
	err = errors.Join(
		st.inside.Mkdir(in(plan.Bin), 0o755),
		st.inside.Mkdir(in(plan.SocketDir), 0o755),
		st.inside.Symlink(plan.Self, in(plan.Opener)),
		st.inside.Symlink(plan.Self, in(plan.Bin)+"/asb"),
		st.inside.WriteFile(in(plan.Self), nil, 0o755),
		st.inside.Mkdir(private, 0),
		st.inside.Mkdir(emptyDir, 0o555),
		st.inside.WriteFile(emptyFile, nil, 0o444),
	)
	for _, m := range s.Mounts { // on an image, the directory is read-only before libcontainer comes to these
		if fspath.Within(m.Path, plan.Inside) {
			err = errors.Join(err, makeMountPoint(st.inside, in(m.Path), m.File))
		}
	}
	if err != nil {
		return err
	}
	if _, err := mountOver(unix.AT_FDCWD, s.Self, unix.AT_FDCWD, self); err != nil {
		return fmt.Errorf("mount %s: %w", s.Self, err)
	}
	return nil
}

// noteSources notes what each bind mount names now, with no link followed. Another sandbox may
// be able to swap a source or a mount point for a link, and libcontainer would follow it.
func (st *stage) noteSources(s spec) error {
	for _, m := range s.Mounts {
		delete(st.sources, m.Path)
		if m.Kind != plan.Bind {
			continue
		}
		id, err := identify(m.Source, unix.RESOLVE_NO_SYMLINKS)
		if err != nil {
			return fmt.Errorf("mount %s: %w", m.Source, err)
		}
		st.sources[m.Path] = id
	}
	return nil
}

func (st *stage) listen(name string) (*os.File, error) {
	dir, err := st.inside.Open(filepath.Base(plan.SocketDir))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	socket, err := newSocket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	// By descriptor, as the whole path may be too long for a socket.
	addr := &unix.SockaddrUnix{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), name)}
	return socket, errors.Join(unix.Bind(int(socket.Fd()), addr), unix.Listen(int(socket.Fd()), 64))
}
