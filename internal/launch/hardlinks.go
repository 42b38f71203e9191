package launch

import (
	"sync"

	"asb/internal/hint"
	"asb/internal/lend"
	"asb/internal/plan"
	copies "asb/internal/review/copy"
)

// separateHardLinks keeps a command from writing another project's files through what it is lent.
func (l *Launch) separateHardLinks(p plan.Plan) error {
	var progress copies.Progress
	task := Task{"copying the files that the project shares by hard link", "later starts look only at what has changed"}
	stop := sync.OnceFunc(l.User.Progress(task, &progress))
	defer stop()
	return lend.Separation{
		State: l.State, Project: p.Project.Path, Roots: p.Lent.Roots, Done: &progress.Done, Total: &progress.Total,
		Notify: func(n hint.Notice) { stop(); l.User.Notice(n) },
	}.Separate(l.facts.Survey)
}
