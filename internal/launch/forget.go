package launch

import (
	"errors"
	"fmt"
	"slices"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/home"
	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/review/runs"
	"asb/internal/text"
)

// Forgotten is what Forget has removed, or would remove.
type Forgotten struct {
	Project   string   `json:"project"`
	Unapplied []string `json:"unapplied"` // runs, and what waits for asb accept
	Bytes     int64    `json:"bytes"`
}

// Forget removes all that asb keeps of the project at dir, which need not exist: its homes, approvals, snapshots,
// runs and marks. It removes nothing while a sandbox can write there, nor if there is unapplied work, unless that
// is to go too. The user's own settings stay.
func (r Records) Forget(dir string, unappliedToo bool) (Forgotten, error) {
	path, err := config.RealPath(dir)
	gone := Forgotten{Project: path, Unapplied: []string{}}
	if err == nil {
		err = r.checkIdle(path)
	}
	if err != nil {
		return gone, err
	}
	r.Project = host.ProjectAt(path)
	file := path + "/" + config.ProjectFile
	kept := slices.Concat([]string{
		r.State.Approval(file), r.State.Accepted(file), r.State.EarlierApprovals(path),
		r.State.Home(path), string(r.State.Project(path)),
	}, exposure.Markers(r.State, path)) // last, as they vouch for nothing once they are gone
	if kept = slices.DeleteFunc(kept, func(p string) bool { return !fspath.Exists(p) }); len(kept) == 0 {
		return gone, hint.With(fmt.Errorf("asb keeps nothing of a project at %s", path), "name the project's top")
	}
	if gone.Unapplied, err = r.unappliedWork(); err != nil && !unappliedToo {
		return gone, err
	}
	if len(gone.Unapplied) > 0 && !unappliedToo && !r.DryRun {
		return gone, hint.With(fmt.Errorf("%s has unapplied work: %s", path, text.Some(gone.Unapplied)),
			"see it there with `asb runs` and `asb accept`; to throw it away: asb clean --project %s --yes",
			text.Quote(path))
	}
	for _, p := range kept {
		gone.Bytes += runs.DiskUse(p)
	}
	if r.DryRun {
		return gone, nil
	}
	if privateHome := r.State.Home(path); slices.Contains(kept, privateHome) {
		if err := home.Remove(privateHome); err != nil { // a sandbox of another worktree may have it
			return gone, hint.With(err, "see what runs: asb list")
		}
	}
	for _, p := range kept {
		if err := nofollow.RemoveAll(p); err != nil && !nofollow.Absent(err) {
			return gone, err
		}
	}
	return gone, nil
}

func (r Records) checkIdle(path string) error {
	running, err := r.Sandboxes().List()
	for _, status := range running {
		if status.Project == path || slices.Contains(status.Lent, path) {
			err = errors.Join(err, hint.With(
				fmt.Errorf("sandbox %s is running in %s", status.Name, path), "asb stop --name %s", status.Name))
		}
	}
	return err
}

func (r Records) unappliedWork() ([]string, error) {
	names := []string{}
	for _, run := range r.Runs().Unapplied(runs.Runs, runs.Snapshots) {
		names = append(names, run.RunID)
	}
	_, items, err := r.heldItems()
	for _, item := range items {
		names = append(names, item.Name)
	}
	return names, err
}
