package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"asb/internal/home"
)

// layMounts gives each layered mount an overlay for a source, whose changes go with the sandbox. The
// host's directory is never written. Where the kernel refuses an overlay, the mount stays read-only.
func layMounts(s spec) error {
	for i, m := range s.Mounts {
		if !m.Layered {
			continue
		}
		for _, parent := range []string{s.Stage, s.Scratch} { // in memory, if a tmpfs can hold a layer
			dir := filepath.Join(parent, fmt.Sprint("layer", i))
			if err := os.Mkdir(dir, 0o755); err != nil {
				return err
			}
			if mountOverlay(dir, m.Source, dir, dir+"-work") == nil {
				s.Mounts[i].Source, s.Mounts[i].Writable = dir, true
				break
			}
		}
	}
	return nil
}

// layHome makes a run's layer show the home under it, which no write then reaches. The overlay goes
// over the layer's own path, from where it is bound like any other source.
func layHome(s spec) error {
	work := filepath.Join(s.Scratch, "home-work")
	if s.HomeBase == "" {
		return nil
	}
	if mountOverlay(s.HomeLayer, s.HomeBase, s.HomeLayer, work) == nil {
		return nil
	}
	if err := home.Fill(s.HomeLayer, s.HomeBase); err != nil {
		return fmt.Errorf("copy the private home, since its file system takes no overlay: %w", err)
	}
	return nil
}

// mountOverlay makes work, and follows no link to a layer.
func mountOverlay(target, lower, upper, work string) error {
	// A tmpfs has no such attributes before Linux 6.6. The kernel mounts an overlay there all the same,
	// and then fails to remove or replace a directory, with EIO.
	if _, err := unix.Getxattr(upper, "user.overlay.opaque", nil); errors.Is(err, unix.ENOTSUP) {
		return fmt.Errorf("the file system of %s has no extended attributes, which an overlay needs", upper)
	}
	if err := os.Mkdir(work, 0o700); err != nil {
		return err
	}
	options := "userxattr,volatile"
	for name, dir := range map[string]string{"lowerdir": lower, "upperdir": upper, "workdir": work} {
		fd, err := openPath(dir, unix.O_DIRECTORY, unix.RESOLVE_NO_SYMLINKS)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		// By descriptor, as a comma or a colon in a path would be read as syntax.
		options += fmt.Sprintf(",%s=/proc/self/fd/%d", name, fd)
	}
	return unix.Mount("overlay", target, "overlay", unix.MS_NOSUID, options)
}
