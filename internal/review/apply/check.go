// Package apply brings changes into a project. Check finds the conflicts and writes nothing. Write
// replaces only what Check found, each file in one step, and can be repeated after a kill.
package apply

import (
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/nofollow"
	"asb/internal/review"
)

// A Conflict is a change that cannot be applied without harm to what is in the project.
type Conflict struct {
	review.Change
	Reason string      `json:"reason"`
	From   review.Name `json:"from,omitempty"` // of an undo: where the version that was not written is kept
}

// A Step is a change, and what its path was found to hold.
type Step struct {
	review.Change
	Found review.State
	info  nofollow.Info
}

// Done reports whether the project already has the change.
func (s Step) Done() bool { return s.Found == s.New }

// An Application is a list of changes that was checked against the project.
type Application struct {
	Conflicts []Conflict
	Steps     []Step

	set      *review.Set
	project  *nofollow.Dir
	cursor   nofollow.Cursor // in project
	staging  *nofollow.Dir   // during Write, if it can be opened
	byPath   map[string]review.Change
	deletion map[string]nofollow.Info // by path in lower case
	blockers map[string]string        // of the entries of each directory that was asked about
	closed   map[string]bool          // likewise, whether it cannot be written
}

// Check compares the project with what changes began from. It writes nothing. Close the result.
func Check(s *review.Set, changes []review.Change) (*Application, error) {
	project, err := s.OpenProject()
	if err != nil {
		return nil, err
	}
	a := &Application{set: s, project: project, cursor: nofollow.Cursor{Top: project}}
	a.checkAll(changes)
	return a, nil
}

// Force makes each change begin from whatever its path holds. What stays a conflict cannot be written at all.
func (a *Application) Force() {
	forced := make([]review.Change, len(a.Steps))
	for i, st := range a.Steps {
		st.Old = st.Found
		forced[i] = st.Change
	}
	a.checkAll(forced)
}

// SkipConflicts drops the changes that conflict, with those under them, and returns them.
func (a *Application) SkipConflicts() (skipped []Conflict) {
	for len(a.Conflicts) > 0 {
		skipped = append(skipped, a.Conflicts...)
		dropped := map[string]bool{}
		for _, c := range a.Conflicts {
			dropped[string(c.Path)] = true
		}
		var rest []review.Change
		for _, st := range a.Steps {
			if p := string(st.Path); dropped[p] || dropped[review.DirOf(p)] {
				dropped[p] = true
			} else {
				rest = append(rest, st.Change)
			}
		}
		a.checkAll(rest)
	}
	return skipped
}

func (a *Application) checkAll(changes []review.Change) {
	a.Conflicts, a.Steps, a.byPath, a.deletion = nil, nil, map[string]review.Change{}, map[string]nofollow.Info{}
	a.blockers, a.closed = map[string]string{}, map[string]bool{}
	defer a.cursor.Close()
	for _, c := range changes {
		a.byPath[string(c.Path)] = c
		if c.New.Kind != review.Nothing {
			continue
		}
		if info, err := a.lstat(string(c.Path)); err == nil {
			a.deletion[strings.ToLower(string(c.Path))] = info
		}
	}
	for _, c := range changes {
		st, reason := a.check(c)
		if a.Steps = append(a.Steps, st); reason != "" {
			a.Conflicts = append(a.Conflicts, Conflict{Change: c, Reason: reason})
		}
	}
}

// Close releases the project's directory.
func (a *Application) Close() error {
	a.cursor.Close()
	return a.project.Close()
}

// Empty reports whether no change was checked.
func (a *Application) Empty() bool { return len(a.Steps) == 0 }

// Pending returns the changes that the project does not have yet.
func (a *Application) Pending() []review.Change {
	var pending []review.Change
	for _, st := range a.Steps {
		if !st.Done() {
			pending = append(pending, st.Change)
		}
	}
	return pending
}

func (a *Application) lstat(rel string) (info nofollow.Info, err error) {
	err = a.cursor.At(rel, func(parent *nofollow.Dir, name string) error {
		info, err = parent.Lstat(name)
		return err
	})
	return info, err
}

func (a *Application) check(c review.Change) (st Step, conflict string) {
	st.Change = c
	err := a.cursor.At(string(c.Path), func(parent *nofollow.Dir, name string) (err error) {
		st.Found, st.info, err = readComparable(parent, name, c)
		return err
	})
	closedByRun := st.info.IsFile() && st.info.Perm() == c.New.Perm && st.info.Perm() != c.Old.Perm
	switch {
	case nofollow.Absent(err), err == nil && a.underOldSpelling(c, st.info):
		st.Found = review.State{}
		if blocker := a.blocker(string(c.Path)); blocker != "" && c.New.Kind != review.Nothing {
			return st, blocker + " is now a link or a file in the project"
		}
	case errors.Is(err, fs.ErrPermission) && closedByRun:
		st.Found = c.New // the run made it unreadable, and an apply that was cut short has written it
	case err != nil:
		return st, "it cannot be read in the project: " + err.Error()
	}
	if conflict = a.judge(st); conflict == "" && a.isShutOut(st) {
		conflict = "its directory is now read-only in the project"
	}
	return st, conflict
}

// isShutOut reports whether the step must write in a directory that is closed.
func (a *Application) isShutOut(st Step) bool {
	onlyMode := st.Found.Kind == review.Directory && st.New.Kind == review.Directory
	return !onlyMode && !st.Done() && a.isClosed(review.DirOf(string(st.Path)))
}

// isClosed reports whether dir cannot be written and no change opens it, or it would have to be made in such a one.
func (a *Application) isClosed(dir string) bool {
	closed, known := a.closed[dir]
	if known {
		return closed
	}
	_, listed := a.byPath[dir]
	err := unix.Access(a.project.Path(dir), unix.W_OK)
	closed = errors.Is(err, unix.EACCES) && !listed
	if parent := review.DirOf(dir); errors.Is(err, unix.ENOENT) && parent != dir {
		closed = a.isClosed(parent)
	}
	a.closed[dir] = closed
	return closed
}

// readComparable returns the state of an entry, under the kind of id by which it matches a side of
// the change if it can.
func readComparable(parent *nofollow.Dir, name string, c review.Change) (review.State, nofollow.Info, error) {
	found, info, err := review.ReadState(io.Discard, parent, name)
	if err != nil || found.Kind != review.File || found.ID == c.Old.ID || found.ID == c.New.ID {
		return found, info, err
	}
	for _, side := range []review.State{c.Old, c.New} {
		if side.Kind == review.File && review.IsSparse(side.ID) != review.IsSparse(found.ID) {
			return review.ReadStateLike(io.Discard, parent, name, side.ID)
		}
	}
	return found, info, nil
}

func (a *Application) judge(st Step) string {
	switch found := st.Found.Kind; {
	case st.Done(), found == review.Directory && st.New.Kind == review.Directory:
	case found == review.Directory && st.Old.Kind == review.Directory:
		if stays := a.survivor(string(st.Path)); stays != "" && st.New.Kind != review.Nothing {
			return "the run replaced this directory, but " + stays + " would stay in it"
		}
	case st.Found == st.Old:
	case found == review.Nothing && (st.Old.Kind == review.Directory || st.New.Kind == review.Directory):
		// The user, or an apply that was cut short, has done the first half.
	case found == review.Nothing:
		return "it was deleted in the project since the run began"
	case st.Old.Kind == review.Nothing:
		return "it was created in the project too"
	case st.Merging == review.Overlaps:
		return "it changed in the project since the run began, and your edits overlap the run's"
	default:
		return "it changed in the project since the run began"
	}
	return ""
}

// underOldSpelling reports whether a new path only seems to exist, because the file system ignores
// case and the run renamed "readme" to "README".
func (a *Application) underOldSpelling(c review.Change, found nofollow.Info) bool {
	deleted, ok := a.deletion[strings.ToLower(string(c.Path))]
	return ok && c.Old.Kind == review.Nothing && deleted.Inode == found.Inode
}

// blocker returns the parent of rel that is no directory and that no change turns into one.
func (a *Application) blocker(rel string) string {
	dir := review.DirOf(rel)
	found, known := a.blockers[dir]
	if known || dir == "." {
		return found
	}
	info, err := a.lstat(dir)
	if err != nil {
		found = a.blocker(dir)
	} else if !info.IsDir() && a.byPath[dir].New.Kind != review.Directory {
		found = dir
	}
	a.blockers[dir] = found
	return found
}

// survivor returns a path under the directory rel that no change deletes.
func (a *Application) survivor(rel string) string {
	dir, err := a.project.Sub(rel)
	if err != nil {
		return ""
	}
	names, _ := dir.Names()
	dir.Close()
	for _, name := range names {
		if _, deleted := a.byPath[review.Join(rel, name)]; !deleted {
			return review.Join(rel, name)
		}
		if stays := a.survivor(review.Join(rel, name)); stays != "" {
			return stays
		}
	}
	return ""
}
