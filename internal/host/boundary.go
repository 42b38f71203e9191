package host

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/store"
	"asb/internal/tool/known"
)

const originVersion = 1

// An origin is how a project began. Like its memory, it is out of every sandbox's reach.
type origin struct {
	SchemaVersion int      `json:"schemaVersion"`
	Package       bool     `json:"package,omitempty"` // a manifest has marked its top
	Empty         bool     `json:"empty,omitempty"`   // it was, before its first command
	Outer         nameList `json:"outer,omitempty"`   // the projects in which a sandbox made it
}

// A boundary finds where a project ends, by the marks of its top: a .git, or else a manifest.
type boundary struct {
	state   store.Dir
	written exposure.History
}

// A mark is what one directory on the way up says of itself.
type mark int

const (
	unmarked mark = iota
	doubtful      // a sandbox may have put the mark above the user's own files, to reach them later
	marked
)

// find guarantees that nothing that a sandbox wrote makes the project of cwd hold more of the user's files: a
// mark that a sandbox may have made counts only within a marked project, or on a directory that began empty.
// Removing a mark that asb has seen changes nothing.
func (b boundary) find(cwd, home string) (Project, error) {
	var dirs []string
	for dir := cwd; dir != "/" && !fspath.Within(home, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	project := Project{Path: cwd, Cwd: cwd}
	for _, markOf := range []func(dir, cwd string) (mark, error){b.byGit, b.byManifest} {
		nearest := ""
		for _, dir := range dirs {
			m, err := markOf(dir, cwd)
			if err != nil {
				return Project{}, err
			}
			if m != unmarked && nearest == "" {
				nearest = dir
			}
			if m == marked {
				return Project{Path: nearest, Cwd: cwd}, nil
			}
		}
		if project.Ignored == "" {
			project.Ignored = nearest
		}
	}
	return project, nil
}

func (b boundary) byGit(dir, cwd string) (mark, error) {
	remembered, err := readMemory(b.state, dir)
	switch {
	case err == nil && (remembered.WorkTree || dir == cwd):
		return marked, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return unmarked, err
	case !hasGit(dir):
		return b.lostGit(dir), nil
	case !b.written.MayHaveMade(filepath.Join(dir, ".git")) || (err != nil && b.usersRepository(dir)):
		return marked, nil
	case b.partOfEnclosing(dir):
		return unmarked, nil
	}
	return b.planted(dir, cwd), nil
}

// lostGit keeps a repository of the user's a project after a sandbox may have removed its .git.
func (b boundary) lostGit(dir string) mark {
	if b.written.MayHaveChanged(dir) && b.usersRepository(dir) {
		return marked
	}
	return unmarked
}

// partOfEnclosing reports whether dir is a linked worktree or a submodule within a work tree. Its .git is a
// file, by which a sandbox could choose whose settings and home it gets as a project.
func (b boundary) partOfEnclosing(dir string) bool {
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err == nil && info.IsDir() {
		return false
	}
	_, outer, found := enclosingMemory(b.state, dir)
	return found && outer.WorkTree
}

func (b boundary) usersRepository(dir string) bool {
	for parent := range fspath.Parents(dir) {
		if outer, err := readMemory(b.state, parent); err == nil && slices.Contains(outer.Repositories, dir) {
			return true
		}
	}
	return false
}

func (b boundary) byManifest(dir, cwd string) (mark, error) {
	o, err := b.readOrigin(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unmarked, err
	}
	found := manifestsIn(dir)
	switch {
	case o.Package || slices.ContainsFunc(found, b.usersOwn):
		return marked, nil
	case found == nil:
		return unmarked, nil
	}
	return b.planted(dir, cwd), nil
}

func (b boundary) usersOwn(path string) bool { return !b.written.MayHaveMade(path) }

// planted judges a mark that a sandbox may have made.
func (b boundary) planted(dir, cwd string) mark {
	if o, _ := b.readOrigin(dir); dir == cwd || b.written.BornInSandbox(dir) {
		return marked
	} else if o.Empty && !b.holdsProjects(dir) {
		return marked
	}
	return doubtful
}

// holdsProjects reports whether a directory that began empty has become one such as ~/src.
func (b boundary) holdsProjects(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		child := filepath.Join(dir, e.Name())
		return e.IsDir() && (hasGit(child) || fspath.Exists(b.state.Project(child).Memory()))
	})
}

func manifestsIn(dir string) (found []string) {
	for _, name := range known.Manifests() {
		if path := filepath.Join(dir, name); fspath.Exists(path) && !anyoneCanMark(dir) {
			found = append(found, path)
		}
	}
	return found
}

// hasGit reports whether dir is the top of a work tree.
func hasGit(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil && !anyoneCanMark(dir)
}

// anyoneCanMark is true of a directory such as /tmp.
func anyoneCanMark(dir string) bool {
	var st unix.Stat_t
	if unix.Stat(dir, &st) != nil {
		return true
	}
	usersOwn := int(st.Uid) == os.Getuid() && dir != "/tmp"
	return !usersOwn && st.Mode&unix.S_ISVTX != 0
}

func (b boundary) readOrigin(dir string) (origin, error) {
	return store.Read[origin](b.state.Project(dir).Origin(), originVersion)
}

// originOf returns what is stored, or else what would be.
func (b boundary) originOf(dir string) (o origin, stored bool) {
	if o, err := b.readOrigin(dir); err == nil {
		return o, true
	}
	o.SchemaVersion = originVersion
	if b.madeInside(dir) {
		for parent := range fspath.Parents(dir) {
			if fspath.Exists(b.state.Project(parent).Memory()) {
				o.Outer = append(o.Outer, parent)
			}
		}
	}
	return o, false
}

// madeInside reports whether dir may be a project of its own only by what a sandbox did.
func (b boundary) madeInside(dir string) bool {
	if !b.written.EverLent(dir) {
		return false
	}
	if hasGit(dir) {
		return !b.usersOwn(filepath.Join(dir, ".git")) && !b.usersRepository(dir)
	}
	found := manifestsIn(dir)
	return b.written.BornInSandbox(dir) || (found != nil && !slices.ContainsFunc(found, b.usersOwn))
}

// rememberOrigin comes before a project's command starts.
func rememberOrigin(state store.Dir, dir string, workTree bool) error {
	if dir == NoProject {
		return nil
	}
	b := boundary{state, exposure.Read(state)}
	o, stored := b.originOf(dir)
	if !stored {
		entries, err := os.ReadDir(dir)
		o.Empty = err == nil && len(entries) == 0
	}
	promoted := false
	if !workTree && !o.Package {
		found := manifestsIn(dir)
		promoted = slices.ContainsFunc(found, b.usersOwn) || (found != nil && b.written.BornInSandbox(dir))
	}
	if o.Package = o.Package || promoted; stored && !promoted {
		return nil
	}
	return store.Write(state.Project(dir).Origin(), o)
}
