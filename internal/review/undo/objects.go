package undo

import (
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// spareObjects drops each change that would take an object from a repository that stays. Anything may
// have come to need it: a run in another worktree, a stash, a commit that only a log names.
func (r *root) spareObjects() {
	going := r.going()
	r.waive(func(c review.Change) bool {
		file := r.files[c.Path]
		switch {
		case file.Role != git.ObjectFile || slices.Contains(going, file.Repository):
			return false
		case r.altered[c.Path] != "":
			return true
		case r.how.Again:
			return c.Old.Kind != review.Nothing && c.Old != c.New
		}
		return c.New.Kind == review.Nothing && !gitstore.Spoiled(r.Root, string(c.Path))
	})
}

// sides returns the sides of the set whose objects a repository needs, to be as it is wanted.
func (r *root) sides() []review.Side {
	if r.how.Again {
		return []review.Side{review.Old, review.New}
	}
	return []review.Side{review.Old}
}

// keptObjects are a repository's objects as they will be: its own, and those that the set has.
type keptObjects struct{ stores []*gitstore.Store }

func (r *root) objectsOf(repository review.Name) *keptObjects {
	if kept := r.kept[repository]; kept != nil {
		return kept
	}
	kept := &keptObjects{[]*gitstore.Store{{}}}
	if dir, err := r.Root.Sub(string(repository)); err == nil {
		kept.stores[0] = gitstore.OpenStore(dir).FollowAlternates()
		dir.Close()
	}
	for _, side := range r.sides() {
		if dir, err := nofollow.OpenTree(filepath.Join(r.set.Dir, string(side), string(repository))); err == nil {
			kept.stores = append(kept.stores, gitstore.OpenStore(dir))
			dir.Close()
		}
	}
	r.kept[repository] = kept
	return kept
}

func (k *keptObjects) lacks(id gitstore.ID) bool {
	return id != "" && !slices.ContainsFunc(k.stores, func(s *gitstore.Store) bool { return s.Has(id) })
}

func (k *keptObjects) close() {
	for _, s := range k.stores {
		s.Close()
	}
}

// lacking returns an object that the version of an index, a HEAD or a log that is to be written
// names, and that is nowhere to be had. A snapshot that left a pack out can have such a version.
func (r *root) lacking(c review.Change) gitstore.ID {
	file := r.files[c.Path]
	if c.New.Kind != review.File || (file.Role != git.StateFile && file.Role != git.MinorFile) {
		return ""
	}
	wanted, err := nofollow.OpenTree(r.set.NewVersion(review.Change{}))
	if err != nil {
		return ""
	}
	defer wanted.Close()
	var ids []gitstore.ID
	switch rel := strings.TrimPrefix(string(c.Path), string(file.GitDir)+"/"); {
	case file.IsIndex():
		entries, _ := review.IndexEntries(file, wanted, r.Root) // a damaged one names nothing
		for _, e := range entries {
			if !e.IsGitlink() && !e.SkipWorktree { // a partial clone need not have those
				ids = append(ids, gitstore.ID(hex.EncodeToString(e.ID)))
			}
		}
	case rel == "HEAD":
		ids = append(ids, gitstore.Refs{}.Head(wanted, string(c.Path)))
	case strings.HasPrefix(rel, "logs/"):
		for _, entry := range gitstore.ReadLog(wanted, string(c.Path)) {
			ids = append(ids, entry.Old, entry.New)
		}
	}
	if i := slices.IndexFunc(ids, r.objectsOf(file.Repository).lacks); i >= 0 {
		return ids[i]
	}
	return ""
}

// An objectPass gives repositories the objects from one side of the set.
type objectPass struct {
	set     *review.Set
	changes []review.Change
}

// planObjects finds, for each repository in which anything is written or a ref is stuck, the files of
// objects that the set has and the repository has no longer. That is more than the restored refs need,
// but it takes no walk through history to be sure that it is enough.
func (r *root) planObjects() error {
	written, planned := maps.Clone(r.stuck), map[review.Name]bool{}
	for _, c := range r.changes {
		if file := r.files[c.Path]; file.GitDir != "" && c.New.HasContent() {
			written[file.Repository], planned[c.Path] = true, true
		}
	}
	for _, side := range r.sides() {
		pass := objectPass{set: &review.Set{Project: r.set.Project, Dir: r.set.Dir, Reversed: side == review.Old}}
		for repository := range written {
			missing, err := r.missingObjects(pass.set.NewVersion(review.Change{}), repository, planned)
			if err != nil {
				return err
			}
			pass.changes = append(pass.changes, missing...)
		}
		r.objects = append(r.objects, pass)
	}
	return nil
}

// missingObjects adds to planned the files of the repository's objects that side has, and returns them.
func (r *root) missingObjects(side string, repository review.Name, planned map[review.Name]bool) (
	missing []review.Change, err error,
) {
	kept, err := nofollow.OpenTree(side)
	if err != nil {
		return nil, nil // it has no file
	}
	defer kept.Close()
	top, own := kept.Path(string(repository)), r.objectsOf(repository).stores[0]
	err = filepath.WalkDir(top, func(full string, entry fs.DirEntry, err error) error {
		inside := strings.TrimPrefix(full, top+"/")
		rel := path.Join(string(repository), inside)
		if err != nil || entry.IsDir() || git.RoleOf(inside) != git.ObjectFile || planned[review.Name(rel)] {
			return nil
		}
		id, loose := gitstore.LooseID(inside)
		_, err = nofollow.Lstat(r.Root.Path(rel))
		if err == nil || (loose && own.Has(id)) || gitstore.Spoiled(kept, rel) {
			return nil
		}
		return kept.At(rel, func(parent *nofollow.Dir, name string) error {
			state, _, err := review.ReadState(io.Discard, parent, name)
			state.Perm, planned[review.Name(rel)] = 0o444, true
			missing = append(missing, review.Change{Path: review.Name(rel), New: state})
			return err
		})
	})
	return missing, err
}
