package launch

import (
	"fmt"
	"os"
	"os/signal"
	"path"
	"slices"
	"syscall"

	"asb/guardian/policy"
	agents "asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/held"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/install"
	"asb/internal/review/runs"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/text"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

func (s *Site) installs() install.Project {
	return install.Project{State: s.State, Path: s.Project.Path, Notify: s.Notify}
}

// transacts reports whether the command is an install whose writes to the project are filtered.
func (l *Launch) transacts(argv []string) bool {
	c := tool.Recognise(argv, agents.With(l.settings.Agent.Defined))
	writable := !l.settings.Filesystem.ReadOnly && l.Project.Path != host.NoProject
	return c.Kind == tool.Install && writable && !l.settings.Install.InPlace
}

// An installation is an install on its way, on a layer or on a copy.
type installation struct {
	*install.Transaction
	launch     *Launch
	inPlace    plan.Plan // what the sandbox would be without a transaction
	plan       plan.Plan
	work       install.Work
	lease      *runs.Lease         // of the copy, if there is one
	relocation *install.Relocation // if the command uses that at its own path
}

// install runs the command as a transaction, and returns the exit status.
func (l *Launch) install(argv []string) (int, error) {
	if l.DryRun {
		return 0, l.showInstall(argv)
	}
	transaction, err := l.installs().Begin() // first, since the host may change while this waits
	if err != nil {
		return 0, ExplainFullDisk(err)
	}
	in := &installation{Transaction: transaction, launch: l}
	defer in.close()
	if err := in.prepare(argv); err != nil {
		return 0, ExplainFullDisk(err)
	}
	earlier := heldIfAsking(l.Site, l.User)
	outcome, err := l.execute(in.plan, false)
	l.User.ShowOutcome(outcome)
	if err != nil || !in.didItsWork(outcome) {
		if err == nil && in.Touched(in.work) {
			l.Notify(hint.Notice{
				Text: "the install did not succeed, so the project is as it was",
				Hint: "to keep whatever it writes, unchecked: --install-writes all",
			})
		}
		return outcome.Status, err
	}
	names, err := in.commit(outcome)
	if err != nil {
		return 0, ExplainFullDisk(err)
	}
	in.close() // the next install need not wait for the user's answer
	// The question is about the install's files, and the settings and hooks that it has left for git.
	l.offer(func(item *held.Item) bool {
		return !slices.Contains(earlier, item.Name) || slices.Contains(names, review.Name(item.Name))
	})
	return outcome.Status, nil
}

// didItsWork is also true of a status 1 with which a manager asks something of the user.
func (in *installation) didItsWork(outcome sandbox.Outcome) bool {
	c := in.launch.facts.Command
	asks := outcome.Status == 1 && (c.Reports || in.AwaitsApproval(in.work, c.Unapproved))
	return !outcome.TimedOut && (outcome.Status == 0 || asks)
}

func (in *installation) close() {
	if in.lease != nil {
		in.lease.Close()
	}
	in.Close()
}

// planInstall reads the host, and returns the Plan for working in place.
func (l *Launch) planInstall(argv []string) (plan.Plan, error) {
	l.Project.Copied = true
	if err := l.gather(argv); err != nil {
		return plan.Plan{}, err
	}
	if err := l.admit(); err != nil {
		return plan.Plan{}, err
	}
	p, err := l.plan()
	l.request.Transaction = true
	return p, err
}

func (l *Launch) showInstall(argv []string) error {
	p, err := l.planInstall(argv)
	if err == nil && l.Platform == plan.Darwin {
		p, err = l.planOn(l.Records().Runs().FirstCopy(), l.source(p))
	} else if err == nil {
		p, err = l.planOnLayer(l.installs().PlannedLayer())
	}
	if err != nil {
		return err
	}
	return l.User.ShowPlan(p)
}

func (l *Launch) planOnLayer(upper string) (plan.Plan, error) {
	l.request.Copy, l.request.Layered = upper, true
	return l.plan()
}

// prepare lays a layer over the project, or where none can be had makes a copy of it.
func (in *installation) prepare(argv []string) (err error) {
	l := in.launch
	if in.inPlace, err = l.planInstall(argv); err != nil {
		return err
	}
	in.work = install.Work{Source: l.source(in.inPlace), Hidden: l.facts.WouldHide}
	if upper, ok := in.lay(); ok {
		in.plan, err = l.planOnLayer(upper)
	} else if in.lease, err = l.Records().Runs().Acquire(); err == nil {
		in.work.Copy = in.lease.Copy
		in.plan, err = l.planOn(in.work.Copy, in.work.Source)
	}
	if err != nil {
		return err
	}
	in.work.Source.Hidden = append(in.work.Source.Hidden, foreignMounts(in.plan)...)
	if err := l.separateHardLinks(in.plan); err != nil || in.work.Copy == "" {
		return err
	}
	if err := in.fillCopy(); err != nil || !in.work.Source.Relocated {
		return err
	}
	in.relocation = &install.Relocation{Project: l.Project.Path, Copy: in.work.Copy.Tree()}
	return in.relocation.Enter()
}

// lay has the sandbox mount a layer. Why it cannot does not matter, since a copy serves as well.
func (in *installation) lay() (upper string, ok bool) {
	l := in.launch
	if l.boxErr != nil || l.Platform == plan.Darwin {
		return "", false
	}
	layer, err := in.Layer()
	return layer.Upper, err == nil && l.box.Lay(layer) == nil
}

// foreignMounts returns the paths in the project at which the command sees something else.
func foreignMounts(p plan.Plan) []review.Name {
	return slices.DeleteFunc(mountPoints(p), func(point review.Name) bool {
		m, _ := p.Covering(string(point))
		return fspath.Within(m.Source, p.Project.Source)
	})
}

// fillCopy leaves out what is ignored and large, as a run does, unless that is a dependency tree.
func (in *installation) fillCopy() error {
	l, w := in.launch, in.work
	task := Task{"copying the project for the install", "later ones copy only what has changed"}
	leftOut, err := l.syncCopy(w.Copy, w.Source, task)
	needed := slices.ContainsFunc(leftOut, func(o copies.Omission) bool {
		return o.Reason == copies.TooLarge && slices.Contains(known.DependencyDirs(nil), path.Base(string(o.Path)))
	})
	if err == nil && needed {
		w.Source.MaxIgnored = 0
		_, err = l.syncCopy(w.Copy, w.Source, task)
	}
	if err != nil {
		return fmt.Errorf("copy the project: %w", err)
	}
	return nil
}

// commit brings the install over. A snapshot spans only that, so that no undo takes back the user's own edits.
func (in *installation) commit(outcome sandbox.Outcome) (held []review.Name, err error) {
	l := in.launch
	if in.relocation != nil {
		if err := in.relocation.Leave(); err != nil {
			return nil, err
		}
	}
	if in.work.Allowed, err = packageHosts(l.settings.Network, in.plan, outcome); err != nil {
		return nil, err
	}
	finish, err := l.snapshot(in.inPlace)
	if err != nil {
		return nil, err
	}
	defer finish(0)
	late := make(chan os.Signal, 1) // it is too late to stop, and a moment from the end
	signal.Notify(late, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(late)
	return in.Commit(in.work)
}

// packageHosts returns a test for the hosts that a lockfile may newly name: those that the command
// reached or could have, and the public ones, since an install may work from its cache.
func packageHosts(network config.Network, p plan.Plan, outcome sandbox.Outcome) (func(rule.Dest) bool, error) {
	network.Presets = []string{rule.PresetPackages, rule.PresetGitHosts}
	rules, err := planner.Rules(network, p.Network)
	return func(dest rule.Dest) bool {
		for _, contacted := range outcome.Traffic.Contacted {
			if contacted.Dest == dest.String() {
				return true
			}
		}
		return rules.Whole().Decide(dest).Action == policy.Allow
	}, err
}

// heldIfAsking returns the names of what is held now, if the user could be asked about more.
func heldIfAsking(site *Site, user User) (names []string) {
	if user.CanAsk() {
		_, items, _ := site.heldItems() // without them, the user is asked about more
		for _, item := range items {
			names = append(names, item.Name)
		}
	}
	return names
}

// warnOfJoinedInstall says that a running sandbox, whose other commands work on the project itself,
// cannot give one of them a layer.
func (l *Launch) warnOfJoinedInstall(status sandbox.Status, argv []string) {
	if p := status.Writes; p.Source == p.Path && !p.ReadOnly && !p.InstallsInPlace {
		l.Notify(hint.Notice{
			Warning: true,
			Text:    "an install that joins a running sandbox is no transaction, and can change the whole project",
			Hint:    "give it a sandbox of its own: asb " + text.Command(argv),
		})
	}
}
