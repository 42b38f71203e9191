package launch

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// A care is how much it matters that a command has a snapshot.
type care int

const (
	noCare   care = iota
	routine       // only where there is a repository or a manifest, and within the limits below
	shell         // anywhere, with a warning if there is none
	agent         // the same, and its changes are always told
	demanded      // the same, and without one the command does not start
)

// The limits of a routine snapshot.
const (
	routineFiles = 50_000
	routineBytes = 1 << 30
)

func careFor(when config.Snapshot, command tool.Command, inShell bool) care {
	switch {
	case when == config.SnapshotNever:
		return noCare
	case when == config.SnapshotAlways:
		return demanded
	case command.Agent != "":
		return agent
	case when == config.SnapshotAgents:
		return noCare
	case inShell:
		return shell
	}
	return routine
}

// holdsWork reports whether dir has a repository or a manifest.
func holdsWork(dir string) bool {
	has := func(name string) bool { return fspath.Exists(filepath.Join(dir, name)) }
	return has(".git") || slices.ContainsFunc(known.Manifests(), has)
}

// standsAlone reports whether asb takes dir for a project when it is called there.
func standsAlone(dir string) bool {
	for parent := range fspath.Parents(dir) {
		if fspath.Exists(filepath.Join(parent, ".git")) {
			return parent == dir && !fspath.Within(os.Getenv("HOME"), dir)
		}
	}
	return !fspath.Within(os.Getenv("HOME"), dir)
}

// A cover is the snapshots of one command: its project's, and one for each other project that it can write.
type cover struct {
	*Launch
	care   care
	joined bool // the sandbox is another asb's
	hidden func(rel string) bool

	ready    sync.WaitGroup
	progress copies.Progress

	mu     sync.Mutex // a grant adds to both while the command runs
	taken  []*snapshot
	shares []string // the directories besides the project that the command can write
}

// A snapshot is that of one directory, or the reason why it has none.
type snapshot struct {
	records Records
	care    care
	open    *runs.OpenSnapshot
	err     error
	told    bool
}

// newCover returns the cover for the Launch's command. A sandbox that has none only waits for others to join.
func (l *Launch) newCover(inShell bool) *cover {
	c := &cover{Launch: l, care: careFor(l.settings.Review.Snapshot, l.facts.Command, inShell)}
	c.hidden = func(rel string) bool { return l.facts.WouldHide(rel) }
	if c.care == routine && len(l.request.Command) == 0 {
		c.care = noCare
	}
	return c
}

// snapshot keeps the project's state before asb itself writes to it, if the settings ask for that.
// Call finish afterwards.
func (l *Launch) snapshot(p plan.Plan) (finish func(status int), err error) {
	c := l.newCover(false)
	c.beginProject(p)
	return c.finish, c.await()
}

// begin starts the snapshots for work in place. The command must not run before await has returned.
func (c *cover) begin(p plan.Plan) {
	c.hintAtContinuing()
	c.beginProject(p)
	c.beginShares(p)
}

func (c *cover) beginProject(p plan.Plan) {
	wanted := c.care > routine || (c.care == routine && c.projectHoldsWork())
	if wanted && !p.Project.ReadOnly {
		c.take(c.Records(), c.care, c.inPlace(c.Project.Path, p))
	}
}

func (c *cover) projectHoldsWork() bool {
	return len(c.facts.Repositories) > 0 || holdsWork(c.Project.Path)
}

// beginShares takes a snapshot of each directory that the Plan lends and that is a project of its
// own, which is then undone from there.
func (c *cover) beginShares(p plan.Plan) {
	for _, dir := range c.note(p.Lent.Roots) {
		apart := !fspath.Within(c.Project.Path, dir) && !fspath.Within(dir, c.Project.Path)
		if c.care == noCare || !apart || !holdsWork(dir) || !standsAlone(dir) {
			continue
		}
		site := *c.Site
		site.Project = host.ProjectAt(dir)
		c.take(site.Records(), min(c.care, agent), c.inPlace(dir, p))
	}
}

// note adds to the shares, and returns, those of the lent directories that are not the project's.
func (c *cover) note(lent []string) (added []string) {
	own := []string{c.Project.Path}
	for _, r := range c.facts.Repositories {
		if r.Outside {
			own = append(own, r.CommonDir)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, dir := range lent {
		inPlaceAnyway := !c.Project.Copied && fspath.WithinAny(dir, own)
		if !inPlaceAnyway && !slices.Contains(c.shares, dir) {
			c.shares, added = append(c.shares, dir), append(added, dir)
		}
	}
	return added
}

// inPlace says what a snapshot of dir is made of.
func (c *cover) inPlace(dir string, p plan.Plan) copies.Source {
	source := c.sourceOf(dir, p)
	source.Relocated = false
	source.Protected = slices.DeleteFunc(source.Protected, func(path review.Name) bool {
		return slices.Contains(p.Git.Announced, string(path)) // the command can write it, so an undo must too
	})
	return source
}

// take starts the snapshot of one directory in the background.
func (c *cover) take(records Records, how care, source copies.Source) {
	source.MaxSize = c.settings.Review.MaxSnapshotSize
	if how == routine {
		source.Thrifty, source.MaxFiles = true, routineFiles
		source.MaxSize = min(cmp.Or(source.MaxSize, routineBytes), routineBytes)
	}
	record := c.newRecord(c.request.Command)
	record.Snapshot = &runs.Snapshot{Sandbox: c.Name, Routine: how < agent}
	s, project := &snapshot{records: records, care: how}, records.Runs()
	if !c.joined { // its own command has not begun, or is over
		project.Alone = func() bool { return records.alone(c.Name) }
	}
	records.FollowRename()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.taken = append(c.taken, s)
	c.ready.Go(func() { s.open, s.err = project.TakeSnapshot(source, record, &c.progress) })
}

// await waits for the snapshots that have begun, and tells what they lack. It fails if one that was
// demanded could not be taken. A nil cover has none.
func (c *cover) await() (err error) {
	if c == nil {
		return nil
	}
	task := Task{Doing: "taking a snapshot"}
	if c.care > routine {
		task.Later = "later ones copy only what has changed"
	}
	stop := c.User.Progress(task, &c.progress)
	c.ready.Wait()
	stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.taken {
		if !s.told {
			s.told, err = true, errors.Join(err, c.tellStart(s))
		}
	}
	return err
}

// grant covers the directories that a change lends to a command that is at work.
func (c *cover) grant(now plan.Plan, change plan.Change) {
	if c == nil {
		return
	}
	p := now.With(change)
	p.Lent.Roots = change.Lent.Roots
	c.beginShares(p)
	_ = c.await() // only the project's can be demanded
}

// finish ends the snapshots. Call it when the command has ended and the protections have had their last look.
func (c *cover) finish(status int) {
	c.ready.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range c.taken {
		if s.open != nil {
			c.end(s, status)
		}
	}
	c.taken = nil
}

// lentBesides returns the directories other than the project that the command could write in place.
func (c *cover) lentBesides() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.shares)
}

func (c *cover) end(s *snapshot, status int) {
	dir, run := s.records.Project.Path, s.open.Run
	if dir == c.Project.Path {
		run.Expose(c.shares...)
	}
	fromProject, _ := filepath.Rel(c.Project.Path, dir)
	end, err := s.open.End(status, func(rel string) bool { return c.hidden(filepath.Join(fromProject, rel)) })
	if err != nil {
		again := fmt.Sprintf("the snapshot is whole, and asb tries again at: %s show %s", c.asbIn(dir), run.RunID)
		c.Notify(hint.Notice{Warning: true, Text: err.Error(), Hint: again})
		return
	}
	if end.Kept && end.Path != dir {
		s.records, run.RunID = s.records.follow(end.Path, run.RunID)
	}
	if end.Kept {
		c.tellEnd(s, end, dir != c.Project.Path)
	}
	if !run.PruneIsDue(end.Kept) {
		return
	}
	if err := s.records.prune(c.settings.Review.MaxSnapshotSize); err != nil {
		c.warnf("old snapshots were not pruned: %s", err)
	}
}
