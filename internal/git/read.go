package git

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/nofollow"
)

// This file reads a repository from the disk, with no record of what it read. Nothing vouches for
// what it returns: a sandbox may have written any of it.

// DirOf returns the git directory that the .git in workTree is, or names.
func DirOf(workTree string) (string, error) {
	dotGit := filepath.Join(workTree, ".git")
	place, err := fspath.Resolver{}.Resolve(dotGit)
	if err != nil || place.Mode.IsDir() {
		return place.Path, err
	}
	target, ok := ParseGitFile(readPointer(place.Path))
	if !ok {
		return "", fmt.Errorf("%s does not name a git directory", dotGit)
	}
	place, err = fspath.Resolver{}.Resolve(Join(workTree, target))
	return place.Path, err
}

// IsDir is IsGitDir for a directory on the disk.
func IsDir(dir string) bool {
	return IsGitDir(func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) })
}

func readPointer(path string) []byte {
	content, _ := nofollow.ReadFile(path, MaxPointer)
	return content
}

// CommonDirOf returns the directory with the objects, refs and config of a git directory. It goes by
// where gitDir lies, and not by the text of its commondir file, which a sandbox can write.
func CommonDirOf(gitDir string) string {
	parent := filepath.Dir(gitDir)
	if filepath.Base(parent) == "worktrees" && fspath.Exists(filepath.Join(gitDir, "commondir")) {
		return filepath.Dir(parent)
	}
	return gitDir
}

// WorkTreeOf returns the work tree that a linked worktree's git directory points back to, or "".
func WorkTreeOf(gitDir string) string {
	dotGit := ParsePointer(readPointer(filepath.Join(gitDir, "gitdir")))
	if filepath.Base(dotGit) != ".git" {
		return ""
	}
	return fspath.Find(filepath.Dir(fspath.From(gitDir, dotGit))).Path
}

// HeadOf returns the ref that is checked out in a git directory, unless its HEAD is detached.
func HeadOf(gitDir string) (ref string, ok bool) {
	return ParseHead(readPointer(filepath.Join(gitDir, "HEAD")))
}

// ReadConfig returns the settings in one file, without those that it includes. A broken one has none.
func ReadConfig(path string) Config {
	content, _ := nofollow.ReadFile(path, MaxConfig)
	config, _ := ParseConfig(string(content))
	return config
}

// ReadShared returns a small file that all worktrees of a repository share, such as info/exclude, or "".
func ReadShared(workTree, rel string) string {
	gitDir, err := DirOf(workTree)
	if err != nil {
		return ""
	}
	content, _ := nofollow.ReadFile(filepath.Join(CommonDirOf(gitDir), rel), MaxConfig)
	return string(content)
}

// WalkIndex calls visit for each entry in the index of a work tree, with the repository's own config.
// A work tree with no index has no entry.
func WalkIndex(workTree string, visit func(IndexEntry, Config)) error {
	gitDir, err := DirOf(workTree)
	if err != nil || !fspath.Exists(filepath.Join(gitDir, "index")) {
		return err
	}
	config := ReadConfig(filepath.Join(CommonDirOf(gitDir), "config"))
	entries, err := ReadIndex(func(name string) ([]byte, error) {
		return nofollow.ReadFile(filepath.Join(gitDir, name), MaxIndex)
	}, config)
	if err != nil {
		return fmt.Errorf("read the index of %s: %w", workTree, err)
	}
	for _, e := range entries {
		visit(e, config)
	}
	return nil
}

// Tracked returns the paths that git tracks in a work tree, sorted, and none if it is not one.
func Tracked(workTree string) ([]string, error) {
	var paths []string
	err := WalkIndex(workTree, func(e IndexEntry, _ Config) { paths = append(paths, e.Path) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
