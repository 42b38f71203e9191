package runs

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/store"
)

// A Directory tells a project's directory from any other, under whatever name. An inode alone does
// not, since a new directory often gets that of one just removed.
type Directory struct {
	Inode uint64 `json:"inode"`
	Born  int64  `json:"born"`
}

func describe(path string) Directory {
	info, _ := nofollow.Lstat(path) // one that is gone matches none
	return Directory{info.Inode, exposure.Born(path).UnixNano()}
}

// directoryAt returns nil if the file system cannot tell one directory from another.
func directoryAt(path string) *Directory {
	if exposure.Identity(path) == "" {
		return nil
	}
	return new(describe(path))
}

var errForeign = errors.New("another directory that had this path")

// Foreign reports whether it is a snapshot of another directory than the one that is at the project's path now.
func (r *Run) Foreign() bool {
	if !r.IsSnapshot() || r.Directory == nil {
		return false
	}
	now := directoryAt(r.project.location())
	return now != nil && *now != *r.Directory
}

// location returns where the project's directory is.
func (p Project) location() string { return cmp.Or(p.movedTo, p.Path) }

// An identity is the directory that last had records under a path, and those that had some before it.
type identity struct {
	SchemaVersion int         `json:"schemaVersion"`
	Path          review.Name `json:"path"`
	Directory
	Earlier []Directory `json:"earlier,omitempty"`
}

func (p Project) identity() identity {
	stored, _ := store.Read[identity](p.dir().Identity(), recordVersion) // without one, no directory is known
	return stored
}

func (p Project) noteIdentity() error {
	const mostEarlier = 16
	was, now := p.identity(), describe(p.Path)
	if was.Directory == now {
		return nil
	}
	if was.Directory != (Directory{}) {
		was.Earlier = append(was.Earlier[max(0, len(was.Earlier)-mostEarlier):], was.Directory)
	}
	return store.Write(p.dir().Identity(), identity{recordVersion, review.Name(p.Path), now, was.Earlier})
}

// notePartOwner marks the project as one that has some of its directory's records, so that a further
// rename finds them while the rest are still at the former path.
func (p Project) notePartOwner() error {
	was, now := p.identity(), describe(p.Path)
	if slices.Contains(was.Earlier, now) {
		return nil
	}
	return store.Write(p.dir().Identity(),
		identity{recordVersion, review.Name(p.Path), was.Directory, append(was.Earlier, now)})
}

// FormerPath returns a path under which the project had runs before it was renamed, or "".
func (p Project) FormerPath() string {
	if paths := p.formerPaths(); len(paths) > 0 {
		return paths[0]
	}
	return ""
}

func (p Project) formerPaths() (paths []string) {
	now := describe(p.Path)
	if p.identity().Directory == now {
		return nil
	}
	for _, dir := range p.State.Projects() {
		was, err := store.Read[identity](dir.Identity(), recordVersion)
		had := was.Directory == now || slices.Contains(was.Earlier, now)
		if err == nil && had && describe(string(was.Path)) != now {
			paths = append(paths, string(was.Path))
		}
	}
	return paths
}

// Follow takes over the runs and snapshots that the project's directory had at path and at its other former
// paths, and returns their ids here by their ids there. One keeps its number if that is free. Those that still
// run stay.
func (p Project) Follow(path string) (ids map[string]string, err error) {
	now := describe(p.Path)
	others := slices.DeleteFunc(p.formerPaths(), func(other string) bool { return other == path })
	return p.takeOver(append(others, path), func(former Project, r *Run) bool {
		if r.Directory == nil {
			return former.identity().Directory == now
		}
		return *r.Directory == now
	})
}

// Adopt is Follow for all that any directory had at path, which may be the project's own.
func (p Project) Adopt(path string) (ids map[string]string, err error) {
	former := p.at(path)
	for _, run := range former.readAll() {
		if run.Directory != nil {
			run.Directory = directoryAt(p.Path)
			err = errors.Join(err, run.save())
		}
	}
	if err != nil || path == p.Path {
		return nil, err
	}
	return p.takeOver([]string{path}, func(Project, *Run) bool { return true })
}

// at returns the records that are kept under another path, as those of this project's directory.
func (p Project) at(path string) Project {
	p.Path, p.movedTo = path, p.Path
	return p
}

func (p Project) takeOver(paths []string, ours func(Project, *Run) bool) (ids map[string]string, err error) {
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := os.MkdirAll(p.dir().Run(""), 0o700); err != nil {
		return nil, err
	}
	ids, complete := map[string]string{}, true
	for _, path := range paths {
		former := p.at(path)
		for _, run := range slices.DeleteFunc(former.readAll(), func(r *Run) bool { return !ours(former, r) }) {
			id, err := p.takeOne(former, run.RunID)
			switch {
			case errors.Is(err, store.ErrLocked):
				complete = false
			case err != nil:
				return ids, errors.Join(err, p.notePartOwner())
			case id != "":
				ids[run.RunID] = id
			}
		}
	}
	if !complete {
		return ids, p.notePartOwner()
	}
	err = p.noteIdentity()
	for _, path := range paths {
		err = errors.Join(err, p.at(path).disown(describe(p.Path)))
	}
	return ids, err
}

// takeOne returns "" for a snapshot that turns out to have no changes.
func (p Project) takeOne(former Project, id string) (string, error) {
	run, err := former.load(id) // one that was killed has yet to be compared with the project
	switch {
	case run.unrecorded(err):
		return "", nil
	case err != nil:
		return "", err
	case !run.Ended():
		return "", store.ErrLocked
	}
	if id, err = p.nextID(seriesOf(id), numberOf(id)); err != nil {
		return "", err
	}
	return id, os.Rename(run.dir(), p.dir().Run(id))
}

// disown forgets a directory that has left the project's path. If none has come in its place, what
// was kept to make its next snapshot quick goes too.
func (p Project) disown(d Directory) error {
	was := p.identity()
	was.Earlier = slices.DeleteFunc(was.Earlier, func(other Directory) bool { return other == d })
	if was.Directory == d {
		was.Directory = Directory{}
	}
	err := store.Write(p.dir().Identity(), was)
	if _, gone := os.Lstat(p.Path); gone == nil {
		return err
	}
	isSlot := func(name string, _ time.Time) bool { return seriesOf(name) == Snapshots }
	return errors.Join(err, RemoveCopies([]store.ProjectDir{p.dir()}, false, isSlot, nil))
}

// Gone returns the projects that asb has state for, and whose directories no longer exist.
func (p Project) Gone() (gone []Project) {
	for _, dir := range p.State.Projects() {
		known, _ := store.Read[struct{ Path string }](dir.Memory(), math.MaxInt)
		_, err := os.Lstat(known.Path)
		if errors.Is(err, fs.ErrNotExist) && known.Path != host.NoProject && p.State.Project(known.Path) == dir {
			other := p
			other.Path = known.Path
			gone = append(gone, other)
		}
	}
	return gone
}

// readAll returns the runs and snapshots that can be read, and leaves a killed one as it is.
func (p Project) readAll() (list []*Run) {
	for _, s := range []Series{Runs, Snapshots} {
		ids, _ := p.IDs(s)
		for _, id := range ids {
			if run, err := p.read(id); err == nil {
				list = append(list, run)
			}
		}
	}
	return list
}

// Unapplied returns the records with work that exists nowhere else, and leaves a killed run as it is.
func (p Project) Unapplied(series ...Series) (list []*Run) {
	for _, s := range series {
		ids, _ := p.IDs(s)
		for _, id := range ids {
			run, err := p.read(id)
			if err == nil && run.reconsider() == nil && (run.UnappliedWork || !run.Ended()) {
				list = append(list, run)
			}
		}
	}
	return list
}
