package copies

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// lastUser is a link that names the run whose files the copy holds. Sync removes it before all else.
func (c Copy) lastUser() string { return c.path("files", "last") }

// LeftBy notes that the copy is as that run left it.
func (c Copy) LeftBy(id string) { _ = os.Symlink(id, c.lastUser()) } // without it, the copy is made again

// Holds reports whether the copy is as that run left it, and was made of source.
func (c Copy) Holds(id string, source Source) bool {
	last, _ := os.Readlink(c.lastUser())
	base, err := readBaseline(string(c))
	return last == id && err == nil && reflect.DeepEqual(base.source, source)
}

// Replay writes into a fresh copy the run's changes that due accepts, and its git files, over
// whatever the project has at those paths. Git's control files stay the project's.
func (c Copy) Replay(s *review.Set, due func(review.Change) bool, withGit bool) error {
	changes := s.PickFunc(due)
	if err := c.overwrite(review.ProjectRoot, s.Dir, changes); err != nil {
		return err
	}
	if withGit {
		if err := c.replayRepositories(s); err != nil {
			return err
		}
	}
	return c.keepBaseline(slices.DeleteFunc(changes, func(c review.Change) bool { return !due(c) }))
}

func (c Copy) replayRepositories(s *review.Set) error {
	changes, err := review.LoadGitChanges(s.Dir)
	if err == nil && len(changes.Trees) == 0 {
		return c.replayCommits(s, "asb/"+filepath.Base(s.Dir))
	}
	for i := 0; i < len(changes.Trees) && err == nil; i++ {
		err = c.replayGit(changes.Trees[i], s.Dir)
	}
	return err
}

// replayGit writes an index only over the commit that the run had beneath it. Over a later one it
// would stage the reverse of the user's commits.
func (c Copy) replayGit(t review.GitTree, dir string) error {
	var files, indexes []review.Change
	for _, file := range t.Changes {
		pruned := file.Role == git.ObjectFile && file.New.Kind == review.Nothing
		if !file.IsIndex() && file.Role != git.ControlFile && file.Withheld == "" && !pruned {
			files = append(files, file.Change)
		}
	}
	if err := c.overwrite(t.Name, dir, files); err != nil {
		return err
	}
	root, err := nofollow.OpenTree(c.path("files", t.Name))
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range t.Changes {
		if file.IsIndex() && slices.Contains(t.Heads, headOf(file, root)) {
			indexes = append(indexes, file.Change)
		}
	}
	return c.overwrite(t.Name, dir, indexes)
}

func (c Copy) overwrite(name, dir string, changes []review.Change) error {
	set := &review.Set{Project: review.Name(c.path("files", name)), Dir: review.RootDir(dir, name)}
	a, err := apply.Check(set, changes)
	if err != nil {
		return err
	}
	defer a.Close()
	a.Force()
	if len(a.Conflicts) > 0 {
		return fmt.Errorf("%s: %s", review.QuotePath(a.Conflicts[0].Path), a.Conflicts[0].Reason)
	}
	_, err = a.Write()
	return err
}

// keepBaseline makes the baseline say of each changed path what the run first began with. Such a
// node matches no file, so the next comparison reads that path, and the next Sync replaces it.
func (c Copy) keepBaseline(changes []review.Change) error {
	base, err := readBaseline(string(c))
	if err != nil {
		return err
	}
	for _, change := range changes {
		parent, n := (*node)(nil), base.top.child(review.ProjectRoot)
		for name := range strings.SplitSeq(string(change.Path), "/") {
			n.copied.Inode = 0
			parent, n = n, n.child(name)
			if n == nil {
				n = &node{name: name, info: nofollow.Info{Mode: syscall.S_IFDIR | 0o755}}
				n.copied = n.info
				parent.children = append(parent.children, n)
				slices.SortFunc(parent.children, byName)
			}
		}
		kind := map[review.Kind]uint32{
			review.File: syscall.S_IFREG, review.Link: syscall.S_IFLNK, review.Directory: syscall.S_IFDIR,
		}[change.Old.Kind]
		n.info = nofollow.Info{Mode: kind | change.Old.Perm}
		n.copied, n.flags = n.info, n.flags&^placeholder
		n.setID(change.Old.ID)
	}
	base.top.walk(func(n *node) {
		n.children = slices.DeleteFunc(n.children, func(c *node) bool { return !c.ordinary() })
	})
	return c.writeBaseline(base.encode(0))
}

// Thaw gives the copy back what Freeze moved out of it, and has the next Freeze look afresh.
func (c Copy) Thaw(s *review.Set) error {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return err
	}
	defer files.Close()
	for i, left := range slices.Backward(s.Leftovers) {
		if left.From == "" {
			continue
		}
		if err := move(s.KeptAt(i), files, string(left.From)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.Unsave()
}

// move puts a path of asb's own in place of rel.
func move(from string, files *nofollow.Dir, rel string) error {
	kept, err := nofollow.OpenTree(filepath.Dir(from))
	if err != nil {
		return err
	}
	defer kept.Close()
	if _, err := kept.Lstat(filepath.Base(from)); err != nil {
		return err
	}
	to, err := files.MakeSub(filepath.Dir(rel), 0o755)
	if err != nil {
		return err
	}
	defer to.Close()
	return errors.Join(to.RemoveAll(filepath.Base(rel)), kept.Rename(filepath.Base(from), to, filepath.Base(rel)))
}

// MoveTo makes the copy one of a project that may have been renamed.
func (c Copy) MoveTo(project review.Name) error {
	base, err := readBaseline(string(c))
	if err != nil || base.source.Project == project {
		return err
	}
	base.source.moveTo(project)
	return c.writeBaseline(base.encode(0))
}
