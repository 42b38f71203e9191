package copies

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/patch"
)

// Freeze records in dir what has changed in the project since the snapshot, with both versions of
// each file. It returns nil if there is nothing to undo or to tell. If it fails or is killed, it can
// be repeated. Changes to paths that hidden accepts are withheld.
func (s *Snapshot) Freeze(dir string, hidden func(rel string) bool) (*review.Set, error) {
	set, err := review.Load(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return set, err
	}
	k := &collector{dir: dir, hidden: hidden}
	if set, err = s.collect(k); err != nil || !matters(set, k.git) {
		return nil, err
	}
	if err := k.git.Save(dir); err != nil {
		return nil, err
	}
	return set, set.Save()
}

func matters(set *review.Set, changes review.GitChanges) bool {
	for _, t := range changes.Trees {
		if slices.ContainsFunc(t.Changes, review.GitChange.Matters) {
			return true
		}
	}
	return slices.ContainsFunc(set.Leftovers, func(left review.Leftover) bool { return left.Gone }) ||
		slices.ContainsFunc(set.Changes, func(c review.Change) bool { return c.Withheld == "" && c.Old != c.New })
}

// Peek puts into dir the changes to the work tree so far, and leaves the command at work.
func (s *Snapshot) Peek(dir string, hidden func(rel string) bool) (*review.Set, error) {
	return s.collect(&collector{dir: dir, hidden: hidden, running: true})
}

// A freezer is a collector for work in place.
type freezer struct {
	*collector
	contents *contents
	project  *node // as it is now
}

func (s *Snapshot) collect(k *collector) (*review.Set, error) {
	open, err := s.contents.open(unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer open.close()
	s.top.walk((*node).asOnHost)
	k.baseline, k.git = s.baseline, review.GitChanges{Scanned: time.Now()}
	f, roots := &freezer{collector: k, contents: open}, s.source.roots()
	set, err := f.root(roots[0])
	if err != nil {
		return nil, err
	}
	if noteProject(set, s.baseline); f.running {
		return set, nil
	}
	for _, r := range roots[1:] {
		if _, err := f.root(r); err != nil {
			return nil, err
		}
	}
	return set, nil
}

// asOnHost makes a snapshot's baseline describe the project, where a run's describes the copy.
func (n *node) asOnHost() {
	n.copied = n.info
	if n.is(racy) {
		n.copied.Inode = 0
	}
}

// root returns the changes to one root that are not git's.
func (f *freezer) root(r root) (*review.Set, error) {
	tree, err := nofollow.OpenDir(r.host)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	base := f.top.child(r.name)
	scan := &treeScan{Opener: review.Opener{Root: tree}, screen: newScreen(base)}
	defer scan.CloseAgain()
	now, err := scan.all(base, r.name)
	if err != nil {
		return nil, err
	}
	if r.name == review.ProjectRoot {
		f.project = now
	}
	found, err := f.compare(r, tree, now)
	if err != nil {
		return nil, err
	}
	f.dropSecrets(found)
	err = found.capture(func(a *archiver, c *review.Change) error { return f.keep(a, found, c) })
	if err != nil {
		return nil, err
	}
	if t := found.takeGitFiles(r.name); len(t.Changes) > 0 {
		if err := f.interpret(&t, found.Set, tree, base); err != nil {
			return nil, err
		}
		f.git.Trees = append(f.git.Trees, t)
	}
	return found.Set, nil
}

// dropSecrets sees to it that no snapshot holds a new file at a hidden path.
func (f *freezer) dropSecrets(c *comparison) {
	c.Changes = slices.DeleteFunc(c.Changes, func(change review.Change) bool {
		secret := change.Status() == 'A' && c.git[change.Path].GitDir == "" && f.hidden(string(change.Path))
		if secret {
			left := review.Leftover{Path: change.Path, Reason: "a hidden path, which no snapshot keeps"}
			c.Leftovers = append(c.Leftovers, left)
		}
		return secret
	})
}

// keep stores both versions of a change, if they turn out to differ.
func (f *freezer) keep(a *archiver, found *comparison, c *review.Change) error {
	if c.New.HasContent() {
		err := found.tree.At(string(c.Path), func(from *nofollow.Dir, name string) error {
			state, err := f.contents.add(from, name, c.Old.ID, c.Old.HasContent())
			c.New.ID = state.ID
			return err
		})
		if err = unlessLost(c, err); err != nil {
			return err
		}
	}
	if c.Old == c.New {
		return nil
	}
	for side, state := range map[review.Side]review.State{review.Old: c.Old, review.New: c.New} {
		if !state.HasContent() {
			continue
		}
		if err := f.contents.share(state.ID, a.Keeper, side, c.Path); err != nil {
			return err
		}
	}
	if found.git[c.Path].GitDir != "" || c.IgnoredAs != "" {
		return nil
	}
	return patch.Count(a.Set, c)
}

// keepAll puts into the old side of a set every file with one role that a repository had, changed or not.
func (f *freezer) keepAll(old *nofollow.Dir, base *node, repository review.Name, role git.Role) error {
	var visit func(rel string, n *node) error
	visit = func(rel string, n *node) error {
		var files []*node
		for _, c := range n.entries() {
			switch inner := review.Join(rel, c.name); {
			case c.is(placeholder), inner == "modules":
			case c.isDir():
				if err := visit(inner, c); err != nil {
					return err
				}
			case c.info.IsFile() && git.RoleOf(inner) == role:
				files = append(files, c)
			}
		}
		return f.linkAll(files, old, path.Join(string(repository), rel))
	}
	return visit(".", base.at(string(repository)))
}

func (f *freezer) linkAll(files []*node, side *nofollow.Dir, rel string) error {
	if len(files) == 0 {
		return nil
	}
	to, err := side.MakeSub(rel, 0o700)
	if err != nil {
		return err
	}
	defer to.Close()
	for i := 0; i < len(files) && err == nil; i++ {
		err = f.contents.link(files[i].contentID(), to, files[i].name)
	}
	return err
}
