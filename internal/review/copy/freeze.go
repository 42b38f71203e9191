package copies

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/lend/hostrun"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// Freeze records in dir what has changed in the copy since Sync. The copy may then be used again.
// If it fails or is killed, it can be repeated. Changes to paths that hidden accepts are withheld.
func (c Copy) Freeze(dir string, hidden func(rel string) bool) (*review.Set, error) {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	set, err := review.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		set, err = c.collect(files, &collector{dir: dir, hidden: hidden})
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
	return c.collect(files, &collector{dir: dir, hidden: hidden, running: true})
}

// A collector finds the changes since a baseline, and keeps their content in dir.
type collector struct {
	baseline
	dir     string
	hidden  func(rel string) bool
	running bool
	git     review.GitChanges
}

func (c Copy) collect(files *nofollow.Dir, k *collector) (set *review.Set, err error) {
	if k.baseline, err = readBaseline(string(c)); err != nil {
		return nil, err
	}
	now := &node{}
	for _, r := range k.source.roots() {
		found, n, err := k.copiedRoot(files, r)
		if err != nil {
			return nil, err
		}
		if set == nil {
			set = found
			noteProject(set, k.baseline)
		}
		if now.children = append(now.children, n); k.running {
			return set, nil
		}
	}
	if err := k.git.Save(k.dir); err != nil {
		return nil, err
	}
	slices.SortFunc(now.children, byName)
	return set, collectCommits(set, files, k.baseline, now)
}

// copiedRoot scans the copy of one root, and returns it with the changes to it that are not git's.
func (k *collector) copiedRoot(files *nofollow.Dir, r root) (*review.Set, *node, error) {
	copied, err := files.Sub(r.name)
	if err != nil {
		return nil, nil, err
	}
	defer copied.Close()
	scan := &treeScan{Opener: review.Opener{Root: copied}}
	if k.running {
		defer scan.CloseAgain()
	}
	now, err := scan.all(k.top.child(r.name), r.name)
	if err != nil {
		return nil, nil, err
	}
	set, err := k.changesIn(r, copied, now)
	return set, now, err
}

// changesIn keeps the changes to one root, whose content is now in a tree of asb's own.
func (k *collector) changesIn(r root, tree *nofollow.Dir, now *node) (*review.Set, error) {
	found, err := k.compare(r, tree, now)
	if err != nil {
		return nil, err
	}
	err = found.capture(func(a *archiver, c *review.Change) error {
		err := a.keepNew(tree, c, !k.running)
		if err != nil || c.Old == c.New || found.git[c.Path].GitDir != "" || c.IgnoredAs != "" {
			return err
		}
		return a.keepOld(c)
	})
	if t := found.takeGitFiles(r.name); len(t.Changes) > 0 {
		for _, file := range t.Changes {
			if file.IsIndex() {
				t.Heads = append(t.Heads, headOf(file, tree))
			}
		}
		k.git.Trees = append(k.git.Trees, t)
	}
	return found.Set, err
}

// compare finds the paths of one root that were touched, and withholds those that are hidden. It
// first removes whatever content an earlier attempt had kept.
func (k *collector) compare(r root, tree *nofollow.Dir, now *node) (*comparison, error) {
	c := &comparison{
		Set:    &review.Set{Project: review.Name(r.host), Dir: review.RootDir(k.dir, r.name)},
		source: k.source, tree: tree, tracked: newTracked(r.host), git: map[review.Name]review.GitChange{},
	}
	for _, side := range []review.Side{review.Old, review.New} {
		if err := nofollow.RemoveAll(filepath.Join(c.Dir, string(side))); err != nil {
			return nil, err
		}
	}
	top := spot{rel: "."}
	if r.name != review.ProjectRoot {
		top.gitPlace = gitPlace{gitDir: ".", repository: "."}
	}
	c.directory(top, k.top.child(r.name), now)
	c.Withhold(func(rel string) bool { return c.git[review.Name(rel)].GitDir == "" && k.hidden(rel) })
	if k.running {
		for i := range c.Leftovers {
			c.Leftovers[i].From = ""
		}
		c.Changes = slices.DeleteFunc(c.Changes, func(file review.Change) bool { return c.git[file.Path].GitDir != "" })
	}
	return c, nil
}

// capture has keep store the content of each change, and drops the changes that turn out to be none.
func (c *comparison) capture(keep func(*archiver, *review.Change) error) error {
	if len(c.Changes) == 0 {
		return nil
	}
	config, _ := git.ParseConfig(git.ReadShared(string(c.Project), "config"))
	c.SHA256 = config.Get("extensions.objectformat") == "sha256"
	err := keepEach(c.Set, keep)
	c.Changes = slices.DeleteFunc(c.Changes, func(change review.Change) bool {
		return change.Old == change.New && change.New.Kind != review.Directory
	})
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
