package copies

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// interpret finds what the changes to git's files under one root mean. For each repository in which
// they matter it keeps every object that there was, since git may later prune what only an undo needs.
func (f *freezer) interpret(t *review.GitTree, set *review.Set, now *nofollow.Dir, base *node) error {
	old := filepath.Join(set.Dir, string(review.Old))
	if err := os.MkdirAll(old, 0o700); err != nil {
		return err
	}
	before, err := nofollow.OpenTree(old)
	if err != nil {
		return err
	}
	defer before.Close()
	moved, worked := map[review.Name]bool{}, map[review.Name]bool{} // repositories
	for i, c := range t.Changes {
		if c.IsIndex() && review.SameEntries(c, before, now) { // git has only refreshed it
			t.Changes[i].Role = git.MinorFile
		}
		moved[c.Repository] = moved[c.Repository] || c.Role == git.RefFile
		worked[c.Repository] = worked[c.Repository] || t.Changes[i].Matters()
	}
	for _, repository := range t.Repositories() {
		if moved[repository] {
			if err := f.keepAll(before, base, repository, git.RefFile); err != nil {
				return err
			}
			t.Refs = append(t.Refs, refChanges(repository, before, now)...)
		}
		if worked[repository] {
			if err := f.keepAll(before, base, repository, git.ObjectFile); err != nil {
				return err
			}
		}
	}
	(&sparing{f, t, before, now}).spareOthers()
	return nil
}

func refChanges(repository review.Name, before, now *nofollow.Dir) (changes []review.RefChange) {
	was, is, either := review.RefsAt(before, repository), review.RefsAt(now, repository), gitstore.Refs{}
	maps.Copy(either, was)
	maps.Copy(either, is)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		change := review.RefChange{Repository: repository, Name: review.Name(name), Old: was[name], New: is[name]}
		if change.Old != change.New && filepath.IsLocal(name) && path.Clean(name) == name {
			changes = append(changes, change)
		}
	}
	return changes
}
