package review

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"

	"asb/internal/fspath"
	gitstore "asb/internal/git/store"
	"asb/internal/host"
	"asb/internal/nofollow"
)

// lastUser is a link that names the run whose files the copy holds. Sync removes it before all else.
func (c Copy) lastUser() string { return c.path("files", "last") }

// LeftBy notes that the copy is as that run left it.
func (c Copy) LeftBy(id string) { _ = os.Symlink(id, c.lastUser()) } // without it, the copy is made again

// Holds reports whether the copy is as that run left it, and was made of source.
func (c Copy) Holds(id string, source Source) bool {
	last, _ := os.Readlink(c.lastUser())
	base, err := c.baseline()
	return last == id && err == nil && reflect.DeepEqual(base.source, source)
}

// Replay writes into a fresh copy the run's changes that due accepts, and its git files, over
// whatever the project has at those paths. Git's control files stay the project's.
func (c Copy) Replay(s *Set, due func(Change) bool, withGit bool) error {
	git, err := loadGitChanges(s.dir)
	if err != nil {
		return err
	}
	if len(git.Trees) == 0 && len(s.Commits) > 0 && withGit {
		return errors.New("an older asb made its commits, and kept too little to go on from them")
	}
	changes := s.PickFunc(due)
	if err := c.overwrite(treeName, s.dir, changes); err != nil {
		return err
	}
	for i := 0; i < len(git.Trees) && withGit && err == nil; i++ {
		err = c.replayGit(git.Trees[i], s.dir)
	}
	if err != nil {
		return err
	}
	return c.keepBaseline(slices.DeleteFunc(changes, func(c Change) bool { return !due(c) }))
}

// InHistory reports whether the run has commits, and the project has since merged them all.
func (s *Set) InHistory() bool {
	merged := len(s.Commits) > 0
	for _, c := range s.Commits {
		err := s.withRepository(c, func(_, common *nofollow.Dir) error {
			objects := gitstore.OpenStore(common).FollowAlternates()
			defer objects.Close()
			gitDir, _ := host.GitDirOf(filepath.Join(string(s.Project), s.workTreeOf(c, common)))
			baseOf := objects.Bases(refsAt(common, ".").Head(common, c.headFile(Name(gitDir))), nil)
			for _, b := range c.Branches {
				tip, _ := objects.Peel(b.Tip)
				merged = merged && tip != "" && baseOf(tip) == tip
			}
			return nil
		})
		merged = merged && err == nil
	}
	return merged
}

// replayGit writes an index only over the commit that the run had beneath it. Over a later one it
// would stage the reverse of the user's commits.
func (c Copy) replayGit(t gitTree, dir string) error {
	var files, indexes []Change
	for _, file := range t.Changes {
		if !file.isIndex() && file.Role != controlFile && file.Withheld == "" &&
			(file.Role != objectFile || file.New.Kind != Nothing) {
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
		if file.isIndex() && slices.Contains(t.Heads, file.head(root)) {
			indexes = append(indexes, file.Change)
		}
	}
	return c.overwrite(t.Name, dir, indexes)
}

func (c Copy) overwrite(name, dir string, changes []Change) error {
	a, err := (&Set{Project: Name(c.path("files", name)), dir: rootDir(dir, name)}).Check(changes)
	if err != nil {
		return err
	}
	defer a.Close()
	forced := make([]Change, len(a.steps))
	for i, st := range a.steps {
		st.Old = st.found
		forced[i] = st.Change
	}
	a.checkAll(forced)
	if len(a.Conflicts) > 0 {
		return fmt.Errorf("%s: %s", QuotePath(a.Conflicts[0].Path), a.Conflicts[0].Reason)
	}
	_, err = a.Write()
	return err
}

// keepBaseline makes the baseline say of each changed path what the run first began with. Such a
// node matches no file, so the next comparison reads that path, and the next Sync replaces it.
func (c Copy) keepBaseline(changes []Change) error {
	base, err := c.baseline()
	if err != nil {
		return err
	}
	for _, change := range changes {
		parent, n := (*node)(nil), base.top.child(treeName)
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
		kind := map[Kind]uint32{File: syscall.S_IFREG, Link: syscall.S_IFLNK, Directory: syscall.S_IFDIR}[change.Old.Kind]
		n.info = nofollow.Info{Mode: kind | change.Old.Perm}
		n.copied, n.flags = n.info, n.flags&^placeholder
		_, _ = hex.Decode(n.id[:], []byte(change.Old.ID)) // asb wrote it
	}
	base.top.walk(
		func(n *node) { n.children = slices.DeleteFunc(n.children, func(c *node) bool { return !c.ordinary() }) },
	)
	return c.writeBaseline(base.encode(0))
}

// Thaw gives the copy back what Freeze moved out of it, and has the next Freeze look afresh.
func (c Copy) Thaw(s *Set) error {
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
	return os.Remove(filepath.Join(s.dir, "changes.json"))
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

// moved returns where a path is now that the project from has become to.
func moved(path, from, to Name) Name {
	if fspath.Within(path, from) {
		return to + path[len(from):]
	}
	return path
}

// MoveTo makes the changes apply to a project that was renamed.
func (s *Set) MoveTo(project Name) {
	for i, c := range s.Commits {
		s.Commits[i].Root = moved(c.Root, s.Project, project)
	}
	for i, path := range s.Protected {
		s.Protected[i] = moved(path, s.Project, project)
	}
	s.Project = project
}

// MoveTo makes the copy one of a project that was renamed.
func (c Copy) MoveTo(project Name) error {
	base, err := c.baseline()
	if err != nil {
		return err
	}
	s := &base.source
	for _, paths := range [][]Name{s.CommonDirs, s.Hidden, s.Protected} {
		for i := range paths {
			paths[i] = moved(paths[i], s.Project, project)
		}
	}
	s.GitDir, s.Project = moved(s.GitDir, s.Project, project), project
	return c.writeBaseline(base.encode(0))
}
