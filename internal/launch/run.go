package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/home"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/sandbox"
	"asb/internal/text"
	"asb/internal/tool"
	"asb/internal/wire/protocol"
)

// OnCopy runs a command on a private copy of the project and records the run. It returns the exit status.
// If continued names a run, that run goes on.
func (l *Launch) OnCopy(argv []string, continued string) (int, error) {
	return runOnCopy{l}.run(argv, continued)
}

// A runOnCopy is the Launch of asb run.
type runOnCopy struct{ *Launch }

func (l runOnCopy) run(argv []string, continued string) (int, error) {
	l.warm()
	if err := l.Locate(); err != nil {
		return 0, err
	}
	l.Project.Copied = true
	if err := l.prepare(argv); err != nil {
		return 0, err
	}
	l.Records().FollowRename()
	record := l.newRecord(argv)
	earlier, err := l.earlierRun(continued)
	if err != nil {
		return 0, err
	}
	if err := l.admit(); err != nil {
		return 0, l.refuse(record, err)
	}
	inPlace, err := l.plan()
	if err != nil {
		return 0, err
	}
	source := l.source(inPlace)
	source.Protected = append(source.Protected, review.Name(filepath.Join(l.Project.Path, config.ProjectFile)))
	if l.DryRun {
		p, err := l.planOn(l.Records().Runs().FirstCopy(), source)
		if err != nil {
			return 0, err
		}
		return 0, l.User.ShowPlan(p)
	}
	lease, err := l.Records().Runs().AcquireFor(earlier)
	if err != nil {
		return 0, err
	}
	status, err := l.runOn(lease, source, record, earlier)
	lease.Close()
	if err := l.Records().Runs().Prune(time.Now()); err != nil {
		l.warnf("old runs were not pruned: %s", err)
	}
	return status, err
}

func (l *Launch) newRecord(argv []string) runs.Record {
	return runs.Record{
		Command:  redact(argv, l.settings, l.facts),
		ReadOnly: l.settings.Filesystem.ReadOnly, NoNetwork: !l.settings.Network.Enabled,
		Hiding: runs.Hiding{DenyRead: l.settings.Filesystem.DenyRead, AllowRead: l.settings.Filesystem.AllowRead},
	}
}

// earlierRun returns the run to continue, or nil if name is empty.
func (l runOnCopy) earlierRun(name string) (*runs.Run, error) {
	switch {
	case name == "":
		l.hintAtContinuing()
		return nil, nil
	case l.settings.Filesystem.ReadOnly:
		return nil, errors.New("a run cannot be continued read-only")
	}
	return l.Records().Runs().Continuable(name)
}

// hintAtContinuing tells an agent's user that the conversation it resumes may be about files that it will not see.
func (l *Launch) hintAtContinuing() {
	argv := l.request.Command
	own, isAgent := l.facts.Agents.Named(l.facts.Command.Agent)
	if !isAgent || !own.Resumes(l.facts.Command.Args) {
		return
	}
	for _, run := range slices.Backward(l.Records().Runs().Unapplied(runs.Runs)) {
		ran := slices.ContainsFunc(append(run.EarlierCommands, run.Command), func(command []string) bool {
			return tool.Recognise(command, l.facts.Agents).Agent == own.Name
		})
		if ran && run.Ended() && !run.Applied {
			l.User.Notice(hint.Notice{
				Warning: true,
				Text: fmt.Sprintf("%s is unapplied, so %s will not find the files that it wrote there", run.RunID,
					own.Name),
				Hint: fmt.Sprintf("to go on in that run: asb run --continue=%s -- %s", run.RunID, text.Command(argv)),
			})
			return
		}
	}
}

func (l runOnCopy) refuse(record runs.Record, why error) error {
	reason := redact([]string{why.Error()}, l.settings, l.facts) // it quotes the command
	record.BlockedActions = []runs.BlockedAction{
		{Kind: "command", Target: text.Command(record.Command), Reason: reason[0]},
	}
	if l.DryRun {
		return why
	}
	if err := l.Records().Runs().Refuse(record, protocol.StatusRefused); err != nil {
		l.warnf("the refusal was not recorded: %s", err)
	}
	return why
}

// source says what to copy, by the Plan for working in place.
func (l *Launch) source(p plan.Plan) copies.Source { return l.sourceOf(l.Project.Path, p) }

// sourceOf is source for the project or for a share.
func (l *Launch) sourceOf(dir string, p plan.Plan) copies.Source {
	s := copies.Source{
		Project: review.Name(dir), Hidden: []review.Name{review.Name(l.State)}, Ignore: l.facts.GitIgnore,
		MaxIgnored: l.settings.Review.MaxIgnoredSize, Relocated: l.Platform == plan.Darwin,
	}
	for _, r := range l.facts.Repositories {
		if r.WorkTree == dir {
			s.GitDir, s.Ignore = review.Name(r.GitDir), r.Ignore
		}
		if (r.Outside && dir == l.Project.Path) || fspath.Within(r.CommonDir, dir) {
			s.CommonDirs = append(s.CommonDirs, review.Name(r.CommonDir))
		}
	}
	for _, g := range p.Guards {
		switch g.Kind {
		case plan.Hide:
			s.Hidden = append(s.Hidden, review.Name(g.Path))
		case plan.ReadOnly, plan.Redirect:
			s.Protected = append(s.Protected, review.Name(g.Path))
		}
	}
	for _, path := range p.Git.Withheld() {
		s.Protected = append(s.Protected, review.Name(path))
	}
	return s
}

func (l *Launch) planOn(c copies.Copy, source copies.Source) (plan.Plan, error) {
	for _, copied := range c.GitDirs(source) { // only the project's own can lie outside
		l.request.GitCopy = copied
	}
	l.request.Copy = c.Tree()
	return l.plan()
}

func (l runOnCopy) runOn(lease *runs.Lease, source copies.Source, record runs.Record, earlier *runs.Run) (int, error) {
	p, err := l.planOn(lease.Copy, source)
	if err != nil {
		return 0, err
	}
	if err := l.lendCopy(p); err != nil {
		return 0, err
	}
	source.Hidden = append(source.Hidden, mountPoints(p)...)
	for _, dir := range source.Reftables() {
		l.warnf("%s keeps its refs in a reftable, so commits made in this run will not come back; "+
			"they are kept with the run", dir)
	}
	run, err := l.begin(lease, source, record, earlier)
	if err != nil {
		return 0, err
	}
	var outcome sandbox.Outcome
	l.cover = l.newCover(false)
	l.cover.beginShares(p)
	startErr := home.HandTo(p.Home, l.State.Project(l.Project.Path).Run(run.RunID))
	if startErr == nil {
		outcome, startErr = l.execute(p, true)
	}
	run.Stop(outcome.Status)
	run.Expose(l.cover.lentBesides()...)
	defer l.cover.finish(outcome.Status)
	noteOutcome(&run.Record, outcome)
	set, err := lease.End(run, l.facts.WouldHide)
	l.User.ShowOutcome(outcome)
	if err != nil {
		return 0, hint.With(err, "nothing is lost: the work is in %s, and asb tries again at: asb show %s",
			text.Quote(lease.Copy.Tree()), run.RunID)
	}
	if startErr != nil && !run.UnappliedWork {
		return 0, startErr
	}
	l.User.ShowRun(run, set)
	if run.ReadOnlyViolation {
		return 0, errors.New("the project was read-only, and yet its copy changed")
	}
	return outcome.Status, startErr
}

// lendCopy does for the shares what a start in place does, and keeps the project from being trusted later.
func (l runOnCopy) lendCopy(p plan.Plan) error {
	if !p.Project.ReadOnly {
		if err := exposure.WorkOn(l.State, p.Project.Path); err != nil {
			return err
		}
	}
	return l.separateHardLinks(p)
}

// mountPoints returns those in the project. A socket's would otherwise be made during the run, and count as its work.
func mountPoints(p plan.Plan) (points []review.Name) {
	for _, m := range p.Mounts {
		if m.Path != p.Project.Path && fspath.Within(m.Path, p.Project.Path) {
			points = append(points, review.Name(m.Path))
		}
	}
	return points
}

// begin readies the copy, and records that a run starts or goes on.
func (l runOnCopy) begin(lease *runs.Lease, source copies.Source, record runs.Record,
	earlier *runs.Run) (_ *runs.Run, err error) {
	if earlier != nil && lease.Holds(earlier, source) {
		return earlier, lease.Continue(earlier, record, false)
	}
	if record.LeftOut, err = l.syncCopy(lease.Copy, source,
		Task{"copying the project", "later runs copy only what has changed"}); err != nil {
		return nil, fmt.Errorf("copy the project: %w", err)
	}
	l.reportLeftOut(record.LeftOut, source.MaxIgnored)
	if earlier == nil {
		return lease.Begin(record)
	}
	l.notef("%s goes on in a new copy: the project as it is now, with the run's unapplied work on top", earlier.RunID)
	return earlier, lease.Continue(earlier, record, true)
}

func noteOutcome(r *runs.Record, outcome sandbox.Outcome) {
	r.TimedOut, r.ExecutedCommands = outcome.TimedOut, append(r.ExecutedCommands, outcome.Commands.Executed...)
	r.UnlistedCommands += outcome.Commands.Dropped
	r.CommandsSampled = r.CommandsSampled || outcome.Commands.Sampled
	for _, c := range outcome.Commands.Blocked {
		r.BlockedActions = append(r.BlockedActions,
			runs.BlockedAction{Kind: "command", Target: text.Command(c.Args), Reason: "blocked_commands: " + c.Rule})
	}
	for _, c := range slices.Concat(outcome.Traffic.Blocked, outcome.Traffic.Telemetry) {
		r.BlockedActions = append(r.BlockedActions,
			runs.BlockedAction{Kind: "network", Target: c.Dest, Reason: c.Reason})
	}
	for _, c := range outcome.Traffic.Contacted {
		if !slices.Contains(r.HostsContacted, c.Dest) {
			r.HostsContacted = append(r.HostsContacted, c.Dest)
		}
	}
	for _, p := range outcome.Protections {
		r.Protections = append(r.Protections, runs.Protection(p))
	}
}

func (l runOnCopy) reportLeftOut(leftOut []copies.Omission, limit int64) {
	byReason := map[copies.Reason][]string{}
	for _, o := range leftOut {
		byReason[o.Reason] = append(byReason[o.Reason], review.QuotePath(o.Path))
	}
	for _, reason := range []copies.Reason{copies.TooLarge, copies.Unreadable, copies.Special, copies.TooDeep} {
		n := hint.Notice{Text: fmt.Sprintf("left out of the copy (%s): %s", reason, text.Some(byReason[reason]))}
		if reason == copies.TooLarge {
			n.Hint = fmt.Sprintf("the limit is %.6g MiB; to raise it, set review.max_ignored_size in asb's config",
				float64(limit)/(1<<20))
		}
		if len(byReason[reason]) > 0 {
			l.User.Notice(n)
		}
	}
}

// syncCopy brings the copy up to date.
func (l *Launch) syncCopy(c copies.Copy, source copies.Source, task Task) ([]copies.Omission, error) {
	var progress copies.Progress
	defer l.User.Progress(task, &progress)()
	return c.Sync(source, &progress)
}
