package protect

import (
	"errors"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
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
	w := newWatcher("", notify)
	w.journal = newJournal(plan.Plan{Lent: plan.Lent{State: string(state), Roots: roots}})
	w.Project, w.Git.Watched, w.Git.Quarantine = roots[0], roots[:1], state.Project(roots[0]).Quarantine()
	w.Controls = w.scan(w.newRepositories(), true).found
	err := write()
	more, history := w.newRepositories(), exposure.Read(state)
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
