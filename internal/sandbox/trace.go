package sandbox

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"asb/internal/plan"
)

// maxLookupBytes bounds what is kept of the paths that a traced command looks for.
const maxLookupBytes = 32 << 20

type lookups struct {
	mu    sync.Mutex
	paths map[string]bool
	bytes int
}

// add only keeps the name. The host is asked about it after the command, which so cannot time the answer.
func (l *lookups) add(path string) {
	const overhead = 48
	l.mu.Lock()
	defer l.mu.Unlock()
	if !filepath.IsAbs(path) || l.paths[path] || l.bytes > maxLookupBytes {
		return
	}
	if l.paths == nil {
		l.paths = map[string]bool{}
	}
	l.paths[path] = true
	l.bytes += len(path) + overhead
}

// LookedFor returns the paths that a traced command has looked up, and whether those are all.
func (s *Sandbox) LookedFor() (paths []string, complete bool) {
	s.lookups.mu.Lock()
	defer s.lookups.mu.Unlock()
	return slices.Collect(maps.Keys(s.lookups.paths)), s.lookups.bytes <= maxLookupBytes
}

// Plan returns the sandbox's Plan with every grant since its start.
func (s *Sandbox) Plan() plan.Plan {
	p, _ := s.current()
	return p
}
