// Package undo takes back what a command did in place, or what an apply wrote, and can make it again.
//
// It replaces or removes a file only if that holds just what the set has a version of. It removes no
// object from a repository that stays, and gives a repository every object that the set has kept of
// it before it writes a ref or an index there.
package undo

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// A Restoring says which of a snapshot's changes to undo, or to make again. Ignored files that were
// deleted are restored even if the Choice does not take ignored ones.
type Restoring struct {
	review.Choice
	Again         bool
	SkipConflicts bool
	Due           func(review.Name) bool // false for a path that was restored earlier, and is the user's now
	Controls      bool                   // asb's protections had passed the control files that would be written
	Ended         time.Time              // of the command or the apply; what changed later is not its work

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
	Left      []review.Leftover  `json:"left"`    // as it is; From is the version that was not written
	Ignored   []review.Name      `json:"ignored"` // changed, and reverted only if ignored files are asked for
}

// A Restoration is a Restoring that was checked against the project. It writes a control file of git's
// only if Controls is set, never makes a hook again, and never writes a protected or a hidden path.
type Restoration struct {
	Restored
	Paths []review.Name // all that it covers

	how   Restoring
	roots []*root // the project is the first
}

// A root is the part of a Restoration that lies under the project, or under a git directory outside it.
type root struct {
	*Restoration
	review.Opener
	set    *review.Set // each change is turned the way that it is to go, and so is each of refs
	refs   []review.RefChange
	prefix string // of the paths that are shown
	files  map[review.Name]review.GitChange

	changes []review.Change        // what is still to be written
	altered map[review.Name]string // why each of the chosen changes that conflicts does so
	moving  []review.RefChange     // the refs that are to move

	stuck   map[review.Name]bool         // the repositories with a ref that cannot move, and whose commit is then named
	kept    map[review.Name]*keptObjects // by repository
	objects []objectPass
}

// Restore checks how against the project. It writes nothing. Close the result.
func Restore(s *review.Set, how Restoring) (*Restoration, error) {
	r := &Restoration{how: how, Restored: Restored{
		Changes: []review.Change{}, Refs: []review.RefChange{}, Conflicts: []apply.Conflict{},
		Skipped: []apply.Conflict{}, Left: []review.Leftover{}, Ignored: []review.Name{},
	}}
	if err := r.plan(s); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Restoration) plan(s *review.Set) error {
	trees, err := r.gitTrees(s)
	if err != nil {
		return err
	}
	for _, left := range s.Leftovers {
		if r.how.Covers(review.Change{Path: left.Path}) && !r.how.Again && r.how.Run == nil {
			r.Left = append(r.Left, left)
		}
	}
	for _, t := range trees {
		if err := r.add(s, t); err != nil {
			return err
		}
	}
	r.roots[0].keepDatabasesWhole(s.Leftovers)
	r.leaveWhatIsInUse()
	for _, root := range r.roots {
		root.spareObjects()
		if err := root.settleGit(); err != nil {
			return err
		}
		if err := root.report(); err != nil {
			return err
		}
	}
	return nil
}

// gitTrees returns the changes to git's files, with the project's first even if it has none.
func (r *Restoration) gitTrees(s *review.Set) ([]review.GitTree, error) {
	if r.how.Run != nil {
		return arrivals(r.how.Run, r.how.Branches), nil
	}
	changes, err := review.LoadGitChanges(s.Dir)
	if len(changes.Trees) > 0 {
		r.how.Ended = changes.Scanned
	}
	if len(changes.Trees) == 0 || changes.Trees[0].Name != review.ProjectRoot {
		return append([]review.GitTree{{Name: review.ProjectRoot}}, changes.Trees...), err
	}
	return changes.Trees, err
}

// Idle reports whether there is nothing to write or to note.
func (r *Restoration) Idle() bool {
	return len(r.Paths) == 0 && !slices.ContainsFunc(r.roots, func(root *root) bool {
		return slices.ContainsFunc(root.objects, func(pass objectPass) bool { return len(pass.changes) > 0 })
	})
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
		for _, kept := range root.kept {
			kept.close()
		}
		root.CloseAgain()
		root.Root.Close()
	}
}

// add chooses the changes under one root, and finds which of them conflict.
func (r *Restoration) add(s *review.Set, t review.GitTree) (err error) {
	set := &review.Set{Project: cmp.Or(t.Host, s.Project), Dir: review.RootDir(s.Dir, t.Name), Reversed: !r.how.Again}
	root := &root{
		Restoration: r, set: set, refs: slices.Clone(t.Refs), prefix: string(t.Host),
		files: map[review.Name]review.GitChange{}, kept: map[review.Name]*keptObjects{},
		stuck: map[review.Name]bool{},
	}
	if root.Root, err = set.OpenProject(); err != nil {
		return err
	}
	r.roots = append(r.roots, root)
	if t.Host == "" {
		set.Changes = slices.Clone(s.Changes)
	}
	for _, c := range t.Changes {
		if root.files[c.Path] = c; c.GitDir != "" {
			set.Changes = append(set.Changes, c.Change)
		}
	}
	slices.SortFunc(set.Changes, review.ByPath)
	root.turn()
	root.choose()
	return root.findAltered()
}

func (r *root) shown(rel review.Name) review.Name {
	return review.Name(path.Join(r.prefix, string(rel)))
}

// asked takes .git to stand for a git directory outside the project too.
func (r *root) asked(rel review.Name) bool {
	if r.prefix != "" {
		rel = ".git/" + rel
	}
	return r.how.Covers(review.Change{Path: rel})
}

// turn makes each change go the way that is wanted, and withholds those that must not be written.
func (r *root) turn() {
	for i := range r.set.Changes {
		c := &r.set.Changes[i]
		if r.how.Run != nil && c.Old.HasContent() && !fspath.Exists(r.set.NewVersion(*c)) {
			c.Withheld = "a file whose earlier version is gone"
		}
		if !r.how.Again {
			c.Old, c.New, c.Insertions, c.Deletions, c.Runs = c.New, c.Old, c.Deletions, c.Insertions, ""
		}
		hookAgain := r.how.Again && strings.Contains("/"+string(c.Path), "/hooks/")
		if r.files[c.Path].Role == git.ControlFile && c.New.HasContent() && (hookAgain || !r.how.Controls) {
			c.Withheld = cmp.Or(c.Withheld, "a file that tells git what to run")
		}
	}
	for i := 0; i < len(r.refs) && !r.how.Again; i++ {
		r.refs[i].Old, r.refs[i].New = r.refs[i].New, r.refs[i].Old
	}
}

// choose picks the changes that are asked for. Those of one database are picked all or none.
func (r *root) choose() {
	chosen := map[review.Name]bool{}
	for _, unit := range r.units(r.set.Changes) {
		if !slices.ContainsFunc(unit, func(c review.Change) bool { return r.asked(c.Path) }) {
			continue
		}
		taken := r.how.Ignored || r.isDefault(unit)
		for _, c := range unit {
			worthAWord := c.Status() != 0 && r.files[c.Path].Role != git.MinorFile
			switch {
			case !r.how.Due(r.shown(c.Path)):
			case c.Withheld != "" && worthAWord:
				r.leave(c, c.Withheld)
			case !taken && worthAWord:
				r.Ignored = append(r.Ignored, r.shown(c.Path))
			default:
				chosen[c.Path] = taken && c.Withheld == ""
			}
		}
	}
	r.changes = r.set.PickFunc(func(c review.Change) bool { return chosen[c.Path] })
	for i, c := range r.changes {
		info, err := nofollow.Lstat(r.Root.Path(string(c.Path)))
		if err == nil && (info.Perm() == c.Old.Perm || info.Perm() == c.Old.Perm|0o400) {
			r.Open(string(c.Path), info)
			r.changes[i].Old.Perm = review.Readable(info)
		}
	}
}

// isDefault reports whether a file or a database is restored though ignored files are not asked for:
// if git does not ignore it, or the command deleted it.
func (r *root) isDefault(unit []review.Change) bool {
	needsAsking := func(c review.Change) bool {
		deleted := c.Old.Kind == review.Nothing && r.files[c.Path].GitDir == ""
		return c.IgnoredAs != "" && !deleted
	}
	if main := unit[0]; main.Path == databaseOf(main) && main.Status() != 0 {
		return !needsAsking(main) // its journals follow it
	}
	return !slices.ContainsFunc(unit, func(c review.Change) bool {
		return needsAsking(c) && (c.Status() != 0 || len(unit) == 1)
	})
}

func (r *root) leave(c review.Change, why string) {
	r.Left = append(r.Left, review.Leftover{Path: r.shown(c.Path), Reason: why, From: r.wantedVersion(c)})
}

// wantedVersion returns where the content that the change would write is kept, or "".
func (r *root) wantedVersion(c review.Change) review.Name {
	if !c.New.HasContent() || !fspath.Exists(r.set.NewVersion(c)) {
		return ""
	}
	return review.Name(r.set.NewVersion(c))
}

func (r *root) drop(unwanted func(review.Change) bool) {
	r.changes = slices.DeleteFunc(r.changes, unwanted)
}

// waive drops changes that need not be made, and counts them as covered all the same.
func (r *root) waive(needless func(review.Change) bool) {
	r.drop(func(c review.Change) bool {
		if !needless(c) {
			return false
		}
		r.Paths = append(r.Paths, r.shown(c.Path))
		return true
	})
}

// findAltered notes the changes that conflict. An index that git has only refreshed does not.
func (r *root) findAltered() error {
	a, err := apply.Check(r.set, r.changes)
	if err != nil {
		return err
	}
	defer a.Close()
	r.altered = map[review.Name]string{}
	for _, c := range a.Conflicts {
		r.altered[c.Path] = c.Reason
	}
	for i, st := range a.Steps {
		file := r.files[st.Path]
		if r.altered[st.Path] == "" || file.GitDir == "" {
			continue
		}
		prunedSince := file.Role == git.ObjectFile && st.Found.Kind == review.Nothing
		if prunedSince || (file.IsIndex() && r.onlyRefreshed(file)) {
			r.changes[i].Old = st.Found
			delete(r.altered, st.Path)
		}
	}
	return nil
}

// onlyRefreshed reports whether an index stages what is expected, as it does after git status.
func (r *root) onlyRefreshed(index review.GitChange) bool {
	expected, err := nofollow.OpenTree(r.set.OldVersion(review.Change{}))
	if err != nil {
		return false
	}
	defer expected.Close()
	return review.SameEntries(index, expected, r.Root)
}

// changedSince reports whether something is at rel that was written after the command had ended.
func (r *root) changedSince(rel review.Name) bool {
	info, err := nofollow.Lstat(r.Root.Path(string(rel)))
	return err == nil && info.Changed > r.how.Ended.UnixNano()
}

// report settles what is written, and says so.
func (r *root) report() error {
	slices.SortFunc(r.changes, review.ByPath)
	a, err := apply.Check(r.set, r.changes)
	if err != nil {
		return err
	}
	defer a.Close()
	for _, c := range a.Conflicts {
		r.conflict(c.Change, c.Reason)
	}
	a.SkipConflicts()
	r.changes = nil
	for _, st := range a.Steps {
		if r.changes = append(r.changes, st.Change); st.Texts == nil { // a ref that is set by name has been counted
			r.Paths = append(r.Paths, r.shown(st.Path))
		}
		switch file := r.files[st.Path]; {
		case st.Done():
		case file.GitDir == "":
			r.Changes = append(r.Changes, st.Change)
		case st.Status() != 0 && file.Role != git.RefFile:
			r.GitFiles++
		}
	}
	for _, ref := range r.moving {
		ref.Repository = r.shown(ref.Repository)
		r.Refs = append(r.Refs, ref)
	}
	return r.planObjects()
}

func (r *root) conflict(c review.Change, reason string) {
	wording := strings.NewReplacer(
		"since the run began", "afterwards",
		"the run replaced this directory", "this directory has to go",
	)
	found := apply.Conflict{Change: c, Reason: wording.Replace(reason)}
	if found.Path = r.shown(c.Path); r.files[c.Path].GitDir == "" {
		found.From = r.wantedVersion(c)
	}
	if r.how.SkipConflicts {
		r.Skipped = append(r.Skipped, found)
	} else {
		r.Conflicts = append(r.Conflicts, found)
	}
}
