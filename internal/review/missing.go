package review

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// Missing returns the work that a snapshot's project had, that it has no longer, and that git does
// not have either: files that were deleted, emptied or put back to an older version, and repositories
// that lost history. An ordinary edit is not among it, since the user may have made it.
func (s *Set) Missing() ([]Name, error) {
	changes, err := LoadGitChanges(s.Dir)
	if err != nil {
		return nil, err
	}
	m := &missingWork{Set: s, repositories: map[string]*repository{}, arrived: map[gitstore.ID]bool{}}
	defer m.close()
	var missing []Name
	for _, t := range changes.Trees {
		missing = append(missing, m.history(t)...)
	}
	moved := map[gitstore.ID]bool{}
	for _, c := range s.Changes {
		moved[c.New.ID] = true
	}
	for _, c := range s.Changes {
		work := c.Old.Kind == File && c.Old.ID != BlobID("") && c.Withheld == "" && !c.disposable()
		if work && !moved[c.Old.ID] && m.lost(c) {
			missing = append(missing, c.Path)
		}
	}
	return missing, nil
}

type missingWork struct {
	*Set
	repositories map[string]*repository // by a directory of the work tree; nil outside any
	opened       []*gitstore.Store
	arrived      map[gitstore.ID]bool // the loose objects that are new
	repacked     bool                 // a pack is new, so any object may be
}

type repository struct {
	*gitstore.Store
	sha256 bool
}

func (m *missingWork) close() {
	for _, objects := range m.opened {
		objects.Close()
	}
}

func (m *missingWork) open(common string) *gitstore.Store {
	objects := &gitstore.Store{}
	if dir, err := nofollow.OpenDir(common); err == nil {
		defer dir.Close()
		objects = gitstore.OpenStore(dir).FollowAlternates()
	}
	m.opened = append(m.opened, objects)
	return objects
}

// repositoryOf returns the repository whose work tree dir is in.
func (m *missingWork) repositoryOf(dir string) *repository {
	r, known := m.repositories[dir]
	if known {
		return r
	}
	if common := CommonDir(dir); common != "" {
		format := git.ReadConfig(filepath.Join(common, "config")).Get("extensions.objectformat")
		r = &repository{m.open(common), format == "sha256"}
	} else if parent := filepath.Dir(dir); parent != dir {
		r = m.repositoryOf(parent)
	}
	m.repositories[dir] = r
	return r
}

// inGit returns the name under which the file's repository has one of its versions, or "".
func (m *missingWork) inGit(c Change, id gitstore.ID, kept string) gitstore.ID {
	r := m.repositoryOf(filepath.Dir(m.InProject(c)))
	if r == nil || IsSparse(id) {
		return ""
	}
	if r.sha256 {
		id, _ = Version(kept).ID(true)
	}
	if !r.Has(id) {
		return ""
	}
	return id
}

func (m *missingWork) lost(c Change) bool {
	if m.inGit(c, c.Old.ID, m.OldVersion(c)) != "" {
		return false
	}
	if c.New.Kind != File || c.New.ID == BlobID("") {
		return true
	}
	committed := m.inGit(c, c.New.ID, m.NewVersion(c))
	return committed != "" && !m.arrived[committed] && !m.repacked
}

// history returns the repositories under one root that have lost their HEAD, all their refs, the
// commit of a ref, or objects other than by being packed.
func (m *missingWork) history(t GitTree) (damaged []Name) {
	root := string(cmp.Or(t.Host, m.Project))
	headless, thinned, packed := map[Name]bool{}, map[Name]bool{}, map[Name]bool{}
	for _, c := range t.Changes {
		rel := strings.TrimPrefix(string(c.Path), string(c.Repository)+"/")
		switch isObject := c.Role == git.ObjectFile && fspath.Within(rel, "objects"); {
		case rel == "HEAD" && c.Status() == 'D':
			headless[c.Repository] = true
		case isObject && c.Status() == 'A':
			m.arrived[gitstore.ID(path.Base(DirOf(rel))+path.Base(rel))] = true
			packed[c.Repository] = packed[c.Repository] || path.Ext(rel) == ".pack"
		case isObject && c.Old.Kind == File && c.Old.ID != c.New.ID:
			thinned[c.Repository] = true
		}
	}
	for _, name := range t.Repositories() {
		m.repacked = m.repacked || packed[name]
		pruned := thinned[name] && !packed[name]
		if headless[name] || pruned || m.lostRefs(root, name, t.Refs) {
			damaged = append(damaged, Name(path.Join(string(t.Host), string(name))))
		}
	}
	return damaged
}

func (m *missingWork) lostRefs(root string, name Name, refs []RefChange) bool {
	refs = slices.DeleteFunc(slices.Clone(refs), func(r RefChange) bool { return r.Repository != name || r.Old == "" })
	if len(refs) == 0 {
		return false
	}
	common, err := nofollow.OpenDir(filepath.Join(root, string(name)))
	if err != nil {
		return true
	}
	defer common.Close()
	objects := m.open(common.Path("."))
	gone := func(r RefChange) bool { return !objects.Has(r.Old) }
	return len(RefsAt(common, ".")) == 0 || slices.ContainsFunc(refs, gone)
}
