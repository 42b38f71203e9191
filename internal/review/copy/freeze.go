package copies

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/git"
	"asb/internal/lend/hostrun"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// Freeze records in dir what has changed since Sync, in the copy or, for a snapshot, in the project.
// The copy may then be used again. If it fails or is killed, it can be repeated. Changes to paths that
// hidden accepts are withheld.
func (c Copy) Freeze(dir string, hidden func(rel string) bool) (*review.Set, error) {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	set, err := review.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		set, err = c.collect(&collector{files: files, dir: dir, hidden: hidden})
		if err == nil {
			err = set.Save()
		}
	}
	if err != nil {
		return nil, err
	}
	return set, keepLeftovers(set, files, "")
}

// Peek puts into dir the changes to the work tree so far, and leaves the command at work.
func (c Copy) Peek(dir string, hidden func(rel string) bool) (*review.Set, error) {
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
	git     review.GitChanges
}

func (c Copy) collect(k *collector) (set *review.Set, err error) {
	if k.baseline, err = c.baseline(); err != nil {
		return nil, err
	}
	if k.source.InPlace {
		k.top.walk((*node).asOnHost)
	}
	k.git = review.GitChanges{Scanned: time.Now()}
	now := &node{}
	for _, r := range k.source.roots() {
		n := &node{name: r.name, flags: k.top.child(r.name).flags & inGit}
		found, err := k.root(r, n)
		if err != nil || k.running {
			return found, err
		}
		set, now.children = cmp.Or(set, found), append(now.children, n)
	}
	if err = k.git.Save(k.dir); err != nil || k.source.InPlace {
		return set, err
	}
	slices.SortFunc(now.children, byName)
	return set, collectCommits(set, k.files, k.baseline, now)
}

// asOnHost makes a snapshot's baseline describe the project instead of the copy.
func (n *node) asOnHost() {
	n.copied = n.info
	if n.is(racy) {
		n.copied.Inode = 0
	}
}

// root scans one root into now, and returns the changes to it that are not git's.
func (k *collector) root(r root, now *node) (*review.Set, error) {
	copied, err := k.files.Sub(r.name)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	scan := &treeScan{Opener: review.Opener{Root: copied}, inPlace: k.source.InPlace}
	if scan.inPlace {
		if scan.Root, err = (&review.Set{Project: review.Name(r.host)}).OpenProject(); err != nil {
			return nil, err
		}
		defer scan.Root.Close()
	}
	if scan.inPlace || k.running {
		defer scan.CloseAgain()
	}
	base := k.top.child(r.name)
	if now.info, err = scan.Root.Lstat("."); err != nil {
		return nil, err
	}
	if err := scan.all(base, now); err != nil {
		return nil, err
	}
	return k.compare(r, now, scan.Root, copied)
}

// compare finds the changes to one root, whose content is now in tree.
func (k *collector) compare(r root, now *node, tree, copied *nofollow.Dir) (*review.Set, error) {
	base := k.top.child(r.name)
	set := &review.Set{Project: review.Name(r.host), Dir: review.RootDir(k.dir, r.name)}
	found, top := &comparison{set, k.source, newTracked(r.host), map[review.Name]review.GitChange{}}, spot{rel: "."}
	if r.name != review.ProjectRoot {
		top.gitPlace = gitPlace{gitDir: ".", repository: "."}
	}
	found.directory(top, base, now)
	k.sift(found)
	if r.name == review.ProjectRoot && (k.running || k.source.InPlace) {
		noteProject(set, k.baseline)
	}
	if err := k.capture(found, tree, copied); err != nil {
		return nil, err
	}
	takeGitFiles(&k.git, found, r.name, tree, copied)
	return set, nil
}

// sift withholds what is hidden, and drops what must not be kept at all.
func (k *collector) sift(c *comparison) {
	c.Withhold(func(rel string) bool { return c.git[review.Name(rel)].GitDir == "" && k.hidden(rel) })
	for i := 0; k.running && i < len(c.Leftovers); i++ {
		c.Leftovers[i].From = ""
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change review.Change) bool {
		if c.git[change.Path].GitDir != "" {
			return k.running
		}
		secret := k.source.InPlace && change.Status() == 'A' && k.hidden(string(change.Path))
		if secret {
			c.Leftovers = append(
				c.Leftovers,
				review.Leftover{Path: change.Path, Reason: "a hidden path, which no snapshot keeps"},
			)
		}
		return secret
	})
}

// capture keeps the content of each change, and drops the changes that turn out to be none.
func (k *collector) capture(s *comparison, now, copied *nofollow.Dir) error {
	for _, earlier := range []string{"old", "new"} {
		if err := nofollow.RemoveAll(filepath.Join(s.Dir, earlier)); err != nil {
			return err
		}
	}
	if len(s.Changes) == 0 {
		return nil
	}
	config, _ := git.ParseConfig(git.ReadShared(string(s.Project), "config"))
	s.SHA256 = config.Get("extensions.objectformat") == "sha256"
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	err := keepEach(s.Set, func(a *archiver, c *review.Change) error {
		err := a.keepNew(now, c, !k.source.InPlace && !k.running)
		if err == nil && c.Old != c.New && c.Old.HasContent() && k.source.InPlace {
			err = a.Keep(copied, review.Old, c.Path, &c.Old, true)
		}
		if err != nil || c.Old == c.New || s.git[c.Path].GitDir != "" || c.IgnoredAs != "" {
			return err
		}
		return a.keepOld(c)
	})
	s.Changes = slices.DeleteFunc(s.Changes, func(c review.Change) bool { return c.Old == c.New && c.New.Kind != review.Directory })
	return err
}

// PrepareIgnored fetches the old content of the chosen ignored files, which is not kept in advance
// because a build may replace gigabytes of them.
func PrepareIgnored(s *review.Set, ch review.Choice) error {
	return keepEach(s, func(a *archiver, c *review.Change) error {
		if c.IgnoredAs == "" || !ch.Covers(*c) {
			return nil
		}
		return a.keepOld(c)
	})
}

// keepLeftovers moves out of the copy what the next Sync would destroy. Prefix is the
// start of each leftover's place that leads to files.
func keepLeftovers(s *review.Set, files *nofollow.Dir, prefix string) error {
	for i, left := range s.Leftovers {
		if left.From == "" {
			continue
		}
		err := moveOut(files, strings.TrimPrefix(string(left.From), prefix), s.KeptAt(i))
		if err != nil && !nofollow.Absent(err) {
			return err
		}
	}
	return nil
}

func moveOut(files *nofollow.Dir, rel, to string) error {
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

// noteProject keeps what Inspect must know of the project as the run found it.
func noteProject(s *review.Set, base baseline) {
	s.Protected = base.source.Protected
	var visit func(rel string, n *node)
	visit = func(rel string, n *node) {
		for _, c := range n.entries() {
			if c.isDir() && !c.is(inGit) {
				visit(review.Join(rel, c.name), c)
			} else if c.info.IsLink() && hostrun.ByLink(review.Join(rel, c.name)) != "" {
				s.Links = append(s.Links, review.Name(review.Join(rel, c.name)))
			}
		}
	}
	visit(".", base.top.child(review.ProjectRoot))
}
