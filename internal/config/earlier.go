package config

import (
	"path/filepath"
	"slices"

	"asb/internal/lend/exposure"
	"asb/internal/store"
)

const (
	earlierVersion = 1
	maxEarlier     = 100
)

// earlier is the contents of a repository's config that the user has approved, in any worktree.
type earlier struct {
	SchemaVersion int      `json:"schemaVersion"`
	SHA256        []string `json:"sha256"` // the newest last
}

func (f *File) readEarlier(state store.Dir) []string {
	e, _ := store.Read[earlier](state.EarlierApprovals(f.repository), earlierVersion) // without it, asb asks
	return e.SHA256
}

// wasApproved reports whether these bytes were approved before, and no sandbox put them here.
func (f *File) wasApproved(state store.Dir) bool {
	return f.Layer == LayerProject && slices.Contains(f.readEarlier(state), digest(f.Content)) &&
		!exposure.Read(state).MayHaveChanged(f.Path)
}

func (f *File) rememberApproval(state store.Dir) error {
	sum := digest(f.Content)
	sums := append(slices.DeleteFunc(f.readEarlier(state), func(other string) bool { return other == sum }), sum)
	return store.Write(state.EarlierApprovals(f.repository),
		earlier{earlierVersion, sums[max(0, len(sums)-maxEarlier):]})
}

// Differences returns what approving the file would add to the last approval, and what it would
// drop. A new worktree is compared with the main one.
func (f *File) Differences(state store.Dir) (added, dropped []Value) {
	last, _ := f.readAccepted(state)
	if last.Content == nil && f.repository != "" {
		last, _ = (&File{Path: filepath.Join(f.repository, ProjectFile)}).readAccepted(state)
	}
	before := File{Path: f.Path, Layer: f.Layer, dir: f.dir}
	var approved []Value
	if last.Approved && before.parse(last.Content) == nil {
		approved = before.values()
	}
	return without(f.Widening, approved), without(slices.Concat(f.Held, without(approved, f.Held)), f.values())
}

// values returns every value of the file that is valid, whatever its profile.
func (f *File) values() (values []Value) {
	scratch := keys(new(Settings))
	for _, it := range f.items {
		if value, err := scratch.set(it); err == nil {
			values = append(values, value)
		}
	}
	return values
}

func without(values, others []Value) []Value {
	has := map[string]bool{}
	for _, v := range others {
		has[v.Setting()] = true
	}
	return slices.DeleteFunc(slices.Clone(values), func(v Value) bool { return has[v.Setting()] })
}
