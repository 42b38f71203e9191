package upgrade

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/store"
)

// markProjects keeps a project that has only had runs as distrusted as it was. The first two releases
// went by its directory in the state, which a read-only visit makes too. It also removes the caches
// of their searches.
func markProjects(state store.Dir, _ []string) error {
	searches := strings.Fields("search search-* links/probes host-runs/near host-runs/far host-runs/search-*")
	for _, dir := range state.Projects() {
		for _, pattern := range searches {
			caches, _ := fs.Glob(os.DirFS(string(dir)), pattern)
			for _, cache := range caches {
				_ = os.Remove(filepath.Join(string(dir), cache)) // it only takes room
			}
		}
		known, _ := store.Read[struct{ Path string }](dir.Memory(), math.MaxInt)
		if known.Path == "" || !fspath.Exists(dir.LastRun()) || exposure.Read(state).IsProject(known.Path) {
			continue
		}
		if err := exposure.WorkOn(state, known.Path); err != nil {
			return err
		}
	}
	return nil
}
