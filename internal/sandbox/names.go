package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"asb/darwin"
	"asb/internal/hint"
	"asb/internal/lend"
	"asb/internal/nofollow"
	"asb/internal/store"
	"asb/internal/upgrade"
)

// A sandbox owns the directory with its name for as long as it holds the lock file in it. A
// directory whose lock is free was left by a crash or a reboot.
const lockName = "lock"

// claim takes a name, and first clears up after every sandbox that crashed.
func claim(state store.Dir, name string, notify func(hint.Notice)) (release func() error, err error) {
	all, err := lockNames(state)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	dir := state.Sandbox(name)
	running := sweep(state, notify)
	if lend.Pending(dir) && !slices.Contains(running, name) {
		return nil, hint.With(fmt.Errorf("the last sandbox named %s is not cleared up", name),
			"do as the warning says, or choose another --name")
	}
	if _, err := os.Lstat(dir); err == nil {
		return nil, NameInUse(name)
	}
	lock, err := store.TryLock(filepath.Join(dir, lockName))
	if err != nil {
		return nil, err
	}
	return func() error {
		defer lock.Close()
		if lend.Pending(dir) {
			return nil // each later start tries again
		}
		all, err := lockNames(state)
		if err != nil {
			return err
		}
		defer all.Close()
		return remove(dir)
	}, nil
}

// claimed reports whether a live process holds the name.
func claimed(state store.Dir, name string) bool {
	lock, err := os.Open(filepath.Join(state.Sandbox(name), lockName))
	if err != nil {
		return false
	}
	defer lock.Close()
	all, err := lockNames(state) // or a sweep could take this look for a running sandbox
	if err != nil {
		return false
	}
	defer all.Close()
	err = unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	_ = unix.Flock(int(lock.Fd()), unix.LOCK_UN)
	return err != nil
}

// ErrInUse means that a running sandbox has the name.
var ErrInUse = errors.New("is in use")

// NameInUse returns the error for a name that a running sandbox has.
func NameInUse(name string) error {
	return hint.With(fmt.Errorf("the name %s %w", name, ErrInUse),
		"join it: asb sh --name %s; or end it: asb stop --name %[1]s", name)
}

func lockNames(state store.Dir) (*os.File, error) { return store.Lock(state.SandboxesLock()) }

// Sweep clears up after every sandbox that crashed, and returns the names of those that run.
func Sweep(state store.Dir, notify func(hint.Notice)) ([]string, error) {
	all, err := lockNames(state)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	return sweep(state, notify), nil
}

func sweep(state store.Dir, notify func(hint.Notice)) (running []string) {
	entries, err := os.ReadDir(state.Sandbox(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		switch failure := recoverCrashed(state.Sandbox(entry.Name()), notify); {
		case errors.Is(failure, store.ErrLocked):
			running = append(running, entry.Name())
		case failure != nil:
			err = failure
		}
	}
	if err != nil {
		notify(hint.Notice{Warning: true, Text: fmt.Sprint("cannot clear up after an earlier sandbox: ", err)})
	}
	return running
}

func recoverCrashed(dir string, notify func(hint.Notice)) error {
	lock, err := store.TryLock(filepath.Join(dir, lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	if upgrade.Unconverted(dir) {
		return nil // an older asb has crashed since this one started, and the next finishes its work
	}
	if err := lend.Recover(dir, notify); err != nil {
		return err
	}
	return remove(dir)
}

// remove deletes a sandbox's directory, and first what macOS keeps elsewhere under its name.
func remove(dir string) error {
	if runtime.GOOS == "darwin" {
		if err := darwin.Remove(dir); err != nil {
			return err
		}
	}
	return nofollow.RemoveAll(dir)
}
