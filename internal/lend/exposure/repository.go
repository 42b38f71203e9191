package exposure

import (
	"path/filepath"
	"slices"

	"asb/internal/fspath"
)

// MayHaveConfigured reports whether a sandbox may have written the config in a git directory. It can
// where it made the repository, or had a directory above it. A sandbox that is given the repository
// itself has only a private copy.
func (h History) MayHaveConfigured(gitDir string) bool {
	config := filepath.Join(gitDir, "config")
	born, _ := timesOf(gitDir)
	_, changed := timesOf(config)
	return slices.ContainsFunc(h.roots(config), func(root string) bool {
		above := !fspath.Within(root, filepath.Dir(gitDir))
		return !h.quiet(root, born) || (above && !h.quiet(root, changed))
	})
}
