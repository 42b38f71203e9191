package exposure

import (
	"path/filepath"

	"asb/internal/fspath"
)

// MayHaveConfigured reports whether a sandbox may have written the config in a git directory. It can
// where it made the repository, or had a directory above it. A sandbox that is given the repository
// itself has only a private copy.
func (h History) MayHaveConfigured(gitDir string) bool {
	config := filepath.Join(gitDir, "config")
	born, changed := describe(gitDir).born, describe(config).changed
	for root := range fspath.Parents(config) {
		above := !fspath.Within(root, filepath.Dir(gitDir))
		for _, q := range h.markersOf(root) {
			if !q.has(born) || (above && !q.has(changed)) {
				return true
			}
		}
	}
	return false
}
