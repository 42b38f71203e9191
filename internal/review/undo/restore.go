// Package undo takes back what a command did in place, or what an apply wrote, and can make it again.
package undo

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// A Restoring says which of a snapshot's changes to undo, or to make again.
type Restoring struct {
	review.Choice
	Again         bool
	SkipConflicts bool
	Due           func(review.Name) bool // false for a path that was restored earlier, and is the user's now
	Controls      bool                   // asb's protections had passed the control files that would be written
	KeepObjects   bool                   // other work may be built on the command's commits

	// To undo an apply, the Set is what KeepReplaced saved, and these are the run's own and its refs.
	Run      *review.Set
	Branches []review.Arrival
}

// A Restored is what a Restoration does. A path outside the project is absolute.
type Restored struct {
	Changes   []review.Change    `json:"changes"` // to the work tree
	Refs      []review.RefChange `json:"refs"`
	GitFiles  int                `json:"gitFiles"`
	Conflicts []apply.Conflict   `json:"conflicts"`
	Skipped   []apply.Conflict   `json:"skipped"`
	Left      []review.Leftover  `json:"left"` // as it is; From is the version that was not written
}

// A Restoration is a Restoring that was checked against the project. It writes a control file of git's
// only if Controls is set, never makes a hook again, and never writes a protected or a hidden path.
type Restoration struct {
	Restored
	Paths []review.Name // all that it covers

	Restoring
	git   review.GitChanges
	roots []*rootRestoration
}

// A rootRestoration is the part of a Restoration that lies under one root.
type rootRestoration struct {
	*Restoration
	review.Opener
	set     *review.Set
	prefix  string // of the paths that are shown
	files   map[review.Name]review.GitChange
	changes []review.Change
	inUse   map[review.Name]bool // the repositories that may still need every object
}

// Restore checks how against the project. It writes nothing. Close the result.
func Restore(s *review.Set, how Restoring) (r *Restoration, err error) {
	r = &Restoration{
		Restoring: how,
		Restored:  Restored{[]review.Change{}, []review.RefChange{}, 0, []apply.Conflict{}, []apply.Conflict{}, []review.Leftover{}},
	}
	if how.Run != nil {
		r.git = arrivals(how.Run, how.Branches)
	} else if r.git, err = review.LoadGitChanges(s.Dir); err != nil {
		return nil, err
	}
	for _, left := range s.Leftovers {
		if how.Covers(review.Change{Path: left.Path}) && !how.Again && how.Run == nil {
			r.Left = append(r.Left, left)
		}
	}
	trees := r.git.Trees
	if len(trees) == 0 || trees[0].Name != review.ProjectRoot {
		trees = append([]review.GitTree{{Name: review.ProjectRoot}}, trees...)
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
			paths[root.set.InProject(c)] = true
		}
	}
	return paths
}

// Close leaves what was closed to its owner as it was found, unless it was written.
func (r *Restoration) Close() {
	for _, root := range r.roots {
		root.CloseAgain()
		root.Root.Close()
	}
}

func (r *Restoration) add(s *review.Set, t review.GitTree) (err error) {
	set := &review.Set{Project: cmp.Or(t.Host, s.Project), Dir: review.RootDir(s.Dir, t.Name), Reversed: !r.Again}
	root := &rootRestoration{
		Restoration: r,
		set:         set,
		prefix:      string(t.Host),
		files:       map[review.Name]review.GitChange{},
		inUse:       map[review.Name]bool{},
	}
	if root.Root, err = set.OpenProject(); err != nil {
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
	slices.SortFunc(set.Changes, review.ByPath)
	root.choose()
	if err := root.settleGit(t); err != nil {
		return err
	}
	return root.report()
}

func (r *rootRestoration) shown(rel review.Name) review.Name {
	return review.Name(path.Join(r.prefix, string(rel)))
}

// wants takes .git to stand for a git directory outside the project too.
func (r *rootRestoration) wants(rel review.Name) bool {
	asked := rel
	if r.prefix != "" {
		asked = ".git/" + rel
	}
	return r.Covers(review.Change{Path: asked}) && r.Due(r.shown(rel))
}

// choose picks the changes, each turned the way that it is to go.
func (r *rootRestoration) choose() {
	wanted := map[review.Name]bool{} // repositories
	for i := range r.set.Changes {
		c := &r.set.Changes[i]
		if r.Run != nil && c.Old.HasContent() && !fspath.Exists(r.set.NewVersion(*c)) { // an older asb applied it
			c.Withheld = "a file whose earlier version is gone"
		}
		if !r.Again {
			c.Old, c.New, c.Insertions, c.Deletions, c.Runs = c.New, c.Old, c.Deletions, c.Insertions, ""
		}
		file := r.files[c.Path]
		if file.Role == git.ControlFile && c.New.HasContent() &&
			(!r.Controls || r.Again && strings.Contains("/"+string(c.Path), "/hooks/")) {
			c.Withheld = cmp.Or(c.Withheld, "a file that tells git what to run")
		}
		switch wants := r.wants(c.Path); {
		case wants && c.Withheld == "":
			wanted[file.Repository] = true
		case wants && c.Status() != 0 && file.Role != git.MinorFile:
			r.leave(*c)
		}
		if (c.Withheld != "" || !r.wants(c.Path)) && (file.Role == git.RefFile || file.Role == git.StateFile) {
			r.inUse[file.Repository] = true
		}
	}
	r.changes = r.set.PickFunc(func(c review.Change) bool {
		file := r.files[c.Path] // a ref or an index is no use without its objects
		return c.Withheld == "" &&
			(r.wants(c.Path) || file.Role == git.ObjectFile && c.New.Kind != review.Nothing && wanted[file.Repository])
	})
	for i, c := range r.changes {
		r.Paths = append(r.Paths, r.shown(c.Path))
		info, err := nofollow.Lstat(r.Root.Path(string(c.Path)))
		if err == nil && (info.Perm() == c.Old.Perm || info.Perm() == c.Old.Perm|0o400) {
			r.Open(string(c.Path), info)
			r.changes[i].Old.Perm = review.Readable(info)
		}
	}
}

func (r *rootRestoration) leave(c review.Change) {
	left := review.Leftover{Path: r.shown(c.Path), Reason: c.Withheld}
	if c.New.HasContent() && fspath.Exists(r.set.NewVersion(c)) {
		left.From = review.Name(r.set.NewVersion(c))
	}
	r.Left = append(r.Left, left)
}

// settleGit resolves the conflicts in git's files that are none, and keeps the objects that are in use.
func (r *rootRestoration) settleGit(t review.GitTree) error {
	a, err := apply.Check(r.set, r.changes)
	if err != nil {
		return err
	}
	defer a.Close()
	conflicts, checked := map[review.Name]bool{}, map[review.Name]bool{}
	for _, c := range a.Conflicts {
		conflicts[c.Path] = true
	}
	r.changes = nil
	for _, st := range a.Steps {
		switch file := r.files[st.Path]; {
		case !conflicts[st.Path] || file.GitDir == "":
		case file.Role == git.ObjectFile && st.Found.Kind == review.Nothing, file.IsIndex() && r.onlyRefreshed(file):
			st.Old, conflicts[st.Path] = st.Found, false
		case file.Role == git.ObjectFile || file.Role == git.MinorFile:
			continue
		}
		checked[st.Path] = !conflicts[st.Path]
		r.changes = append(r.changes, st.Change)
	}
	for _, index := range t.Indexes {
		checked[index.Path] = checked[index.Path] || index.New.ID != "" && index.New.ID == review.Staged(index, r.Root, r.Root)
	}
	repacked := r.findUse(checked)
	if err := r.settleRefs(t.Refs, repacked, checked); err != nil {
		return err
	}
	r.changes = slices.DeleteFunc(r.changes, func(c review.Change) bool {
		return r.removesObject(c) && (r.KeepObjects || r.inUse[r.files[c.Path].Repository])
	})
	return nil
}

func (r *rootRestoration) removesObject(c review.Change) bool {
	return r.files[c.Path].Role == git.ObjectFile && c.New.Kind == review.Nothing
}

// onlyRefreshed reports whether an index stages what is expected, as it does after git status.
func (r *rootRestoration) onlyRefreshed(index review.GitChange) bool {
	expected, err := nofollow.OpenTree(r.set.OldVersion(review.Change{}))
	if err != nil {
		return false
	}
	defer expected.Close()
	return review.SameEntries(index, expected, r.Root)
}

// findUse notes the repositories in which something else was written since the command ended. It
// returns those in which that is packed-refs.
func (r *rootRestoration) findUse(checked map[review.Name]bool) map[review.Name]bool {
	repacked := map[review.Name]bool{}
	for _, file := range r.files {
		repository := file.Repository
		if _, seen := repacked[repository]; seen || file.GitDir == "" {
			continue
		}
		repacked[repository] = false
		top := r.Root.Path(string(repository))
		_ = filepath.WalkDir(top, func(full string, entry fs.DirEntry, err error) error {
			inside := strings.TrimPrefix(full, top+"/")
			if err != nil || inside == "modules" && entry.IsDir() {
				r.inUse[repository] = r.inUse[repository] || err != nil && !nofollow.Absent(err)
				return filepath.SkipDir
			}
			if entry.IsDir() || checked[review.Name(path.Join(string(repository), inside))] ||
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
	slices.SortFunc(r.changes, review.ByPath)
	a, err := apply.Check(r.set, r.changes)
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
	for _, st := range a.Steps {
		r.changes = append(r.changes, st.Change)
		switch file := r.files[st.Path]; {
		case st.Done():
		case file.GitDir == "":
			r.Changes = append(r.Changes, st.Change)
		case st.Status() != 0 && file.Role != git.RefFile:
			r.GitFiles++
		}
	}
	return nil
}

func (r *rootRestoration) conflict(c review.Change, reason string) {
	c.Path = r.shown(c.Path)
	r.Paths = slices.DeleteFunc(r.Paths, func(p review.Name) bool { return fspath.Within(p, c.Path) })
	found := apply.Conflict{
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
			func(c review.Change) bool { return !root.files[c.Path].IsIndex() || c.New.Kind != review.File },
		)
		for i, inPass := range []func(review.Change) bool{
			func(c review.Change) bool {
				return root.files[c.Path].Role == git.ObjectFile && c.New.Kind != review.Nothing
			},
			func(c review.Change) bool { return !root.removesObject(c) },
			func(review.Change) bool { return true },
		} {
			if err := root.writePass(inPass, i == 2); err != nil {
				return err
			}
		}
		root.Forget()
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
func (r *rootRestoration) restoreTime(index review.Change) error {
	kept, err := nofollow.Lstat(r.set.NewVersion(index))
	if err != nil {
		return err
	}
	return r.Root.At(
		string(index.Path),
		func(parent *nofollow.Dir, name string) error { return parent.SetModified(name, kept.Modified) },
	)
}

// writePass leaves to the last pass what an earlier one cannot do yet, and the closing of directories.
func (r *rootRestoration) writePass(inPass func(review.Change) bool, last bool) error {
	changes := slices.DeleteFunc(slices.Clone(r.changes), func(c review.Change) bool {
		return !inPass(c) || !last && c.New.Kind == review.Directory && c.Old.Kind == review.Directory && c.Old.Perm&0o700 == 0o700
	})
	for i := 0; i < len(changes) && !last; i++ {
		if changes[i].New.Kind == review.Directory {
			changes[i].New.Perm |= 0o700
		}
	}
	a, err := apply.Check(r.set, changes)
	if err != nil {
		return err
	}
	defer a.Close()
	if !last {
		a.SkipConflicts()
	}
	written, err := a.Write()
	slices.Sort(written)
	r.changes = slices.DeleteFunc(r.changes, func(c review.Change) bool {
		_, done := slices.BinarySearch(written, c.Path)
		return done && c.New.Kind != review.Directory && (c.Old.Kind != review.Directory || c.New.Kind != review.Nothing)
	})
	return err
}
