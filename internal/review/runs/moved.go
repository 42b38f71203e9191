package runs

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/store"
)

// An identity tells a project's directory from any other, under whatever name. An inode alone
// does not, since a new directory often gets that of one just removed.
type identity struct {
	SchemaVersion int         `json:"schemaVersion"`
	Path          review.Name `json:"path"`
	Inode         uint64      `json:"inode"`
	Born          int64       `json:"born"`
}

func identityOf(path review.Name) identity {
	info, _ := nofollow.Lstat(string(path)) // one that is gone matches none
	return identity{recordVersion, path, info.Inode, exposure.Born(string(path)).UnixNano()}
}

func (p Project) known() bool {
	stored, _ := store.Read[identity](p.dir().Identity(), recordVersion)
	return stored == identityOf(review.Name(p.Path))
}

func (p Project) noteIdentity() error {
	if p.known() {
		return nil
	}
	return store.Write(p.dir().Identity(), identityOf(review.Name(p.Path)))
}

// FormerPath returns the path under which the project had runs before it was renamed, or "".
func (p Project) FormerPath() string {
	if p.known() {
		return ""
	}
	now := identityOf(review.Name(p.Path))
	for _, dir := range p.State.Projects() {
		was, err := store.Read[identity](dir.Identity(), recordVersion)
		if err == nil && was.Inode == now.Inode && was.Born == now.Born && was != identityOf(was.Path) {
			return string(was.Path)
		}
	}
	return ""
}

// Adopt takes over the runs and snapshots that the project had at another path, and returns their
// ids here. One keeps its number if that is free. Those that still run stay, for the next time.
func (p Project) Adopt(path string) (ids []string, err error) {
	former := p
	former.Path = path
	lock, err := p.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	copies, _ := filepath.Glob(former.dir().Copy("*/run"))
	for _, holder := range copies { // a run that was killed has yet to be compared with the project
		if lease, err := former.lease(filepath.Dir(holder)); err == nil {
			_ = lease.Copy.MoveTo(review.Name(p.Path)) // List reports a copy that is no use
			lease.Close()
		}
	}
	list, broken := former.List(Runs, Snapshots)
	err = os.MkdirAll(p.dir().Run(""), 0o700)
	for i := 0; i < len(list) && err == nil; i++ {
		if !list[i].Ended() {
			return ids, nil
		}
		var id string
		if id, err = p.nextID(seriesOf(list[i].RunID), numberOf(list[i].RunID)); err == nil {
			ids, err = append(ids, id), os.Rename(list[i].dir(), p.dir().Run(id))
		}
	}
	if err == nil {
		err = errors.Join(p.noteIdentity(), os.RemoveAll(former.dir().Identity()))
	}
	return ids, errors.Join(append(broken, err)...)
}

// Gone returns the projects that asb has state for, and whose directories no longer exist.
func (p Project) Gone() (gone []Project) {
	for _, dir := range p.State.Projects() {
		known, _ := store.Read[struct{ Path string }](dir.Memory(), math.MaxInt)
		_, err := os.Lstat(known.Path)
		if errors.Is(err, fs.ErrNotExist) && p.State.Project(known.Path) == dir {
			other := p
			other.Path = known.Path
			gone = append(gone, other)
		}
	}
	return gone
}

// Unapplied returns the records with work that exists nowhere else, and leaves a killed run as it is.
func (p Project) Unapplied(series ...Series) (list []*Run) {
	for _, s := range series {
		ids, _ := p.IDs(s)
		for _, id := range ids {
			if run, err := p.read(id); err == nil && (run.UnappliedWork || !run.Ended()) {
				list = append(list, run)
			}
		}
	}
	return list
}
