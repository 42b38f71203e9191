package protect

import (
	"errors"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/store"
)

// Recheck calls write, which restores files under roots, the first of which is the project. An index
// or a pointer that comes back can lead git to a repository that no look has reached. So each control
// file that git reaches only afterwards, that a sandbox may have written and that vouched does not
// accept, is treated as if a sandbox had just left it.
func Recheck(
	state store.Dir,
	roots []string,
	vouched func(path string) bool,
	notify func(hint.Notice),
	write func() error,
) error {
	w := newWatcher(Options{Notify: notify})
	w.journal = newJournal(plan.Plan{Lent: plan.Lent{State: string(state), Roots: roots}})
	w.Project, w.Git.Watched, w.Git.Quarantine = roots[0], roots[:1], state.Project(roots[0]).Quarantine()
	seen := survey.New(survey.Question{State: state, Hiding: survey.Hiding{Project: roots[0]}})
	defer seen.Close()
	seen.Add(survey.Root{Path: roots[0], Wants: survey.Repository})
	w.Controls = w.scan(seen.Find(survey.Repository), true).found
	err := write()
	seen.Refresh(survey.Repository)
	seen.Save()
	more, history := seen.Find(survey.Repository), exposure.Read(state)
	for path, now := range w.scan(more, true).found {
		if vouched(path) || !history.MayHaveChanged(path) {
			w.Controls[path] = now
		}
	}
	w.check(more, true)
	if len(w.failed) > 0 {
		return errors.Join(err, ErrControlStays)
	}
	return err
}
