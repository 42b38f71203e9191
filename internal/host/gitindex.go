package host

import "asb/internal/git"

// GitDirOf is git.DirOf.
func GitDirOf(dir string) (string, error) { return git.DirOf(dir) }

// WorkTreeOf is git.WorkTreeOf.
func WorkTreeOf(gitDir string) string { return git.WorkTreeOf(gitDir) }

// WalkIndex is git.WalkIndex.
func WalkIndex(dir string, visit func(git.IndexEntry, git.Config)) error {
	return git.WalkIndex(dir, visit)
}
