package host

import (
	"path/filepath"

	"asb/internal/store"
)

const memoryVersion = 1

// memory is what asb keeps of a project, out of every sandbox's reach.
type memory struct {
	SchemaVersion int      `json:"schemaVersion"`
	Path          string   `json:"path"`
	WorkTree      bool     `json:"workTree"`
	Repositories  []string `json:"repositories,omitempty"` // nested work trees that no sandbox made
	Hidden        []string `json:"hidden,omitempty"`       // .env files; once hidden, always hidden
	Tracked       []string `json:"tracked,omitempty"`      // .env files that git tracked at first sight
	Told          []string `json:"told,omitempty"`         // the notices that are shown once
}

func memoryPath(state store.Dir, project string) string {
	return filepath.Join(state.Project(project), "project.json")
}

func readMemory(state store.Dir, project string) (memory, error) {
	return store.Read[memory](memoryPath(state, project), memoryVersion)
}

// enclosingMemory returns the nearest remembered project above dir.
func enclosingMemory(state store.Dir, dir string) (string, memory, bool) {
	for parent := range parents(dir) {
		if known, err := readMemory(state, parent); err == nil {
			return parent, known, true
		}
	}
	return "", memory{}, false
}
