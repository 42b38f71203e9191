package runs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/nofollow"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/store"
)

// The slots of routine snapshots are kept apart from the others. Their limits differ, so each would
// otherwise drop large files that the other must then read again.
const routineSlots = string(Snapshots) + "routine_"

func contentsOf(project store.ProjectDir) copies.Contents { return copies.Contents(project.Contents()) }

func slotsOf(project store.ProjectDir) (slots []copies.Slot) {
	entries, _ := os.ReadDir(project.Copy(""))
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), string(Snapshots)) {
			slots = append(slots, copies.Slot(project.Copy(entry.Name())))
		}
	}
	return slots
}

// An OpenSnapshot is one whose command has yet to end.
type OpenSnapshot struct {
	*Run
	NewLeftOut []copies.Omission // of the record's LeftOut, what the snapshot before had not left out

	lease     *Lease
	taken     *copies.Snapshot
	directory *nofollow.Dir // the project's, under whatever name
}

// ErrStillTooLarge means that a thrifty snapshot fails as the last one did, of which the user was told.
var ErrStillTooLarge = errors.New("the project is still too large for a snapshot")

// retryAfter is how long a project that is too large for a thrifty snapshot is not measured again.
const retryAfter = time.Hour

// TakeSnapshot keeps the state of source, and begins the record, which must have its Snapshot.
func (p Project) TakeSnapshot(source copies.Source, record Record, progress *copies.Progress) (*OpenSnapshot, error) {
	if !source.Thrifty {
		return p.takeSnapshot(string(Snapshots), source, record, progress)
	}
	marker := p.dir().TooLarge()
	info, notYet := os.Stat(marker)
	if notYet == nil && time.Since(info.ModTime()).Abs() < retryAfter {
		return nil, ErrStillTooLarge
	}
	open, err := p.takeSnapshot(routineSlots, source, record, progress)
	switch {
	case errors.As(err, new(copies.TooLargeError)):
		if _ = nofollow.WriteFile(marker, nil, 0o600); notYet == nil { // without it, the user is told again
			return nil, ErrStillTooLarge
		}
	case notYet == nil:
		_ = os.Remove(marker)
	}
	return open, err
}

func (p Project) takeSnapshot(slots string, source copies.Source, record Record, progress *copies.Progress) (
	_ *OpenSnapshot, err error,
) {
	o := &OpenSnapshot{}
	if o.directory, err = nofollow.OpenDir(p.Path); err != nil {
		return nil, err
	}
	if o.lease, err = p.acquire(slots); err != nil {
		o.directory.Close()
		return nil, err
	}
	alone := p.Alone()
	o.taken, err = copies.Slot(o.lease.Copy).Take(contentsOf(p.dir()), source, slotsOf(p.dir()), progress)
	if err == nil {
		record.LeftOut, o.NewLeftOut = o.taken.LeftOut, o.taken.NewLeftOut
		record.Snapshot.SharedAtStart = !alone || !p.Alone()
		o.Run, err = o.lease.Begin(record)
	}
	if err != nil {
		_ = o.lease.Discard() // the command may need the room
		_, _ = sweep(p.dir())
		o.Close()
		return nil, err
	}
	return o, nil
}

// Close leaves the snapshot open, as a kill does. End calls it.
func (o *OpenSnapshot) Close() {
	o.lease.Close()
	o.directory.Close()
}

// An Ending is what became of a snapshot.
type Ending struct {
	Kept    bool          // the command changed something; otherwise nothing is left of the snapshot
	Path    string        // where the project is now
	Missing []review.Name // the work that is gone and that git does not have; see Set.Missing
	Beyond  []review.Name // what is gone that the snapshot had left out
}

// End freezes the changes to the directory that the command had, wherever that is now. A routine
// snapshot ceases to be one if work is missing. After an error, the next asb that looks at it tries again.
func (o *OpenSnapshot) End(status int, hidden func(rel string) bool) (end Ending, err error) {
	defer o.Close()
	o.Stop(status)
	if end.Path, err = o.directory.Where(o.project.Path); err != nil {
		if o.Snapshot.Routine { // no sandbox can remove its own project
			return end, o.lease.abandon(o.Run)
		}
		return end, errors.Join(err, o.save())
	}
	o.Directory = directoryAt(end.Path) // an overlay file system gives a directory a new birth when it is written
	if end.Path != o.project.Path {
		o.taken.MoveTo(review.Name(end.Path))
	}
	if o.taken.Unchanged() {
		return end, o.lease.abandon(o.Run)
	}
	set, err := o.lease.freezeSnapshot(o.Run, o.taken, hidden)
	if set == nil || err != nil {
		return end, err
	}
	for _, left := range set.Leftovers {
		if left.Gone {
			end.Beyond = append(end.Beyond, left.Path)
		}
	}
	if end.Kept = true; o.Snapshot.Routine {
		end.Missing, err = set.Missing()
		o.Snapshot.Routine = len(end.Missing) == 0
	}
	return end, errors.Join(err, o.lease.release(o.Run, set))
}

// freezeSnapshot returns nil, and gives the snapshot up, if there is nothing to undo.
func (l *Lease) freezeSnapshot(run *Run, taken *copies.Snapshot, hidden func(string) bool) (*review.Set, error) {
	s, alone := run.Snapshot, l.project.Alone()
	set, err := taken.Freeze(run.dir(), hidden)
	if set == nil && err == nil {
		return nil, l.abandon(run)
	}
	s.SharedAtEnd = s.SharedAtEnd || !alone || !l.project.Alone()
	if err == nil {
		s.Bytes = changedBytes(run.dir(), set)
		s.Refs, s.GitFiles, err = set.GitWork()
	}
	if err != nil {
		return nil, run.failedToFreeze(err)
	}
	return set, nil
}

// changedBytes returns what the versions of the work tree's files take. Other snapshots may share them.
func changedBytes(dir string, set *review.Set) int64 {
	bytes := DiskUse(filepath.Join(dir, "changes.json"))
	for _, c := range set.Changes {
		before, after := set.Versions(c)
		bytes += DiskUse(string(before)) + DiskUse(string(after))
	}
	return bytes
}

// settleSnapshot is End for a snapshot whose asb was killed.
func (l *Lease) settleSnapshot(run *Run, hidden func(string) bool) error {
	if run.Foreign() {
		return fmt.Errorf("%s is of %w", run.RunID, errForeign)
	}
	taken, err := copies.Slot(l.Copy).Open(contentsOf(l.project.dir()))
	if err != nil {
		return err
	}
	taken.MoveTo(review.Name(l.project.location()))
	set, err := l.freezeSnapshot(run, taken, hidden)
	if set == nil {
		return err
	}
	return l.release(run, set)
}

// abandon removes the record of a snapshot, whose number may then be given out again.
func (l *Lease) abandon(run *Run) error {
	if err := os.Remove(run.RecordPath()); err != nil {
		return err
	}
	return errors.Join(os.Remove(l.holder()), nofollow.RemoveAll(run.dir()))
}

// Expose notes directories that the command could write, and that the snapshot or the run does not cover.
func (r *Record) Expose(dirs ...string) {
	for _, dir := range dirs {
		if !slices.Contains(r.Uncovered, review.Name(dir)) {
			r.Uncovered = append(r.Uncovered, review.Name(dir))
		}
	}
}
