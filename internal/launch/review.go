package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/review"
	"asb/internal/review/runs"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/text"
)

// Records is what asb keeps of a project: its runs and snapshots.
type Records struct{ *Site }

// Runs returns the records of the project, which Locate has found.
func (r Records) Runs() runs.Project {
	return runs.Project{
		State:  r.State,
		Path:   r.Project.Path,
		Notify: r.Notify,
		Hidden: func(h runs.Hiding) (func(string) bool, error) {
			hiding := config.Filesystem{DenyRead: h.DenyRead, AllowRead: h.AllowRead}
			facts, err := host.Gather(r.Platform, r.State, r.Project, config.Settings{Filesystem: hiding}, nil)
			return facts.WouldHide, err
		},
		Alone: func() bool { return r.alone("") },
	}
}

// alone finishes the protections' work for sandboxes that crashed, and reports whether none runs but the one named.
func (r Records) alone(but string) bool {
	running, err := sandbox.Sweep(r.State, r.Notify)
	return err == nil && !slices.ContainsFunc(running, func(name string) bool { return name != but })
}

func (r Records) prune(limit int64) error { return r.Runs().PruneSnapshots(time.Now(), limit) }

// LocateRuns is Locate for the commands that read the project's records.
func (r Records) LocateRuns() error {
	err := r.Locate()
	if err == nil {
		r.FollowRename()
	}
	return err
}

// FollowRename brings over the runs that the project's directory had under another name.
func (r Records) FollowRename() {
	if former := r.Runs().FormerPath(); former != "" {
		r.followFrom(former)
	}
}

func (r Records) followFrom(former string) map[string]string {
	ids, err := r.Runs().Follow(former)
	if r.tellFollowed(former, ids); err != nil {
		r.warnf("not all runs have followed the project from %s: %s", former, err)
	}
	return ids
}

// follow takes the records to where the project's directory has moved, and returns them with the new id of one.
func (r Records) follow(path, id string) (Records, string) {
	site := *r.Site
	site.Project = host.ProjectAt(path)
	return site.Records(), cmp.Or(site.Records().followFrom(r.Project.Path)[id], id)
}

func (r Records) tellFollowed(former string, ids map[string]string) {
	if len(ids) > 0 {
		names := text.Some(slices.Sorted(maps.Values(ids)))
		r.notef("the project was %s, and its records have followed it: %s", former, names)
	}
}

// adopt makes the runs of the project that was at former this project's. If that is its own path, they
// are those of the directory that it has replaced. A dry run returns those with unapplied work instead.
func (r Records) adopt(former string) ([]*runs.Run, error) {
	candidates := append(r.Runs().Gone(), r.Runs())
	former, _ = filepath.Abs(former)
	i := slices.IndexFunc(candidates, func(p runs.Project) bool { return p.Path == former })
	switch {
	case i < 0:
		return nil, hint.With(fmt.Errorf("%s is not a project that is gone", former),
			"see those with unapplied work: asb runs --all")
	case r.DryRun:
		return candidates[i].Unapplied(runs.Runs, runs.Snapshots), nil
	}
	ids, err := r.Runs().Adopt(former)
	r.tellFollowed(former, ids)
	return nil, err
}

// ListRuns returns the project's runs, and warns of those that cannot be read.
func (r Records) ListRuns(series ...runs.Series) []*runs.Run {
	list, broken := r.Runs().List(series...)
	for _, err := range broken {
		r.Notify(hint.Notice{Text: err.Error(), Hint: hints(ExplainFullDisk(err)), Warning: true})
	}
	return list
}

// WithholdDenied bars the paths that deny_read hides now, as it may not have when the run began.
func (r Records) WithholdDenied(set *review.Set) error {
	loaded, err := config.Load(r.configSources())
	if err != nil {
		return err
	}
	for _, pattern := range loaded.Settings.Filesystem.DenyRead {
		denied, err := rule.ParsePath(pattern)
		if err != nil {
			return err
		}
		set.Withhold(func(rel string) bool { return denied.Match(r.Project.Path, r.Project.Path+"/"+rel) })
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
func (r Records) SelectRuns(all bool, former string) ([]*runs.Run, error) {
	if err := r.LocateRuns(); err != nil {
		return nil, err
	}
	if former != "" {
		if list, err := r.adopt(former); err != nil || r.DryRun {
			return list, err
		}
	}
	if !all {
		return r.ListRuns(runs.Runs), nil
	}
	list := r.ListRuns(runs.Runs, runs.Snapshots)
	slices.SortStableFunc(list, func(a, b *runs.Run) int { return a.StartedAt.Compare(b.StartedAt) })
	for _, p := range r.Runs().Gone() {
		list = append(list, p.Unapplied(runs.Runs, runs.Snapshots)...)
	}
	return list, nil
}

// AwaitSnapshots waits, for a while, for those whose sandbox has just ended and whose changes are being frozen.
func (r Records) AwaitSnapshots() {
	freezing := func(run *runs.Run) bool {
		if run.Ended() || run.Foreign() {
			return false
		}
		_, err := sandbox.Remote{State: r.State, Name: run.Snapshot.Sandbox}.Status()
		return errors.Is(err, sandbox.ErrNotRunning)
	}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		list, _ := r.Runs().List(runs.Snapshots) // whatever reads a broken one reports it
		if !slices.ContainsFunc(list, freezing) {
			return
		}
	}
}
