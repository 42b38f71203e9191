package review

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

// A Restoring says which of a snapshot's changes to undo, or to make again.
type Restoring struct {
	Choice
	Again         bool
	SkipConflicts bool
	Due           func(Name) bool // false for a path that was restored earlier, and is the user's now
	Controls      bool            // asb's protections had passed the control files that would be written
	KeepObjects   bool            // other work may be built on the command's commits

	// To undo an apply, the Set is what KeepReplaced saved, and these are the run's own and its refs.
	Run      *Set
	Branches []Arrival
}

// A Restored is what a Restoration does. A path outside the project is absolute.
type Restored struct {
	Changes   []Change    `json:"changes"` // to the work tree
	Refs      []RefChange `json:"refs"`
	GitFiles  int         `json:"gitFiles"`
	Conflicts []Conflict  `json:"conflicts"`
	Skipped   []Conflict  `json:"skipped"`
	Left      []Leftover  `json:"left"` // as it is; From is the version that was not written
}

// A Restoration is a Restoring that was checked against the project. It writes a control file of git's
// only if Controls is set, never makes a hook again, and never writes a protected or a hidden path.
type Restoration struct {
	Restored
	Paths []Name // all that it covers

	Restoring
	git   gitChanges
	roots []*rootRestoration
}

// A rootRestoration is the part of a Restoration that lies under one root.
type rootRestoration struct {
	*Restoration
	opener
	set     *Set
	prefix  string // of the paths that are shown
	files   map[Name]gitChange
	changes []Change
	inUse   map[Name]bool // the repositories that may still need every object
}

// Restore checks how against the project. It writes nothing. Close the result.
func (s *Set) Restore(how Restoring) (r *Restoration, err error) {
	r = &Restoration{
		Restoring: how,
		Restored:  Restored{[]Change{}, []RefChange{}, 0, []Conflict{}, []Conflict{}, []Leftover{}},
	}
	if how.Run != nil {
		r.git = how.Run.arrivals(how.Branches)
	} else if r.git, err = loadGitChanges(s.dir); err != nil {
		return nil, err
	}
	for _, left := range s.Leftovers {
		if how.Covers(Change{Path: left.Path}) && !how.Again && how.Run == nil {
			r.Left = append(r.Left, left)
		}
	}
	trees := r.git.Trees
	if len(trees) == 0 || trees[0].Name != treeName {
		trees = append([]gitTree{{Name: treeName}}, trees...)
	}
	for _, t := range trees {
		if err := r.add(s, t); err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Roots returns the directories under which Write writes.
func (r *Restoration) Roots() (dirs []string) {
	for _, root := range r.roots {
		dirs = append(dirs, string(root.set.Project))
	}
	return dirs
}

// Written returns the absolute paths that Write is to give their kept state.
func (r *Restoration) Written() map[string]bool {
	paths := map[string]bool{}
	for _, root := range r.roots {
		for _, c := range root.changes {
			paths[root.set.inProject(c)] = true
		}
	}
	return paths
}

// Close leaves what was closed to its owner as it was found, unless it was written.
func (r *Restoration) Close() {
	for _, root := range r.roots {
		root.closeAgain()
		root.root.Close()
	}
}

func (r *Restoration) add(s *Set, t gitTree) (err error) {
	set := &Set{Project: cmp.Or(t.Host, s.Project), dir: rootDir(s.dir, t.Name), reversed: !r.Again}
	root := &rootRestoration{
		Restoration: r,
		set:         set,
		prefix:      string(t.Host),
		files:       map[Name]gitChange{},
		inUse:       map[Name]bool{},
	}
	if root.root, err = set.openProject(); err != nil {
		return err
	}
	r.roots = append(r.roots, root)
	if t.Host == "" {
		set.Changes = slices.Clone(s.Changes)
	}
	for _, c := range t.Changes {
		root.files[c.Path] = c
		if c.GitDir != "" {
			set.Changes = append(set.Changes, c.Change)
		}
	}
	slices.SortFunc(set.Changes, byPath)
	root.choose()
	if err := root.settleGit(t); err != nil {
		return err
	}
	return root.report()
}

func byPath(a, b Change) int { return cmp.Compare(a.Path, b.Path) }

func (r *rootRestoration) shown(rel Name) Name { return Name(path.Join(r.prefix, string(rel))) }

// wants takes .git to stand for a git directory outside the project too.
func (r *rootRestoration) wants(rel Name) bool {
	asked := rel
	if r.prefix != "" {
		asked = ".git/" + rel
	}
	return r.Covers(Change{Path: asked}) && r.Due(r.shown(rel))
}

// choose picks the changes, each turned the way that it is to go.
func (r *rootRestoration) choose() {
	wanted := map[Name]bool{} // repositories
	for i := range r.set.Changes {
		c := &r.set.Changes[i]
		if r.Run != nil && c.Old.hasContent() && !fspath.Exists(r.set.NewVersion(*c)) { // an older asb applied it
			c.Withheld = "a file whose earlier version is gone"
		}
		if !r.Again {
			c.Old, c.New, c.Insertions, c.Deletions, c.Runs = c.New, c.Old, c.Deletions, c.Insertions, ""
		}
		file := r.files[c.Path]
		if file.Role == controlFile && c.New.hasContent() &&
			(!r.Controls || r.Again && strings.Contains("/"+string(c.Path), "/hooks/")) {
			c.Withheld = cmp.Or(c.Withheld, "a file that tells git what to run")
		}
		switch wants := r.wants(c.Path); {
		case wants && c.Withheld == "":
			wanted[file.Repository] = true
		case wants && c.Status() != 0 && file.Role != minorFile:
			r.leave(*c)
		}
		if (c.Withheld != "" || !r.wants(c.Path)) && (file.Role == refFile || file.Role == stateFile) {
			r.inUse[file.Repository] = true
		}
	}
	r.changes = r.set.PickFunc(func(c Change) bool {
		file := r.files[c.Path] // a ref or an index is no use without its objects
		return c.Withheld == "" &&
			(r.wants(c.Path) || file.Role == objectFile && c.New.Kind != Nothing && wanted[file.Repository])
	})
	for i, c := range r.changes {
		r.Paths = append(r.Paths, r.shown(c.Path))
		info, err := nofollow.Lstat(r.root.Path(string(c.Path)))
		if err == nil && (info.Perm() == c.Old.Perm || info.Perm() == c.Old.Perm|0o400) {
			r.open(string(c.Path), info)
			r.changes[i].Old.Perm = readable(info)
		}
	}
}

func (r *rootRestoration) leave(c Change) {
	left := Leftover{Path: r.shown(c.Path), Reason: c.Withheld}
	if c.New.hasContent() && fspath.Exists(r.set.NewVersion(c)) {
		left.From = Name(r.set.NewVersion(c))
	}
	r.Left = append(r.Left, left)
}

// settleGit resolves the conflicts in git's files that are none, and keeps the objects that are in use.
func (r *rootRestoration) settleGit(t gitTree) error {
	a, err := r.set.Check(r.changes)
	if err != nil {
		return err
	}
	defer a.Close()
	conflicts, checked := map[Name]bool{}, map[Name]bool{}
	for _, c := range a.Conflicts {
		conflicts[c.Path] = true
	}
	r.changes = nil
	for _, st := range a.steps {
		switch file := r.files[st.Path]; {
		case !conflicts[st.Path] || file.GitDir == "":
		case file.Role == objectFile && st.found.Kind == Nothing, file.isIndex() && r.onlyRefreshed(file):
			st.Old, conflicts[st.Path] = st.found, false
		case file.Role == objectFile || file.Role == minorFile:
			continue
		}
		checked[st.Path] = !conflicts[st.Path]
		r.changes = append(r.changes, st.Change)
	}
	for _, index := range t.Indexes {
		checked[index.Path] = checked[index.Path] || index.New.ID != "" && index.New.ID == staged(index, r.root, r.root)
	}
	repacked := r.findUse(checked)
	if err := r.settleRefs(t.Refs, repacked, checked); err != nil {
		return err
	}
	r.changes = slices.DeleteFunc(r.changes, func(c Change) bool {
		return r.removesObject(c) && (r.KeepObjects || r.inUse[r.files[c.Path].Repository])
	})
	return nil
}

func (r *rootRestoration) removesObject(c Change) bool {
	return r.files[c.Path].Role == objectFile && c.New.Kind == Nothing
}

// onlyRefreshed reports whether an index stages what is expected, as it does after git status.
func (r *rootRestoration) onlyRefreshed(index gitChange) bool {
	expected, err := nofollow.OpenTree(r.set.OldVersion(Change{}))
	if err != nil {
		return false
	}
	defer expected.Close()
	return sameEntries(index, expected, r.root)
}

// findUse notes the repositories in which something else was written since the command ended. It
// returns those in which that is packed-refs.
func (r *rootRestoration) findUse(checked map[Name]bool) map[Name]bool {
	repacked := map[Name]bool{}
	for _, file := range r.files {
		repository := file.Repository
		if _, seen := repacked[repository]; seen || file.GitDir == "" {
			continue
		}
		repacked[repository] = false
		top := r.root.Path(string(repository))
		_ = filepath.WalkDir(top, func(full string, entry fs.DirEntry, err error) error {
			inside := strings.TrimPrefix(full, top+"/")
			if err != nil || inside == "modules" && entry.IsDir() {
				r.inUse[repository] = r.inUse[repository] || err != nil && !nofollow.Absent(err)
				return filepath.SkipDir
			}
			if entry.IsDir() || checked[Name(path.Join(string(repository), inside))] ||
				fspath.WithinAny(inside, []string{"config", "hooks"}) {
				return nil
			}
			info, err := nofollow.Lstat(full)
			if err != nil || info.Changed > r.git.Scanned.UnixNano() {
				r.inUse[repository] = true
				repacked[repository] = repacked[repository] || inside == "packed-refs"
			}
			return nil
		})
	}
	return repacked
}

func (r *rootRestoration) report() error {
	slices.SortFunc(r.changes, byPath)
	a, err := r.set.Check(r.changes)
	if err != nil {
		return err
	}
	defer a.Close()
	conflicts := a.Conflicts
	a.SkipConflicts()
	for _, c := range conflicts {
		r.conflict(c.Change, c.Reason)
	}
	r.changes = nil
	for _, st := range a.steps {
		r.changes = append(r.changes, st.Change)
		switch file := r.files[st.Path]; {
		case st.done():
		case file.GitDir == "":
			r.Changes = append(r.Changes, st.Change)
		case st.Status() != 0 && file.Role != refFile:
			r.GitFiles++
		}
	}
	return nil
}

func (r *rootRestoration) conflict(c Change, reason string) {
	c.Path = r.shown(c.Path)
	r.Paths = slices.DeleteFunc(r.Paths, func(p Name) bool { return fspath.Within(p, c.Path) })
	found := Conflict{
		c,
		strings.NewReplacer("since the run began", "afterwards", "the run replaced this directory", "this directory has to go").
			Replace(reason),
	}
	if r.SkipConflicts {
		r.Skipped = append(r.Skipped, found)
	} else {
		r.Conflicts = append(r.Conflicts, found)
	}
}

// Write makes the changes. Objects arrive first and go last, so that no ref lacks its commit
// meanwhile. If it fails or is killed, Restore and Write again finish the work.
func (r *Restoration) Write() error {
	for _, root := range r.roots {
		indexes := slices.DeleteFunc(
			slices.Clone(root.changes),
			func(c Change) bool { return !root.files[c.Path].isIndex() || c.New.Kind != File },
		)
		for i, inPass := range []func(Change) bool{
			func(c Change) bool { return root.files[c.Path].Role == objectFile && c.New.Kind != Nothing },
			func(c Change) bool { return !root.removesObject(c) },
			func(Change) bool { return true },
		} {
			if err := root.writePass(inPass, i == 2); err != nil {
				return err
			}
		}
		root.opened = nil
		for _, index := range indexes {
			if err := root.restoreTime(index); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreTime gives an index its time back. Git reads a file that is no older than the index, and
// trusts the size and times of any other, so a newer index can hide an edit from git status.
func (r *rootRestoration) restoreTime(index Change) error {
	kept, err := nofollow.Lstat(r.set.NewVersion(index))
	if err != nil {
		return err
	}
	return r.root.At(
		string(index.Path),
		func(parent *nofollow.Dir, name string) error { return parent.SetModified(name, kept.Modified) },
	)
}

// writePass leaves to the last pass what an earlier one cannot do yet, and the closing of directories.
func (r *rootRestoration) writePass(inPass func(Change) bool, last bool) error {
	changes := slices.DeleteFunc(slices.Clone(r.changes), func(c Change) bool {
		return !inPass(c) || !last && c.New.Kind == Directory && c.Old.Kind == Directory && c.Old.Perm&0o700 == 0o700
	})
	for i := 0; i < len(changes) && !last; i++ {
		if changes[i].New.Kind == Directory {
			changes[i].New.Perm |= 0o700
		}
	}
	a, err := r.set.Check(changes)
	if err != nil {
		return err
	}
	defer a.Close()
	if !last {
		a.SkipConflicts()
	}
	written, err := a.Write()
	slices.Sort(written)
	r.changes = slices.DeleteFunc(r.changes, func(c Change) bool {
		_, done := slices.BinarySearch(written, c.Path)
		return done && c.New.Kind != Directory && (c.Old.Kind != Directory || c.New.Kind != Nothing)
	})
	return err
}
