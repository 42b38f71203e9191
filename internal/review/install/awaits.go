package install

import (
	"io/fs"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"asb/internal/nofollow"
	"asb/internal/tool/known"
)

// AwaitsApproval reports whether the command has come as far as to record builds that the user has yet
// to approve. A command could forge that, and gains no more by it than by ending with status 0.
func (t *Transaction) AwaitsApproval(w Work, record known.Unapproved) (awaits bool) {
	if record.File == "" {
		return false
	}
	unsearched := append(known.DependencyDirs(nil), ".git")
	_ = filepath.WalkDir(t.tree(w), func(dir string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
			return nil
		case slices.Contains(unsearched, entry.Name()):
			return fs.SkipDir
		}
		if awaits = t.newlyLists(filepath.Join(dir, record.File), record.Key); awaits {
			return fs.SkipAll
		}
		return nil
	})
	return awaits
}

// newlyLists reports whether the command has written a file, with a list at key that is not empty.
func (t *Transaction) newlyLists(path, key string) bool {
	const maxState = 16 << 20
	if info, err := nofollow.Lstat(path); err != nil || info.Modified < t.began.UnixNano() {
		return false
	}
	var state map[string]yaml.Node
	data, err := nofollow.ReadFile(path, maxState)
	return err == nil && yaml.Unmarshal(data, &state) == nil && len(state[key].Content) > 0
}
