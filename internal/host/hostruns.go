package host

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"asb/internal/nofollow"
	"asb/internal/tool"
)

// nearDirs is how many directories FindFiles can afford at each start and each exit.
const nearDirs = 256

// Found is the result of FindFiles. Paths are absolute.
type Found struct {
	Files    []string
	Closed   []string // directories that could not be read
	Complete bool
	search   *search
}

// FindFiles searches a project, but for .git and dependency directories, for what is wanted by its
// relative path and is no directory. Unless whole is set, it covers only the top of the project.
func FindFiles(project, cache string, whole bool, wanted func(rel string) bool) Found {
	s := &search{root: project, cache: cache, skip: append(tool.DependencyDirs(nil), ".git")}
	s.wanted = func(dir string, entry fs.DirEntry) bool {
		return !entry.IsDir() && wanted(strings.TrimPrefix(dir+"/"+entry.Name(), project+"/"))
	}
	limit := bound{nearDirs, laterEntries}
	if whole {
		limit = bound{patternEntries, patternEntries}
	}
	s.run(limit)
	s.save()
	return Found{s.found, s.closed, s.complete, s}
}

// Stale reports whether an entry may have come or gone in a directory that was searched.
func (f Found) Stale() bool {
	if f.search == nil {
		return true
	}
	root, err := nofollow.OpenDir(f.search.root)
	if err != nil {
		return true
	}
	defer root.Close()
	f.search.fd, f.search.now = int(root.File().Fd()), time.Now()
	return f.search.stale(f.search.visited)
}

// Same reports whether two searches saw the same directories, in the same state.
func (f Found) Same(other Found) bool {
	return other.search != nil && slices.Equal(f.search.visited, other.search.visited)
}
