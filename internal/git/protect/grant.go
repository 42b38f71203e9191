package protect

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"asb/internal/plan"
)

// Add looks after the repositories that a change makes writable, as Start would have. It must
// return before a command can reach them. Only what lies in them is taken for the user's.
func (w *Watcher) Add(c plan.Change) error {
	defer w.look() // so that the events cover them at once
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followRoots()
	more := newWatcher(w.Options)
	more.journal = newJournal(plan.Plan{Mounts: c.Mounts, Guards: c.Guards, Git: c.Git, Lent: c.Lent})
	if err := errors.Join(more.copyConfigs(), more.copyHooks()); err != nil {
		more.removePoints()
		return fmt.Errorf("protect the repository: %w", err)
	}
	if len(w.Lent.Roots) == 0 && len(c.Lent.Roots) > 0 {
		w.startWatching()
	}
	for _, g := range c.Lifted {
		delete(w.Guarded, g.Path)
	}
	for _, root := range c.Lent.Roots {
		delete(w.Guarded, root) // it may have been a read-only share
	}
	s := more.scan(nil, true)
	maps.Copy(w.Controls, s.found)
	maps.Copy(w.Gitlinks, s.gitlinks)
	maps.Copy(w.Flagged, s.flagged)
	maps.Copy(w.Stamps, more.stamps())
	maps.Copy(w.Guarded, more.Guarded)
	maps.Copy(w.Copied, more.Copied)
	maps.Copy(w.Points, more.Points)
	maps.Copy(w.Shown, more.Shown)
	w.points, w.Worktrees = slices.Concat(w.points, more.points), slices.Concat(w.Worktrees, s.worktrees)
	w.Lent.Roots, w.Mounts = slices.Concat(w.Lent.Roots, c.Lent.Roots), slices.Concat(w.Mounts, more.Mounts)
	git, add := &w.Git, more.Git
	git.Repositories, git.Hooks = slices.Concat(git.Repositories, add.Repositories), slices.Concat(git.Hooks, add.Hooks)
	git.Watched, git.Absent = slices.Concat(git.Watched, add.Watched), slices.Concat(git.Absent, add.Absent)
	git.Announced = slices.Concat(git.Announced, add.Announced)
	git.UserFiles = slices.Concat(git.UserFiles, add.UserFiles)
	return errors.Join(w.withdrawInstalled(), w.record())
}
