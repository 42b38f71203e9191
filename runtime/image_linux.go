package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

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

// overlay takes the mount points and the command's changes, so that the image never changes.
func (st *stage) overlay(s spec) error {
	upper := filepath.Join(s.Scratch, "upper")
	if err := os.Mkdir(upper, 0o755); err != nil {
		return err
	}
	if err := mountOverlay(st.root, s.Root.Source, upper, filepath.Join(s.Scratch, "work")); err != nil {
		return fmt.Errorf("mount the image: %w", err)
	}
	return nil
}
