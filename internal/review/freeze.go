package review

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// Freeze records in dir what has changed since Sync, in the copy or, for a snapshot, in the project.
// The copy may then be used again. If it fails or is killed, it can be repeated. Changes to paths that
// hidden accepts are withheld.
func (c Copy) Freeze(dir string, hidden func(rel string) bool) (*Set, error) {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	set, err := Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		set, err = c.collect(&collector{files: files, dir: dir, hidden: hidden})
		if err == nil {
			err = store.WriteCompact(filepath.Join(dir, "changes.json"), set)
		}
	}
	if err != nil {
		return nil, err
	}
	return set, set.keepLeftovers(files)
}

// Peek puts into dir the changes to the work tree so far, and leaves the command at work.
func (c Copy) Peek(dir string, hidden func(rel string) bool) (*Set, error) {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	return c.collect(&collector{files: files, dir: dir, hidden: hidden, running: true})
}

// A collector finds the changes since a baseline, and keeps their content in dir.
type collector struct {
	baseline
	files   *nofollow.Dir
	dir     string
	hidden  func(rel string) bool
	running bool
	git     gitChanges
}

func (c Copy) collect(k *collector) (set *Set, err error) {
	if k.baseline, err = c.baseline(); err != nil {
		return nil, err
	}
	if k.source.InPlace {
		k.top.walk((*node).asOnHost)
	}
	k.git = gitChanges{SchemaVersion: setVersion, Scanned: time.Now()}
	now := &node{}
	for _, r := range k.source.roots() {
		n := &node{name: r.name, flags: k.top.child(r.name).flags & inGit}
		found, err := k.root(r, n)
		if err != nil || k.running {
			return found, err
		}
		set, now.children = cmp.Or(set, found), append(now.children, n)
	}
	if len(k.git.Trees) > 0 {
		err = store.Write(filepath.Join(k.dir, gitChangesFile), k.git)
	} else {
		err = os.RemoveAll(filepath.Join(k.dir, gitChangesFile))
	}
	if err != nil || k.source.InPlace {
		return set, err
	}
	slices.SortFunc(now.children, byName)
	return set, set.collectCommits(k.files, k.baseline, now)
}

// asOnHost makes a snapshot's baseline describe the project instead of the copy.
func (n *node) asOnHost() {
	n.copied = n.info
	if n.is(racy) {
		n.copied.Inode = 0
	}
}

// root scans one root into now, and returns the changes to it that are not git's.
func (k *collector) root(r root, now *node) (*Set, error) {
	copied, err := k.files.Sub(r.name)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	scan := &treeScan{opener: opener{root: copied}, inPlace: k.source.InPlace}
	if scan.inPlace {
		if scan.root, err = (&Set{Project: Name(r.host)}).openProject(); err != nil {
			return nil, err
		}
		defer scan.root.Close()
	}
	if scan.inPlace || k.running {
		defer scan.closeAgain()
	}
	base := k.top.child(r.name)
	if now.info, err = scan.root.Lstat("."); err != nil {
		return nil, err
	}
	if err := scan.all(base, now); err != nil {
		return nil, err
	}
	set := &Set{SchemaVersion: setVersion, Project: Name(r.host), dir: rootDir(k.dir, r.name)}
	found, top := &comparison{set, k.source, newTracked(r.host), map[Name]gitChange{}}, spot{rel: "."}
	if r.name != treeName {
		top.gitPlace = gitPlace{gitDir: ".", repository: "."}
	}
	found.directory(top, base, now)
	k.sift(found)
	if r.name == treeName && (k.running || scan.inPlace) {
		set.noteProject(k.baseline)
	}
	if err := k.capture(found, scan.root, copied); err != nil {
		return nil, err
	}
	k.git.take(found, r.name, scan.root, copied)
	return set, nil
}

// rootDir returns where the content of a root's changes is kept.
func rootDir(dir, name string) string {
	if name == treeName {
		return dir
	}
	return filepath.Join(dir, name)
}

// sift withholds what is hidden, and drops what must not be kept at all.
func (k *collector) sift(c *comparison) {
	c.Withhold(func(rel string) bool { return c.git[Name(rel)].GitDir == "" && k.hidden(rel) })
	for i := 0; k.running && i < len(c.Leftovers); i++ {
		c.Leftovers[i].From = ""
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool {
		if c.git[change.Path].GitDir != "" {
			return k.running
		}
		secret := k.source.InPlace && change.Status() == 'A' && k.hidden(string(change.Path))
		if secret {
			c.Leftovers = append(
				c.Leftovers,
				Leftover{Path: change.Path, Reason: "a hidden path, which no snapshot keeps"},
			)
		}
		return secret
	})
}

// capture keeps the content of each change, and drops the changes that turn out to be none.
func (k *collector) capture(s *comparison, now, copied *nofollow.Dir) error {
	for _, earlier := range []string{"old", "new"} {
		if err := nofollow.RemoveAll(filepath.Join(s.dir, earlier)); err != nil {
			return err
		}
	}
	if len(s.Changes) == 0 {
		return nil
	}
	config, _ := git.ParseConfig(readGitFile(string(s.Project), "config"))
	s.SHA256 = config.Get("extensions.objectformat") == "sha256"
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	err := s.each(func(a *archiver, c *Change) error {
		err := a.keepNew(now, c, !k.source.InPlace && !k.running)
		if err == nil && c.Old != c.New && c.Old.hasContent() && k.source.InPlace {
			err = a.store(copied, "old", c.Path, &c.Old, true)
		}
		if err != nil || c.Old == c.New || s.git[c.Path].GitDir != "" || c.IgnoredAs != "" {
			return err
		}
		return a.keepOld(c)
	})
	s.Changes = slices.DeleteFunc(s.Changes, func(c Change) bool { return c.Old == c.New && c.New.Kind != Directory })
	return err
}

// PrepareIgnored fetches the old content of the chosen ignored files, which is not kept in advance
// because a build may replace gigabytes of them.
func (s *Set) PrepareIgnored(ch Choice) error {
	return s.each(func(a *archiver, c *Change) error {
		if c.IgnoredAs == "" || !ch.Covers(*c) {
			return nil
		}
		return a.keepOld(c)
	})
}

// keepLeftovers moves out of the copy what the next Sync would destroy.
func (s *Set) keepLeftovers(files *nofollow.Dir) error {
	for i, left := range s.Leftovers {
		if left.From == "" {
			continue
		}
		if err := s.moveOut(files, string(left.From), s.KeptAt(i)); err != nil && !nofollow.Absent(err) {
			return err
		}
	}
	return nil
}

func (s *Set) moveOut(files *nofollow.Dir, rel, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	kept, err := nofollow.OpenTree(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer kept.Close()
	return files.At(rel, func(parent *nofollow.Dir, name string) error {
		_ = parent.Chmod(".", 0o700) // a move writes to both directories; it reports what this missed
		if info, err := parent.Lstat(name); err == nil && info.IsDir() {
			_ = parent.Chmod(name, 0o700)
		}
		return parent.Rename(name, kept, filepath.Base(to))
	})
}
