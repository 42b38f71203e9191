package lend

import (
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/lend/exposure"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
)

// These bound what a sandbox can make one look cost. Beyond them a file is held, and nothing is lost.
const (
	maxAncestors    = 32  // of HEAD
	maxTips         = 200 // of branches and tags
	maxRepositories = 64
	maxMisses       = 256
)

// hostCommits finds content in the commits that the host had or has fetched. A sandbox can forge any
// ref, but not the time of the file that records a commit, and not what a commit's name stands for.
type hostCommits struct {
	*loan
	history      exposure.History
	repositories map[string]*repository // by work tree; nil for one that has no such commit
	misses       int
}

type repository struct {
	objects *gitstore.Store
	commits []gitstore.ID
}

func newHostCommits(l *loan) *hostCommits {
	return &hostCommits{loan: l, history: exposure.Read(l.State), repositories: map[string]*repository{}}
}

func (h *hostCommits) close() {
	for _, r := range h.repositories {
		if r != nil {
			r.objects.Close()
		}
	}
}

// have reports whether one of them has f at path.
func (h *hostCommits) have(path string, f quarantine.File) bool {
	content := f.Data
	if f.Link != "" {
		content = []byte(f.Link)
	}
	for dir := range fspath.Parents(path) {
		if h.rootOf(dir) == "" || h.misses > maxMisses || !fspath.Exists(filepath.Join(dir, ".git")) {
			continue
		}
		r := h.open(dir)
		holds := func(commit gitstore.ID) bool {
			return r.objects.Holds(commit, path[len(dir)+1:], content, f.Link != "")
		}
		if r != nil && slices.ContainsFunc(r.commits, holds) {
			return true
		}
		h.misses++
	}
	return false
}

func (h *hostCommits) open(workTree string) *repository {
	if r, known := h.repositories[workTree]; known || len(h.repositories) >= maxRepositories {
		return r
	}
	h.repositories[workTree] = nil
	gitDir, err := git.DirOf(workTree)
	commonDir := git.CommonDirOf(gitDir)
	if err != nil || h.rootOf(commonDir) == "" { // elsewhere, as in a private home, times prove nothing
		return nil
	}
	common, err := nofollow.OpenDir(commonDir)
	if err != nil {
		return nil
	}
	defer common.Close()
	r := &repository{objects: gitstore.OpenStore(common)}
	refs, _ := gitstore.AllRefs(common)
	own, _ := filepath.Rel(commonDir, gitDir)
	candidates := []gitstore.ID{refs.Head(common, filepath.Join(own, "HEAD"))}
	for i := 0; i < len(candidates) && len(candidates) <= maxAncestors; i++ {
		candidates = append(candidates, r.objects.Parents(candidates[i])...)
	}
	tips := slices.Compact(slices.Sorted(maps.Values(refs)))
	byHost := func(record string) bool { return !h.history.MayHaveMade(record) }
	for _, commit := range append(candidates[:min(len(candidates), maxAncestors)], tips[:min(len(tips), maxTips)]...) {
		if slices.ContainsFunc(r.objects.Records(commit), byHost) {
			r.commits = append(r.commits, commit)
		}
	}
	for _, commit := range h.Fetched {
		r.commits = append(r.commits, gitstore.ID(commit))
	}
	h.repositories[workTree] = r
	return r
}
