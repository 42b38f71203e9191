package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// lock keeps every other asb from writing a config until the file is closed.
func (s Sources) lock() (*os.File, error) { return store.Lock(s.State.ConfigLock()) }

// save approves both contents while it swaps them, so that a crash leaves the file approved.
func (f *File) save(state store.Dir, before *File) error {
	needsApproval := len(f.Widening) > 0 || before.Approved
	if !f.Approved || !needsApproval {
		return f.write(state)
	}
	if err := f.approve(state, digest(before.Content)); err != nil {
		return err
	}
	if err := f.write(state); err != nil {
		return errors.Join(err, before.approve(state, ""))
	}
	return f.approve(state, "")
}

// write stages the content in the state directory if it can, where a crash leaves no litter and no
// sandbox can reach it. The caller holds the lock.
func (f *File) write(state store.Dir) error {
	mode := fs.FileMode(0o600) // it may come to hold a proxy's password
	if f.Layer == LayerProject {
		mode = 0o644
	}
	if info, err := os.Lstat(f.target); err == nil {
		mode = info.Mode().Perm()
		if err := unix.Access(f.target, unix.W_OK); err != nil {
			return hint.With(fmt.Errorf("write %s: %w", f.target, err),
				"make it writable, or change it where it is generated")
		}
	}
	if err := os.MkdirAll(filepath.Dir(f.target), 0o700); err != nil {
		return err
	}
	dir, err := nofollow.OpenTree(filepath.Dir(f.target))
	if err != nil {
		return err
	}
	defer dir.Close()
	dir.Staging, err = nofollow.OpenTree(string(state))
	if err != nil {
		return err
	}
	defer dir.Staging.Close()
	if err := dir.Save(filepath.Base(f.target), f.Content, mode); err != nil {
		return fmt.Errorf("write %s: %w", f.Path, err)
	}
	return nil
}
