package copies

import (
	"path"
	"path/filepath"
	"sync"

	"asb/internal/git"
	"asb/internal/git/ignore"
	"asb/internal/nofollow"
	"asb/internal/review"
)

const maxIgnoreFile = 1 << 20

// rulesAt returns the ignore rules inside the directory n, which is at rel.
func (n *node) rulesAt(rel string, outer *ignore.Rules) *ignore.Rules {
	if n == nil {
		return outer
	}
	if n.is(workTree) {
		outer = nil
	}
	return outer.With(rel, n.note)
}

// tracked knows the paths that the project's repositories track, which no rule ignores. It reads
// an index only when it is asked.
type tracked struct {
	project string
	mu      sync.Mutex
	read    map[string]bool // the directories in which an index was looked for
	paths   map[string]bool // with their parents
}

func newTracked(project string) *tracked {
	return &tracked{project: project, read: map[string]bool{}, paths: map[string]bool{}}
}

func (t *tracked) has(rel string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for dir := path.Dir(rel); !t.read[dir]; dir = path.Dir(dir) {
		t.read[dir] = true
		t.readIndex(dir)
	}
	return t.paths[rel]
}

func (t *tracked) readIndex(dir string) {
	// Most directories have none, and one that cannot be read tracks nothing.
	_ = git.WalkIndex(filepath.Join(t.project, dir), func(e git.IndexEntry, _ git.Config) {
		for p := review.Join(dir, e.Path); !t.paths[p]; p = path.Dir(p) {
			t.paths[p] = true
		}
	})
}

// readRules notes the ignore rules that the directory n adds, whose entries are known.
func (s Source) readRules(dir *nofollow.Dir, rel string, n *node) {
	if rel == "." || n.child(".git") != nil {
		n.flags |= workTree
		exclude := git.ReadShared(filepath.Join(string(s.Project), rel), "info/exclude")
		n.note = review.DependencyTrees() + s.Ignore + "\n" + exclude + "\n"
	}
	if n.child(".gitignore") != nil {
		text, _ := dir.ReadFile(".gitignore", maxIgnoreFile) // git too skips one that it cannot read
		n.note += string(text)
	}
}
