// Package upgrade brings what an older asb stored up to date, so that no other code knows an old format.
//
// To change a format, give it a new version or name, add a step that converts the old one, and raise
// version. test/compat holds what each release really stored.
package upgrade

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// version rises with each release that adds a step.
const version = 1

// A step converts one kind of stored data. It runs under the upgrade's lock. It runs
// again after a kill, and after an older asb has been at work, so it must go by what it finds:
// write the new form whole, and only then remove the old one.
type step struct {
	what string
	run  func(state store.Dir, running []string) error // running names the sandboxes, which may be an older asb's
}

func steps() []step {
	return []step{
		{"agents' homes", separateAgents},
		{"what is held back", unpackBatches},
		{"the journals of sandboxes that crashed", joinJournals},
		{"what is known of each project", markProjects},
		{"snapshots", shareSnapshotContents},
	}
}

// A marker says that the state is up to date for one version.
type marker struct {
	SchemaVersion int `json:"schemaVersion"`
	Version       int `json:"version"`
	// Running is the sandboxes that ran during the upgrade. They may write old formats until they end.
	Running []string `json:"running,omitempty"`
}

// Open is store.Open for whoever reads what may have an old format. With nothing to do, it costs one
// small read and one lstat.
func Open() (store.Dir, error) {
	state, err := store.Open()
	if err != nil {
		return "", err
	}
	return state, run(state, steps())
}

func run(state store.Dir, steps []step) error {
	if upToDate(state) {
		return nil
	}
	lock, err := lockExisting(string(state)) // a lock file could not be made on a full disk
	if err != nil {
		return fmt.Errorf("lock %s: %w", state, err)
	}
	defer lock.Close()
	if upToDate(state) {
		return nil
	}
	// The marker goes before the trace does, so that a kill at any point leaves the upgrade due.
	if err := removeIfThere(state.Format()); err != nil {
		return err
	}
	if turn, err := lockExisting(olderTrace(state)); err == nil {
		defer turn.Close()
	}
	if err := removeIfThere(olderTrace(state)); err != nil {
		return err
	}
	running := runningSandboxes(state)
	for _, s := range steps {
		if err := s.run(state, running); err != nil {
			return hint.With(fmt.Errorf("upgrade %s from an older asb: %w", s.what, err),
				"nothing is lost: remove the cause, and run asb again")
		}
	}
	_ = store.Write(state.Format(), marker{1, version, running}) // without it, the steps only run again
	return nil
}

// upToDate is false under a newer asb's marker too. Replacing that tells the newer one that this one ran.
func upToDate(state store.Dir) bool {
	m, err := store.Read[marker](state.Format(), 1)
	if _, traceErr := os.Lstat(olderTrace(state)); err != nil || traceErr == nil || m.Version != version {
		return false
	}
	return len(m.Running) == 0 || !hasEnded(state, m.Running)
}

// olderTrace is a lock file that the first two releases, which know no marker, make as they start a
// sandbox. No later one does.
func olderTrace(state store.Dir) string { return filepath.Join(string(state), "homes.lock") }

func hasEnded(state store.Dir, names []string) bool {
	running := runningSandboxes(state)
	return slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(running, name) })
}

func runningSandboxes(state store.Dir) (names []string) {
	all, err := lockExisting(state.SandboxesLock()) // or another could take this look for a running sandbox
	if err != nil {
		return nil
	}
	defer all.Close()
	entries, _ := os.ReadDir(state.Sandbox(""))
	for _, entry := range entries {
		lock, err := os.Open(filepath.Join(state.Sandbox(entry.Name()), "lock"))
		if err != nil {
			continue
		}
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
			names = append(names, entry.Name())
		}
		lock.Close()
	}
	return names
}

// lockExisting waits for the lock on a file or a directory, and creates nothing.
func lockExisting(path string) (*os.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// exists follows no link on the way to path.
func exists(path string) bool {
	_, err := nofollow.Lstat(path)
	return err == nil
}
