package launch

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/text"
)

// Runs returns the records of the project, which Locate has found.
func (l *Launch) Runs() runs.Project {
	return runs.Project{
		State:  l.State,
		Path:   l.Project.Path,
		Notify: l.User.Notice,
		Hidden: func(h runs.Hiding) (func(string) bool, error) {
			facts, err := host.Gather(
				l.Platform,
				l.State,
				l.Project,
				config.Settings{Filesystem: config.Filesystem{DenyRead: h.DenyRead, AllowRead: h.AllowRead}},
				nil,
			)
			return facts.WouldHide, err
		},
		Alone: func() bool {
			running, err := sandbox.Sweep(l.State, l.User.Notice)
			return err == nil && len(running) == 0
		},
	}
}

// LocateRuns is Locate for the commands that read the project's records.
func (l *Launch) LocateRuns() error {
	err := l.Locate()
	if err == nil {
		l.FollowRename()
	}
	return err
}

// FollowRename brings over the runs that the project's directory had under another name.
func (l *Launch) FollowRename() {
	if former := l.Runs().FormerPath(); former != "" {
		if err := l.Adopt(former); err != nil {
			l.warnf("not all runs have followed the project from %s: %s", former, err)
		}
	}
}

// Adopt makes the runs of the project that was at path this project's.
func (l *Launch) Adopt(path string) error {
	ids, err := l.Runs().Adopt(path)
	if len(ids) > 0 {
		l.notef("the project was %s, and its records have followed it: %s", path, text.Some(ids))
	}
	return err
}

// ListRuns returns the project's runs, and warns of those that cannot be read.
func (l *Launch) ListRuns(series ...runs.Series) []*runs.Run {
	list, broken := l.Runs().List(series...)
	for _, err := range broken {
		l.User.Notice(
			hint.Notice{Text: err.Error(), Hint: strings.Join(hint.Of(ExplainFullDisk(err)), "; or "), Warning: true},
		)
	}
	return list
}

// WithholdDenied bars the paths that deny_read hides now, as it may not have when the run began.
func (l *Launch) WithholdDenied(set *review.Set) error {
	loaded, err := config.Load(l.sources())
	if err != nil {
		return err
	}
	for _, pattern := range loaded.Settings.Filesystem.DenyRead {
		denied, err := rule.ParsePath(pattern)
		if err != nil {
			return err
		}
		set.Withhold(func(rel string) bool { return denied.Match(l.Project.Path, l.Project.Path+"/"+rel) })
	}
	return nil
}

// ExplainFullDisk adds to an error from a full disk how to make room.
func ExplainFullDisk(err error) error {
	if review.DiskFull(err) {
		return hint.With(err, "free some space; asb's own old runs and spare copies go with: asb clean --all")
	}
	return err
}

// SelectRuns lists the project's runs and, with all, its snapshots and the unapplied work of projects
// that are gone. It first adopts the runs of the one that was at former, unless that is empty.
func (l *Launch) SelectRuns(all bool, former string) ([]*runs.Run, error) {
	if err := l.LocateRuns(); err != nil {
		return nil, err
	}
	if former != "" {
		gone := l.Runs().Gone()
		former, _ = filepath.Abs(former)
		i := slices.IndexFunc(gone, func(p runs.Project) bool { return p.Path == former })
		switch {
		case i < 0:
			return nil, hint.With(
				fmt.Errorf("%s is not a project that is gone", former),
				"see those with unapplied work: asb runs --all",
			)
		case l.DryRun:
			return gone[i].Unapplied(runs.Runs, runs.Snapshots), nil
		}
		if err := l.Adopt(former); err != nil {
			return nil, err
		}
	}
	if !all {
		return l.ListRuns(runs.Runs), nil
	}
	list := l.ListRuns(runs.Runs, runs.Snapshots)
	slices.SortStableFunc(list, func(a, b *runs.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	for _, p := range l.Runs().Gone() {
		list = append(list, p.Unapplied(runs.Runs, runs.Snapshots)...)
	}
	return list, nil
}
