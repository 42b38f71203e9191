package review

import (
	"path"
	"path/filepath"
	"strings"
	"sync"

	"asb/internal/git"
	"asb/internal/git/ignore"
	"asb/internal/host"
	"asb/internal/nofollow"
	"asb/internal/tool"
)

// dependencyTrees returns the rules for what is ignored even in a project that does not say so. Its
// own rules win.
var dependencyTrees = sync.OnceValue(func() string {
	return strings.Join(tool.DependencyDirs(func(d tool.Dependencies) bool { return d.Ignored }), "/\n") + "/\n"
})

const maxIgnoreFile = 1 << 20

// rulesAt returns the ignore rules inside the directory n, which is at rel.
func (n *node) rulesAt(rel string, outer *ignore.Rules) *ignore.Rules {
	if n == nil {
		return outer
	}
	if n.is(workTree) {
		outer = nil
	}
	return outer.With(rel, n.ignore)
}

// commonDir returns where a work tree's objects and config are, or "". Nothing vouches for it.
func commonDir(workTree string) string {
	gitDir, err := host.GitDirOf(workTree)
	if err != nil {
		return ""
	}
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent)
	}
	return gitDir
}

// readGitFile returns a small file of a work tree's repository, or "".
func readGitFile(workTree, rel string) string {
	common := commonDir(workTree)
	if common == "" {
		return ""
	}
	text, _ := nofollow.ReadFile(filepath.Join(common, rel), git.MaxConfig)
	return string(text)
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
	_ = host.WalkIndex(filepath.Join(t.project, dir), func(e git.IndexEntry, _ git.Config) {
		for p := join(dir, e.Path); !t.paths[p]; p = path.Dir(p) {
			t.paths[p] = true
		}
	})
}
