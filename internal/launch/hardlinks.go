package launch

import (
	"fmt"
	"strings"

	"asb/internal/hint"
	"asb/internal/lend/hardlink"
	"asb/internal/plan"
	copies "asb/internal/review/copy"
	"asb/internal/text"
)

// separateHardLinks keeps a command that works in place from writing another project's files.
func (l *Launch) separateHardLinks(p plan.Plan) error {
	if l.settings.Filesystem.KeepHardLinks || p.Project.ReadOnly {
		return nil
	}
	roots := []string{p.Project.Path}
	for _, r := range l.facts.Repositories {
		if r.Outside {
			roots = append(roots, r.CommonDir)
		}
	}
	var progress copies.Progress
	stop := l.User.Progress(
		Task{"looking for files that the project shares by hard link", "later starts look only at what has changed"},
		&progress,
	)
	result, err := hardlink.Separate(hardlink.Request{
		Roots: roots, Dependencies: l.facts.Dependencies, Dir: l.State.Project(p.Project.Path).HardLinks(),
		Done: &progress.Done, Total: &progress.Total,
	})
	stop()
	const optOut = "to let commands write such files where they are, set filesystem.hard_links: keep"
	if err != nil {
		return hint.With(
			fmt.Errorf("give the project its own copy of a file that it shares by hard link: %w", err),
			optOut,
		)
	}
	if result.Files > 0 {
		l.User.Notice(
			hint.Notice{Hint: optOut, Text: fmt.Sprintf(
				"the project now has its own copy of %s (%.1f MiB) that it shared by hard link, such as %s",
				text.Count(
					result.Files,
					"file",
				),
				float64(result.Bytes)/(1<<20),
				strings.TrimPrefix(result.Example, p.Project.Path+"/"),
			)},
		)
	}
	return nil
}
