package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/home"
	"asb/internal/host"
	"asb/internal/review/runs"
	"asb/internal/store"
)

// Cleaning says what Clean removes.
type Cleaning struct {
	Only      []string  // only these runs; none for every run that has ended
	Before    time.Time // only what was last used before; zero for any age
	All       bool      // the spare copies too, and with Homes every project's home
	Homes     bool      // the project's private home too
	Unapplied bool      // runs that hold unapplied work too
	Gone      bool      // the homes, copies and runs of projects that no longer exist too
}

// Cleaned is what Clean has removed, or would remove.
type Cleaned struct {
	Runs   []string `json:"runs"`
	Copies []string `json:"copies"`
	Homes  []string `json:"homes"`
	Kept   []string `json:"kept"` // runs that hold unapplied work, and the snapshot that an undo would take

	Sizes map[string]int64 `json:"sizes"` // the bytes of each run, copy and home above that goes
	Gone  []GoneProject    `json:"gone"`
}

// A GoneProject no longer exists. What asb keeps of it goes only if Cleaning.Gone is set.
type GoneProject struct {
	Path      string `json:"path"`
	Bytes     int64  `json:"bytes"`
	Unapplied int    `json:"unapplied"` // runs, which stay unless Cleaning.Unapplied is set
}

type cleaner struct {
	Records
	Cleaning
	removed Cleaned
}

// Clean removes what asb keeps of the project and no longer needs.
func (r Records) Clean(what Cleaning) (_ Cleaned, err error) {
	c := &cleaner{r, what, Cleaned{[]string{}, []string{}, []string{}, []string{}, map[string]int64{}, []GoneProject{}}}
	if err := r.LocateRuns(); err != nil {
		return c.removed, err
	}
	for _, name := range what.Only {
		err = errors.Join(err, c.oneRun(name))
	}
	if len(what.Only) == 0 {
		err = errors.Join(c.everyRun(), c.goneProjects())
	}
	if !r.DryRun {
		err = errors.Join(err, r.Runs().Sweep())
	}
	if what.All {
		err = errors.Join(err, c.copies(r.State.Projects()...))
	}
	if err == nil && what.Homes {
		err = c.privateHomes()
	}
	return c.removed, err
}

func (c *cleaner) copies(projects ...store.ProjectDir) error {
	old := func(_ string, used time.Time) bool { return c.old(used) }
	return runs.RemoveCopies(projects, c.DryRun, old, func(dir string) {
		if !slices.Contains(c.removed.Copies, dir) {
			c.removed.Copies, c.removed.Sizes[dir] = append(c.removed.Copies, dir), runs.CopyUse(dir)
		}
	})
}

// goneProjects only lists them unless it is asked: a directory may be missing because its disk is.
func (c *cleaner) goneProjects() (err error) {
	for _, p := range c.Runs().Gone() {
		dir, privateHome := c.State.Project(p.Path), c.State.Home(p.Path)
		unapplied := p.Unapplied(runs.Runs, runs.Snapshots)
		if c.Gone {
			list, _ := p.List(runs.Runs, runs.Snapshots) // what cannot be read stays
			for _, run := range list {
				if run.Ended() && c.old(run.LastActive()) && (c.Unapplied || !run.UnappliedWork) {
					err = errors.Join(err, c.remove(p, run, run.RunID+" of "+p.Path))
				}
			}
			err = errors.Join(err, c.copies(dir), c.privateHome(privateHome))
			unapplied = slices.DeleteFunc(unapplied, func(*runs.Run) bool { return c.Unapplied })
		}
		if c.Gone && !c.DryRun {
			err = errors.Join(err, p.Sweep())
		}
		copies, _ := filepath.Glob(dir.Copy("*/files"))
		contents, _ := filepath.Glob(filepath.Join(dir.Contents(), "[0-9a-f]*[0-9a-f]"))
		records, _ := filepath.Glob(dir.Run("*"))
		gone := GoneProject{Path: p.Path, Unapplied: len(unapplied)}
		for _, kept := range slices.Concat(copies, records, contents, []string{privateHome}) {
			gone.Bytes += runs.DiskUse(kept)
		}
		if gone.Bytes > 0 {
			c.removed.Gone = append(c.removed.Gone, gone)
		}
	}
	return err
}

func (c *cleaner) old(used time.Time) bool { return c.Before.IsZero() || used.Before(c.Before) }

func (c *cleaner) oneRun(name string) error {
	run, err := c.Runs().Find(name)
	switch {
	case run == nil:
		return err
	case err != nil && !c.Unapplied:
		return hint.With(err, "to give it up: asb clean %s --yes", run.RunID)
	case err == nil && !c.old(run.LastActive()):
		return nil
	case err == nil && run.UnappliedWork && !c.Unapplied:
		return hint.With(fmt.Errorf("%s holds unapplied work", run.RunID),
			"to throw it away: asb clean %s --yes", run.RunID)
	}
	return c.remove(c.Runs(), run, run.RunID)
}

func (c *cleaner) everyRun() (err error) {
	last, _, _ := c.Runs().LastChange()
	for _, run := range c.ListRuns(runs.Runs, runs.Snapshots) {
		forUndo := run.IsSnapshot() && last != nil && last.RunID == run.RunID
		switch {
		case (!run.Ended() && !run.Foreign()) || !c.old(run.LastActive()):
		case (run.UnappliedWork || forUndo) && !c.Unapplied:
			c.removed.Kept = append(c.removed.Kept, run.RunID)
		default:
			err = errors.Join(err, c.remove(c.Runs(), run, run.RunID))
		}
	}
	return err
}

func (c *cleaner) remove(p runs.Project, run *runs.Run, shown string) error {
	c.removed.Runs, c.removed.Sizes[shown] = append(c.removed.Runs, shown), runs.DiskUse(filepath.Dir(run.RecordPath()))
	if c.DryRun {
		return nil
	}
	return p.Remove(run.RunID)
}

func (c *cleaner) privateHomes() error {
	facts, err := host.Gather(c.Platform, c.State, c.Project, config.Settings{}, nil)
	if err != nil {
		return err
	}
	for _, dir := range c.State.Homes() {
		if c.All || dir == c.State.Home(facts.HomeKey()) {
			err = errors.Join(err, c.privateHome(dir))
		}
	}
	return err
}

func (c *cleaner) privateHome(dir string) error {
	size := runs.DiskUse(dir)
	if _, err := os.Lstat(dir); err != nil || slices.Contains(c.removed.Homes, dir) {
		return nil
	}
	if !c.DryRun {
		if err := home.Remove(dir); errors.Is(err, store.ErrLocked) {
			c.warnf("a sandbox is using %s, so it stays; see: asb list", dir)
			return nil
		} else if err != nil {
			return err
		}
	}
	c.removed.Homes, c.removed.Sizes[dir] = append(c.removed.Homes, dir), size
	return nil
}
