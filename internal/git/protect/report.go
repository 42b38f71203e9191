package protect

import (
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/text"
)

// stamped returns the files of a repository whose change is worth a notice.
func stamped(r plan.Repository) (message, todo, exclude, attributes string) {
	return filepath.Join(r.GitDir, "COMMIT_EDITMSG"), filepath.Join(r.GitDir, "rebase-merge/git-rebase-todo"),
		filepath.Join(r.CommonDir, "info/exclude"), filepath.Join(r.CommonDir, "info/attributes")
}

func (j *journal) stamps() map[string]string {
	stamps := map[string]string{}
	for path := range j.Flagged {
		stamps[path] = stampOf(path)
	}
	for _, r := range j.Git.Repositories {
		message, todo, exclude, attributes := stamped(r)
		for _, path := range []string{message, todo, exclude, attributes} {
			if r.WriteBack {
				stamps[path] = stampOf(path)
			}
		}
	}
	return stamps
}

// report names what stays as the sandbox left it, and could mislead the user.
func (w *Watcher) report(s *scan) {
	w.reportWorktrees(s.worktrees)
	now := w.stamps()
	changed := func(path string) bool { return now[path] != "" && now[path] != w.Stamps[path] }
	for _, r := range w.Git.Repositories {
		message, todo, exclude, attributes := stamped(r)
		if r.Signs && changed(message) {
			w.Notify(hint.Notice{
				Text: "commits made in the sandbox are unsigned: your signing key stays outside",
				Hint: "sign the last one: git commit --amend --no-edit -S; " +
					"an SSH key signs inside with ssh-add and --ssh-agent",
			})
		}
		if changed(todo) {
			w.warn("changed, and run by git on the host: "+w.short(todo), "read it before: git rebase --continue")
		}
		for _, path := range []string{exclude, attributes} {
			if w.before == 0 && changed(path) {
				w.warn(w.short(path)+" changed, and can hide a file or an edit from git status and git diff",
					"read it; and list what is ignored: git status --ignored")
			}
		}
	}
	if w.before == 0 {
		w.reportNew(s.gitlinks, w.Gitlinks, "new in the index as a submodule, which git on the host enters: ",
			"list them all: git ls-files -s | grep ^160000")
		flagged := maps.Clone(w.Flagged)
		maps.DeleteFunc(flagged, func(path string, _ bool) bool { return now[path] != w.Stamps[path] })
		w.reportNew(s.flagged, flagged, "marked assume-unchanged or skip-worktree, so git status hides the edit: ",
			"to see it: git update-index --no-assume-unchanged FILE, or --no-skip-worktree")
	}
	w.Worktrees, w.Gitlinks, w.Flagged, w.Stamps = s.worktrees, s.gitlinks, s.flagged, now
}

func (w *Watcher) reportNew(now, before map[string]bool, what, next string) {
	var fresh []string
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if !before[path] {
			fresh = append(fresh, w.short(path))
		}
	}
	if len(fresh) > 0 {
		w.warn(what+text.Some(fresh), next)
	}
}
