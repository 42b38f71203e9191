package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/nofollow"
)

// ReadIndex returns the entries of the index in a git directory.
func ReadIndex(gitDir string, config git.Config) ([]git.IndexEntry, error) {
	return git.ReadIndex(func(name string) ([]byte, error) {
		return nofollow.ReadFile(filepath.Join(gitDir, name), git.MaxIndex)
	}, config)
}

// WalkIndex calls visit for each entry in the index of the work tree at dir. A work tree with no
// index has none.
func WalkIndex(dir string, visit func(git.IndexEntry, git.Config)) error {
	gitDir, err := GitDirOf(dir)
	if err != nil || !fspath.Exists(filepath.Join(gitDir, "index")) {
		return err
	}
	config := ownConfig(CommonDirOf(gitDir))
	entries, err := ReadIndex(gitDir, config)
	if err != nil {
		return fmt.Errorf("read the index of %s: %w", dir, err)
	}
	for _, e := range entries {
		visit(e, config)
	}
	return nil
}

// Tracked returns the paths that git tracks in the work tree at dir, sorted, and none if it is not one.
func Tracked(dir string) ([]string, error) {
	var paths []string
	err := WalkIndex(dir, func(e git.IndexEntry, _ git.Config) { paths = append(paths, e.Path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
