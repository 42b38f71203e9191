package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/review"
	copies "asb/internal/review/copy"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/store"

	"golang.org/x/sys/unix"
)

// What is kept of runs and snapshots that hold no unapplied work, and of copies that no run needs.
const (
	keepRuns   = 20
	keepCopies = 2
	keepFor    = 30 * 24 * time.Hour

	keepRoutine      = 200 // snapshots
	keepRoutineFor   = 7 * 24 * time.Hour
	keepRoutineBytes = 1 << 30
)

// A routine command pays for the pruning only now and then: after so many snapshots, or so many bytes.
const (
	pruneEvery = 10
	sweepAfter = 32 << 20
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
	surplus := func(name string, used time.Time) bool {
		age := now.Sub(used)
		stale := age > keepFor || (strings.HasPrefix(name, routineSlots) && age > keepRoutineFor)
		return stale || numberOf(name) > keepCopies
	}
	return RemoveCopies(p.State.Projects(), false, surplus, nil)
}

// PruneIsDue reports whether PruneSnapshots is worth its time after this snapshot, which has ended.
func (r *Run) PruneIsDue(kept bool) bool {
	counted := kept && (!r.Snapshot.Routine || numberOf(r.RunID)%pruneEvery == 0)
	return counted || contentsOf(r.project.dir()).Loose() > sweepAfter
}

// PruneSnapshots removes the snapshots that are too old, and then the oldest until the rest take at
// most limit bytes. Routine ones have limits of their own and go first, so they push out no other.
// One that holds what an undo took away always stays, and so does the newest of either kind.
func (p Project) PruneSnapshots(now time.Time, limit int64) (err error) {
	list, _ := p.List(Snapshots) // one that cannot be read stays
	list = slices.DeleteFunc(list, func(r *Run) bool { return r.UnappliedWork || (!r.Ended() && !r.Foreign()) })
	routine := slices.DeleteFunc(slices.Clone(list), func(r *Run) bool { return !r.isRoutine() })
	others := slices.DeleteFunc(list, (*Run).isRoutine)
	others, surplus := retain(others, retention{len(others), keepFor, limit}, now)
	forRoutine := retention{keepRoutine, keepRoutineFor, keepRoutineBytes}
	if limit > 0 {
		forRoutine.bytes = min(forRoutine.bytes, max(1, limit-bytesOf(others)))
	}
	routine, more := retain(routine, forRoutine, now)
	for _, run := range append(surplus, more...) {
		err = errors.Join(err, p.Remove(run.RunID))
	}
	victims := slices.Concat(spareNewest(routine), spareNewest(others))
	return errors.Join(err, p.pruneCopies(now), p.sweepTo(limit, victims))
}

// A retention is a limit on snapshots of one kind. With 0 bytes, their size has none.
type retention struct {
	count int
	age   time.Duration
	bytes int64
}

// retain divides snapshots, which are oldest first, into those that stay and those that go.
func retain(list []*Run, limit retention, now time.Time) (stay, surplus []*Run) {
	bytes := bytesOf(list)
	for i, run := range list {
		tooLarge := limit.bytes > 0 && bytes > limit.bytes
		if i < len(list)-1 && (tooLarge || len(list)-i > limit.count || now.Sub(run.LastActive()) > limit.age) {
			surplus, bytes = append(surplus, run), bytes-run.Snapshot.Bytes
		} else {
			stay = append(stay, run)
		}
	}
	return stay, surplus
}

func bytesOf(list []*Run) (bytes int64) {
	for _, run := range list {
		bytes += run.Snapshot.Bytes
	}
	return bytes
}

func spareNewest(list []*Run) []*Run { return list[:max(0, len(list)-1)] }

// sweepTo frees the content that nothing needs. Snapshots also hold on to the packs that git has
// replaced since, which their own sizes do not show, so it removes more of them while that is too much.
func (p Project) sweepTo(limit int64, victims []*Run) error {
	if contentsOf(p.dir()).Loose() <= sweepAfter {
		return nil
	}
	for {
		history, err := sweep(p.dir())
		if err != nil || limit == 0 || history <= limit || len(victims) == 0 {
			return err
		}
		quarter := (len(victims) + 3) / 4
		for _, run := range victims[:quarter] {
			if err := p.Remove(run.RunID); err != nil {
				return err
			}
		}
		victims = victims[quarter:]
	}
}

func sweep(project store.ProjectDir) (history int64, err error) {
	return contentsOf(project).Sweep(func() []copies.Slot { return slotsOf(project) })
}

// Sweep frees at once the content that only removed snapshots needed.
func (p Project) Sweep() error {
	_, err := sweep(p.dir())
	return err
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
	if err := p.retire(id); err != nil && !review.DiskFull(err) {
		return err
	}
	if run.IsSnapshot() {
		contentsOf(p.dir()).Loosen(run.Snapshot.Bytes)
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

// RemoveCopies deletes the projects' copies and slots that no run needs and that chosen accepts, with
// the content that only such a slot needed. It first calls going with each, unless that is nil.
func RemoveCopies(
	projects []store.ProjectDir, dryRun bool, chosen func(name string, used time.Time) bool, going func(dir string),
) (err error) {
	for _, project := range projects {
		entries, _ := os.ReadDir(project.Copy(""))
		slots := len(slotsOf(project))
		for _, entry := range entries {
			// Each run makes and removes a link in the directory, which sets its time.
			info, infoErr := entry.Info()
			if infoErr == nil && entry.IsDir() && chosen(entry.Name(), info.ModTime()) {
				err = errors.Join(err, removeCopy(project.Copy(entry.Name()), dryRun, going))
			}
		}
		if len(slotsOf(project)) < slots {
			_, sweepErr := sweep(project)
			err = errors.Join(err, sweepErr)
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

// CopyUse returns the bytes that a copy takes. For a project's first slot, that includes the contents.
func CopyUse(dir string) int64 {
	project := store.ProjectDir(filepath.Dir(filepath.Dir(dir)))
	if slots := slotsOf(project); len(slots) > 0 && string(slots[0]) == dir {
		return DiskUse(dir) + DiskUse(project.Contents())
	}
	return DiskUse(dir)
}
