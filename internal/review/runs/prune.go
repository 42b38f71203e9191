package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"

	"golang.org/x/sys/unix"
)

// What is kept of runs that hold no unapplied work, and of copies that no run needs.
const (
	keepRuns      = 20
	keepSnapshots = 10
	keepCopies    = 2
	keepFor       = 30 * 24 * time.Hour
)

// LastActive returns when the run started, ended or was last applied or undone.
func (r Record) LastActive() time.Time {
	for _, t := range []*time.Time{r.UndoneAt, r.AppliedAt, r.EndedAt, r.ContinuedAt} {
		if t != nil {
			return *t
		}
	}
	return r.StartedAt
}

// Prune removes the project's old runs that hold no unapplied work, and every project's old copies.
func (p Project) Prune(now time.Time) error {
	list, _ := p.List(Runs) // a run that cannot be read stays
	list = slices.DeleteFunc(list, func(r *Run) bool { return !r.Ended() || r.UnappliedWork })
	var errs []error
	for i, run := range list {
		if i < len(list)-keepRuns || now.Sub(run.LastActive()) > keepFor {
			errs = append(errs, p.Remove(run.RunID))
		}
	}
	return errors.Join(append(errs, p.pruneCopies(now))...)
}

func (p Project) pruneCopies(now time.Time) error {
	return RemoveCopies(
		p.State.Projects(),
		false,
		func(number int, used time.Time) bool { return number > keepCopies || now.Sub(used) > keepFor },
		nil,
	)
}

// PruneSnapshots keeps the newest snapshots with changes, within a count, an age and limit bytes.
// The newest always stays, as does one that holds what an undo took away.
func (p Project) PruneSnapshots(now time.Time, limit int64) (err error) {
	list, _ := p.List(Snapshots)
	count, size := 0, int64(0)
	for i, run := range slices.Backward(list) {
		if !run.Ended() || run.UnappliedWork {
			continue
		}
		if run.Applied {
			count, size = count+1, size+run.Snapshot.Bytes
		}
		surplus := count > keepSnapshots || count > 1 && limit > 0 && size > limit ||
			now.Sub(run.LastActive()) > keepFor
		if i < len(list)-1 && (surplus || !run.Applied) {
			err = errors.Join(err, p.Remove(run.RunID))
		}
	}
	return errors.Join(err, p.pruneCopies(now))
}

// DiskUse returns the bytes that the readable files under dir take.
func DiskUse(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var st unix.Stat_t
		if unix.Lstat(path, &st) == nil {
			bytes += st.Blocks * 512
		}
		return nil
	})
	return bytes
}

// Remove deletes a run with whatever work it holds, unless it is running.
func (p Project) Remove(id string) error {
	lock, err := p.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	run, _ := p.read(id)
	if !run.Ended() && run.SandboxPath != "" {
		lease, err := p.lease(run.copyDir())
		if err != nil {
			return hint.With(fmt.Errorf("%s is still running", id), "see: asb list")
		}
		defer lease.Close()
	}
	beside, _ := filepath.Glob(filepath.Join(filepath.Dir(run.dir()), id+".*"))
	for _, dir := range beside {
		_ = nofollow.RemoveAll(dir) // what a continued run or a killed diff left
	}
	// Once it has another name it is gone, however far the removal gets.
	trash := p.dir().Run("removed")
	if err := nofollow.RemoveAll(trash); err != nil {
		return err
	}
	if err := os.Rename(run.dir(), trash); err != nil && !os.IsNotExist(err) {
		return err
	}
	return nofollow.RemoveAll(trash)
}

// RemoveCopies deletes the projects' copies that no run needs and that chosen accepts. It first
// calls going with each, unless that is nil.
func RemoveCopies(
	projects []store.ProjectDir,
	dryRun bool,
	chosen func(number int, used time.Time) bool,
	going func(dir string),
) (err error) {
	for _, project := range projects {
		copies, _ := os.ReadDir(project.Copy(""))
		for _, entry := range copies {
			// Each run makes and removes a link in the directory, which sets its time.
			info, infoErr := entry.Info()
			if infoErr == nil && entry.IsDir() && chosen(numberOf(entry.Name()), info.ModTime()) {
				err = errors.Join(err, removeCopy(project.Copy(entry.Name()), dryRun, going))
			}
		}
	}
	return err
}

func removeCopy(dir string, dryRun bool, going func(dir string)) error {
	lease, err := Project{}.lease(dir)
	if errors.Is(err, store.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lease.Close()
	if id, err := os.Readlink(lease.holder()); err == nil {
		if _, err := os.Stat(filepath.Join(dir, "..", "..", "runs", id)); !os.IsNotExist(err) {
			return nil
		}
	}
	if going != nil {
		going(dir)
	}
	if dryRun {
		return nil
	}
	return lease.Discard()
}
