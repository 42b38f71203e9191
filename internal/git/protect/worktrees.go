package protect

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// reportWorktrees names new worktrees that are not on the host, where git takes them to be.
func (w *Watcher) reportWorktrees(now []string) {
	for _, gitDir := range now {
		dir := git.WorkTreeOf(gitDir)
		if slices.Contains(w.Worktrees, gitDir) || dir == "" || w.root(dir) != "" ||
			fspath.Exists(filepath.Join(dir, ".git")) {
			continue
		}
		holder, _ := plan.Plan{Mounts: w.Mounts}.Covering(dir)
		source := holder.Source + strings.TrimPrefix(dir, holder.Path)
		if holder.Private && !fspath.Within(source, w.Scratch) {
			w.warn(
				fmt.Sprintf("the new worktree %s is in the private home, not on the host", dir),
				fmt.Sprintf("bring it out: mv %s %s; or make worktrees inside the project", text.Quote(source),
					text.Quote(dir)),
			)
			continue
		}
		w.warn(fmt.Sprintf("the new worktree %s went with the sandbox; its commits are safe on their branch", dir),
			"tidy up: git worktree prune; and make worktrees inside the project")
	}
}

// shieldWorktrees keeps git inside from pruning a worktree that the host added after the start, and
// that is out of view. Git spares one whose .git it can see, or that is locked. A lock hinders
// the user too, so it is only for where the private home cannot show a .git.
func (w *Watcher) shieldWorktrees(gitDirs []string) {
	for _, gitDir := range gitDirs {
		if w.Guarded[filepath.Join(gitDir, "gitdir")] {
			continue // the Plan shows it
		}
		dir := git.WorkTreeOf(gitDir)
		if dir == "" || w.root(dir) != "" {
			continue
		}
		back, _ := git.DirOf(dir)
		if back == gitDir && !w.showInHome(filepath.Join(dir, ".git"), gitDir) &&
			!fspath.Exists(filepath.Join(gitDir, "locked")) {
			_ = nofollow.WriteFile(filepath.Join(gitDir, "locked"), w.lockReason(), 0o644)
		}
	}
}

func (w *Watcher) showInHome(dotGit, gitDir string) bool {
	holder, _ := plan.Plan{Mounts: w.Mounts}.Covering(dotGit)
	if !holder.Private || holder.Source == holder.Path {
		return false
	}
	path := holder.Source + strings.TrimPrefix(dotGit, holder.Path)
	_, err := nofollow.Lstat(path)
	return err == nil || quarantine.File{Data: []byte(git.DotGitFile(gitDir)), Mode: 0o644}.Write(path) == nil
}

func (w *Watcher) lockReason() []byte {
	return []byte("so that git in the asb sandbox " + w.Name + " does not prune it\n")
}

func (w *Watcher) unlockWorktrees(gitDirs []string) {
	for _, gitDir := range gitDirs {
		reason, _ := nofollow.ReadFile(filepath.Join(gitDir, "locked"), 4096)
		if bytes.Equal(reason, w.lockReason()) {
			_ = nofollow.Remove(filepath.Join(gitDir, "locked"))
		}
	}
}
