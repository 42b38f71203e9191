package exposure

import (
	"asb/internal/fspath"
	"asb/internal/store"
)

// Markers returns the files which say that a sandbox could write dir. Without them, all in it counts as the user's.
func Markers(state store.Dir, dir string) (files []string) {
	for _, file := range markerFiles(state, dir) {
		if fspath.Exists(file) {
			files = append(files, file)
		}
	}
	return files
}
