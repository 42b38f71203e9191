package runs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"asb/internal/nofollow"

	"asb/internal/hint"
	"asb/internal/review"
	"asb/internal/store"
)

// Latest names the newest run.
const Latest = "latest"

// A Project is the runs and copies of one project.
type Project struct {
	State store.Dir
	Path  string

	// Hidden returns the test for hidden paths of a run whose asb was killed.
	Hidden func(Hiding) (func(rel string) bool, error)
	// Alone finishes the protections' work for sandboxes that crashed, and reports whether none runs.
	Alone func() bool
	// Notify tells the user what the protections did after an undo.
	Notify func(hint.Notice)

	movedTo string // where its directory is now, if that is known not to be Path
}

func (p Project) dir() store.ProjectDir { return p.State.Project(p.Path) }

// lock makes numbering, applying and removing runs take turns.
func (p Project) lock() (*os.File, error) { return store.Lock(p.dir().RunsLock()) }

// A Run is a record, and the directory that holds it with the run's changes.
type Run struct {
	Record
	project Project
	merged  map[review.Name]bool // the paths that the project has by having merged the run's commits
}

func (r *Run) dir() string { return r.project.dir().Run(r.RunID) }

func (r *Run) copyDir() string { return filepath.Dir(filepath.Dir(string(r.SandboxPath))) }

// ProjectPath returns the project that the run belongs to now.
func (r *Run) ProjectPath() string { return r.project.Path }

// RecordPath returns the file that holds the record.
func (r *Run) RecordPath() string { return filepath.Join(r.dir(), "record.json") }

func (r *Run) save() error {
	r.withoutNulls()
	return store.Write(r.RecordPath(), r.Record)
}

// saveQuickly does not wait for the disk, so after a power cut the file may be empty.
func (r *Run) saveQuickly() error {
	r.withoutNulls()
	data, err := json.Marshal(r.Record)
	if err != nil {
		return err
	}
	return nofollow.WriteFile(r.RecordPath(), data, 0o600)
}

// Set returns the frozen changes.
func (r *Run) Set() (*review.Set, error) {
	switch {
	case !r.Ended() && r.Foreign():
		return nil, r.refuseForeign()
	case !r.Ended():
		return nil, hint.With(fmt.Errorf("%s is still running", r.RunID),
			"see its changes so far: asb diff %s; to end it, see: asb list", r.RunID)
	case r.SandboxPath == "":
		return &review.Set{Project: r.OriginalProjectPath}, nil
	}
	return r.project.loadSet(r.dir())
}

func (p Project) loadSet(dir string) (*review.Set, error) {
	set, err := review.Load(dir)
	set.MoveTo(review.Name(p.Path))
	return set, err
}

// A Series is the runs or the snapshots, each with its own numbers. It is how their ids begin.
type Series string

// The series.
const (
	Runs      Series = "run_"
	Snapshots Series = "snap_"
)

func seriesOf(name string) Series {
	if strings.HasPrefix(name, string(Snapshots)) {
		return Snapshots
	}
	return Runs
}

func (s Series) id(number int) string { return fmt.Sprintf("%s%03d", s, number) }

// numberOf returns the number in the name of a run, a snapshot or a copy, or 0.
func numberOf(name string) int {
	n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimPrefix(name, routineSlots), string(seriesOf(name))))
	if err != nil || n < 0 {
		return 0
	}
	return n
}

// IDs returns the names in a series, oldest first, without reading the records.
func (p Project) IDs(s Series) ([]string, error) {
	entries, err := os.ReadDir(p.dir().Run(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range entries {
		if entry.Name() == s.id(numberOf(entry.Name())) {
			ids = append(ids, entry.Name())
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return numberOf(a) - numberOf(b) })
	return ids, err
}

// nextID gives out a number, no lower than least. None is used twice, since branches are named after
// them, but for that of a snapshot that was given up. The caller holds the lock.
func (p Project) nextID(s Series, least int) (string, error) {
	last, _ := os.ReadFile(p.counter(s))
	ids, err := p.IDs(s)
	if err != nil {
		return "", err
	}
	for _, id := range append(ids, string(last)) {
		least = max(least, numberOf(id)+1)
	}
	if s == Snapshots { // it is retired when the snapshot is removed
		return s.id(least), nil
	}
	return s.id(least), p.retire(s.id(least))
}

func (p Project) counter(s Series) string {
	if s == Snapshots {
		return p.dir().LastSnapshot()
	}
	return p.dir().LastRun()
}

// retire sees to it that an id is not given out again. The caller holds the lock.
func (p Project) retire(id string) error {
	counter := p.counter(seriesOf(id))
	if last, _ := os.ReadFile(counter); numberOf(string(last)) >= numberOf(id) {
		return nil
	}
	return os.WriteFile(counter, []byte(id), 0o600)
}

func (p Project) create(s Series, record Record) (*Run, error) {
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if record.RunID, err = p.nextID(s, 1); err != nil {
		return nil, err
	}
	record.SchemaVersion, record.Tool, record.StartedAt = recordVersion, "asb", time.Now().UTC()
	record.OriginalProjectPath, record.Changes = review.Name(p.Path), review.Summarize(nil)
	record.Directory = directoryAt(p.Path)
	run := &Run{Record: record, project: p}
	if err := os.MkdirAll(run.dir(), 0o700); err != nil {
		return nil, err
	}
	return run, p.noteIdentity()
}

// Refuse records a run whose command the policy did not admit.
func (p Project) Refuse(record Record, status int) error {
	run, err := p.create(Runs, record)
	if err != nil {
		return err
	}
	run.Stop(status)
	run.Result = Blocked
	return run.save()
}

func (p Project) read(id string) (*Run, error) {
	run := &Run{Record: Record{RunID: id}, project: p}
	record, err := store.Read[Record](run.RecordPath(), recordVersion)
	if errors.Is(err, store.ErrDamaged) && seriesOf(id) == Snapshots && DiskUse(run.RecordPath()) == 0 {
		err = fs.ErrNotExist // see saveQuickly
	}
	run.Record, run.RunID = record, id
	return run, err
}

// load reads a run, and freezes it first if its asb was killed.
func (p Project) load(id string) (*Run, error) {
	run, err := p.read(id)
	if err != nil {
		return run, err
	} else if run.Ended() {
		return run, run.reconsider()
	}
	lease, err := p.lease(run.copyDir())
	if errors.Is(err, store.ErrLocked) {
		return run, nil
	} else if err != nil {
		return run, err
	}
	defer lease.Close()
	if err := lease.settle(); errors.Is(err, errForeign) {
		return run, nil
	} else if err != nil {
		return run, err
	}
	run, err = p.read(id)
	if err == nil && !run.Ended() && run.copyDir() == string(lease.Copy) {
		err = fmt.Errorf("%s was cut short, and its copy is gone", id)
	}
	return run, err
}

// lockAndReread takes the project's lock, and then the record as it is: another asb may have come first.
func (r *Run) lockAndReread() (*os.File, error) {
	lock, err := r.project.lock()
	if err != nil {
		return nil, err
	}
	now, err := r.project.read(r.RunID)
	if err == nil {
		err = now.reconsider()
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	*r = *now
	return lock, nil
}

// Find returns the run or snapshot with that name. Latest, or just a number, names a run.
func (p Project) Find(name string) (*Run, error) {
	ids, err := p.IDs(seriesOf(name))
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Backward(ids) {
		if name != Latest && numberOf(id) != numberOf(name) {
			continue
		}
		if run, err := p.load(id); !run.unrecorded(err) {
			return run, err
		}
	}
	snapshots, _ := p.IDs(Snapshots)
	switch {
	case name == Latest && len(snapshots) > 0:
		return nil, hint.With(fmt.Errorf("%s has no runs", p.Path),
			"to see what was changed in place: asb diff %s", snapshots[len(snapshots)-1])
	case name == Latest:
		return nil, hint.With(fmt.Errorf("%s has no runs", p.Path), "start one: asb run -- CMD")
	case seriesOf(name) == Snapshots:
		return nil, hint.With(fmt.Errorf("%s has no snapshot %q", p.Path, name), "list its snapshots: asb runs --all")
	}
	return nil, hint.With(fmt.Errorf("%s has no run %q", p.Path, name), "list its runs: asb runs")
}

// unrecorded reports whether the error of loading means that the run has no record yet.
func (r *Run) unrecorded(err error) bool { return r.Tool == "" && errors.Is(err, fs.ErrNotExist) }

// List returns each series, oldest first, and what is wrong with the records that cannot be loaded.
func (p Project) List(series ...Series) (runs []*Run, broken []error) {
	for _, s := range series {
		ids, err := p.IDs(s)
		if err != nil {
			return nil, []error{err}
		}
		for _, id := range ids {
			if run, err := p.load(id); err == nil {
				runs = append(runs, run)
			} else if !run.unrecorded(err) {
				broken = append(broken, hint.With(err, "to give it up: asb clean %s --yes", id))
			}
		}
	}
	return runs, broken
}
