package upgrade

import (
	"errors"
	"os"
	"path/filepath"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	copies "asb/internal/review/copy"
	"asb/internal/store"
)

// shareSnapshotContents does away with the whole copies of a project that the second release kept for
// its snapshots. One that a killed asb left open first gives its files to the store that snapshots share.
func shareSnapshotContents(state store.Dir, _ []string) error {
	for _, project := range state.Projects() {
		entries, _ := os.ReadDir(project.Copy(""))
		for _, entry := range entries {
			isSlot, _ := filepath.Match("snap_*", entry.Name())
			if slot := project.Copy(entry.Name()); isSlot && fspath.Exists(filepath.Join(slot, "files")) {
				if err := emptySlot(slot, copies.Contents(project.Contents())); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func emptySlot(slot string, contents copies.Contents) error {
	lock, err := store.TryLock(slot + ".lock")
	if errors.Is(err, store.ErrLocked) {
		return nil // an older asb is at work, and this runs again when its sandbox has ended
	} else if err != nil {
		return err
	}
	defer lock.Close()
	files := filepath.Join(slot, "files")
	if _, err := os.Readlink(filepath.Join(slot, "run")); err == nil {
		if err := copies.Slot(slot).Supply(contents, files); err != nil {
			return err
		}
	} else if err := removeIfThere(filepath.Join(slot, "baseline")); err != nil {
		return err
	}
	return nofollow.RemoveAll(files)
}
