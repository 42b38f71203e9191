package review

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"asb/internal/gitfile"
	"asb/internal/nofollow"
	"asb/internal/review/gitstore"
	"asb/internal/store"
)

// Freeze records in dir what has changed in the copy since Sync, after which the copy may be used
// again. If it fails or is killed, it can be repeated. Changes to paths that hidden accepts are
// withheld.
func (c Copy) Freeze(dir string, hidden func(rel string) bool) (*Set, error) {
	files, err := nofollow.OpenTree(c.path("files"))
	if err != nil {
		return nil, err
	}
	defer files.Close()
	set, err := Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if set, err = c.collect(files, dir, hidden); err == nil {
			err = store.Write(filepath.Join(dir, "changes.json"), set)
		}
	}
	if err != nil {
		return nil, err
	}
	return set, set.keepLeftovers(files)
}

func (c Copy) collect(files *nofollow.Dir, dir string, hidden func(string) bool) (*Set, error) {
	base, _, err := c.readBaseline()
	if err != nil {
		return nil, err
	}
	now, err := scanCopy(files)
	if err != nil {
		return nil, err
	}
	project := string(base.source.Project)
	set := &Set{SchemaVersion: setVersion, Project: Name(project), dir: dir}
	found := &comparison{set, base.source, newTracked(project)}
	found.directory(spot{rel: "."}, base.top.child(treeName), now.child(treeName))
	set.Withhold(hidden)
	if err := set.capture(files); err != nil {
		return nil, err
	}
	return set, set.collectCommits(files, base, now)
}

// capture keeps the content of each change, and drops the changes that turn out to be none.
func (s *Set) capture(files *nofollow.Dir) error {
	if len(s.Changes) == 0 {
		return nil
	}
	config, _ := gitfile.ParseConfig(readGitFile(string(s.Project), "config"))
	s.SHA256 = config.Get("extensions.objectformat") == "sha256"
	for _, earlier := range []string{"old", "new"} {
		if err := store.RemoveAll(filepath.Join(s.dir, earlier)); err != nil {
			return err
		}
	}
	err := s.each(func(k *keeper, c *Change) error {
		if err := k.keepNew(files, c); err != nil || c.Old == c.New {
			return err
		}
		if c.IgnoredAs == "" {
			if err := k.keepOld(c); err != nil {
				return err
			}
		}
		c.Runs = s.hostRuns(*c)
		return nil
	})
	s.Changes = slices.DeleteFunc(s.Changes, func(c Change) bool { return c.Old == c.New && c.New.Kind != Directory })
	return err
}

// PrepareIgnored fetches the old content of the chosen ignored files, which is not kept in advance
// because a build may replace gigabytes of them.
func (s *Set) PrepareIgnored(ch Choice) error {
	return s.each(func(k *keeper, c *Change) error {
		if c.IgnoredAs == "" || !ch.Covers(*c) {
			return nil
		}
		return k.keepOld(c)
	})
}

// A keeper puts content into the run's directory.
type keeper struct {
	*Set
	run     *nofollow.Dir
	objects func() *gitstore.Store // the project's, or nil
}

func (s *Set) each(do func(*keeper, *Change) error) error {
	run, err := nofollow.OpenTree(s.dir)
	if err != nil {
		return err
	}
	defer run.Close()
	var objects *gitstore.Store
	k := &keeper{s, run, sync.OnceValue(func() *gitstore.Store {
		if dir, err := nofollow.OpenTree(commonDir(string(s.Project))); err == nil {
			defer dir.Close()
			objects = gitstore.OpenStore(dir)
		}
		return objects
	})}
	team := newCrew()
	for batch := range slices.Chunk(s.Changes, 64) {
		team.Go(func() (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = do(k, &batch[i])
			}
			return err
		})
	}
	if err = team.Wait(); objects != nil {
		objects.Close()
	}
	return err
}

// keepNew gives the run's version a second name, which needs no room on the disk. That marks it as
// changed, so the next Sync replaces it in the copy and no later run can write to it.
func (k *keeper) keepNew(files *nofollow.Dir, c *Change) error {
	if !c.New.hasContent() {
		return nil
	}
	return files.At(join(treeName, string(c.Path)), func(from *nofollow.Dir, name string) error {
		if c.New.Kind == File && c.New.Perm&0o400 == 0 {
			if err := from.Chmod(name, c.New.Perm|0o400); err != nil {
				return err
			}
		}
		state, _, err := readState(io.Discard, from, name)
		if c.New.ID = state.ID; err != nil || c.New == c.Old {
			return err
		}
		to, err := k.run.MakeSub(path.Join("new", path.Dir(string(c.Path))), 0o700)
		if err != nil {
			return err
		}
		defer to.Close()
		if c.New.Kind == File && from.Link(name, to) == nil {
			return nil
		}
		return to.Put(name, true, func(f *os.File) error { _, _, err := readState(f, from, name); return err })
	})
}

var errNotOld = errors.New("not the content that the run began with")

// keepOld finds the content that the run began with, and counts the changed lines.
func (k *keeper) keepOld(c *Change) error {
	if c.Old.hasContent() {
		to, err := k.run.MakeSub(path.Join("old", path.Dir(string(c.Path))), 0o700)
		if err != nil {
			return err
		}
		defer to.Close()
		err = to.Put(path.Base(string(c.Path)), false, func(f *os.File) error { return k.writeOld(f, *c) })
		if c.OldLost = errors.Is(err, errNotOld); err != nil && !c.OldLost && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return k.countLines(c)
}

// writeOld tries the project, then what other runs kept of it, then the repository.
func (k *keeper) writeOld(f *os.File, c Change) error {
	err := copyIfOld(f, string(k.Project), c)
	if !errors.Is(err, errNotOld) {
		return err
	}
	siblings, _ := os.ReadDir(filepath.Dir(k.dir))
	for _, run := range siblings {
		if err := copyIfOld(f, filepath.Join(filepath.Dir(k.dir), run.Name(), "old"), c); !errors.Is(err, errNotOld) {
			return err
		}
	}
	if objects := k.objects(); objects == nil || objects.CopyBlob(f, c.Old.ID) != nil {
		return errNotOld
	}
	return nil
}

// copyIfOld copies the change's path under tree to f, or leaves f empty and returns errNotOld.
func copyIfOld(f *os.File, tree string, c Change) error {
	var state State
	dir, err := nofollow.OpenTree(tree)
	if err == nil {
		defer dir.Close()
		err = dir.At(string(c.Path), func(parent *nofollow.Dir, name string) (err error) {
			state, _, err = readState(f, parent, name)
			return err
		})
	}
	var failure *fs.PathError
	if err == nil && state.ID == c.Old.ID || errors.As(err, &failure) && failure.Op == "write" {
		return err
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := f.Truncate(0); err != nil {
		return err
	}
	return errNotOld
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
