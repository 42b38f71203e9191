package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/store"
)

// lock keeps every other asb from writing a config until the file is closed.
func (s Sources) lock() (*os.File, error) { return store.Lock(s.State.Path("config.lock")) }

// save approves both contents while it swaps them, so that a crash leaves the file approved.
func (f *File) save(state store.Dir, before *File) error {
	if !f.Approved || len(f.Widening) == 0 && !before.Approved {
		return f.write(state)
	}
	if err := f.approve(state, digest(before.Content)); err != nil {
		return err
	}
	if err := f.write(state); err != nil {
		return errors.Join(err, before.Approve(state))
	}
	return f.Approve(state)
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
			return hint.With(fmt.Errorf("write %s: %w", f.target, err), "make it writable, or change it where it is generated")
		}
	}
	dir, name := filepath.Split(f.target)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	err := replace(f.target, state.Path("config.new"), f.Content, mode)
	if errors.Is(err, syscall.EXDEV) {
		err = replace(f.target, filepath.Join(dir, name+".asb-new"), f.Content, mode)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", f.Path, err)
	}
	return nil
}

// replace stages under a fixed name, so that the next edit clears what a crash left.
func replace(path, staging string, data []byte, mode fs.FileMode) error {
	os.Remove(staging)
	file, err := os.OpenFile(staging, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(staging)
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(staging, path)
}
