package launch

import (
	"errors"
	"runtime"
	"slices"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/doctor"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/wire/protocol"
)

// Exec runs a command in place, or in the running sandbox that the flags name. It returns the exit status.
func (l *Launch) Exec(argv []string) (int, error) {
	name, err := l.Flags.Name()
	if err != nil {
		return 0, err
	}
	if name != "" && !l.DryRun {
		if status, err := l.join(name, argv); !errors.Is(err, sandbox.ErrNotRunning) {
			return status, err
		}
	}
	status, err := l.InPlace(argv)
	if errors.Is(err, sandbox.ErrInUse) && name != "" { // another asb has just started it
		return l.join(name, argv)
	}
	return status, err
}

// InPlace runs a new sandbox on the project itself, or an install as a transaction. It returns the exit status.
func (l *Launch) InPlace(argv []string) (int, error) {
	l.warm()
	l.request.Command = argv
	if err := l.load(); err != nil {
		return 0, err
	}
	if l.transacts(argv) {
		return l.install(argv)
	}
	if err := l.gather(argv); err != nil {
		return 0, err
	}
	if err := l.admit(); err != nil {
		return 0, err
	}
	p, err := l.plan()
	if err != nil {
		return 0, err
	}
	if l.DryRun {
		return 0, l.User.ShowPlan(p)
	}
	if err := l.separateHardLinks(p); err != nil {
		return 0, err
	}
	l.cover = l.newCover(false)
	l.cover.begin(p)
	outcome, err := l.execute(p, false)
	l.User.ShowOutcome(outcome)
	l.offerFiles(outcome.Held)
	l.cover.finish(outcome.Status)
	return outcome.Status, err
}

// admit checks the command against the command policy, and warns of a destructive one.
func (l *Launch) admit() error {
	argv := l.request.Command
	if len(argv) == 0 {
		return nil
	}
	policy, err := rule.NewCommandPolicy(l.settings.Shell.AllowedCommands, l.settings.Shell.BlockedCommands)
	if err != nil {
		return err
	}
	if err := policy.Admit(argv); err != nil {
		return err
	}
	l.warnDestructive(argv)
	return nil
}

func (l *Launch) warnDestructive(argv []string) {
	for _, command := range rule.Destructive(argv) {
		l.warnf("destructive command: %s", command)
	}
}

// warm starts what needs no Plan. If that fails, execute says why, so that an error in the
// settings comes first.
func (l *Launch) warm() {
	if !l.DryRun {
		l.box, l.boxErr = sandbox.New()
	}
}

// execute runs the Plan in the sandbox that warm began, and returns when every process of it is
// gone. A command that is missing or not executable is an outcome, not an error.
func (l *Launch) execute(p plan.Plan, listPrograms bool) (sandbox.Outcome, error) {
	if l.boxErr != nil {
		return sandbox.Outcome{Status: protocol.StatusRefused}, doctor.Diagnose(l.boxErr)
	}
	status, err := l.startAndRun(p, listPrograms)
	outcome, closeErr := l.box.Close()
	config.Confirm(l.sources())
	outcome.Status = status
	if status == 0 && err == nil {
		l.notePublished(l.facts.Packages.Publishing)
	}
	if status == protocol.StatusNotFound || status == protocol.StatusNotExecutable {
		l.User.Failure(err)
		err = nil
	}
	if errors.As(err, new(sandbox.StartError)) {
		err = doctor.Diagnose(err)
	}
	if outcome.TimedOut {
		l.warnf("stopped at the timeout of %s", p.Limits.Timeout)
	}
	if errors.Is(closeErr, protect.ErrControlStays) {
		outcome.Status = protocol.StatusRefused
		return outcome, errors.Join(err, closeErr)
	}
	if closeErr != nil {
		l.warnf("%s", closeErr)
	}
	return outcome, err
}

func (l *Launch) startAndRun(p plan.Plan, listPrograms bool) (int, error) {
	hints := pathHints{Site: l.Site, facts: &l.facts, scratch: l.request.Scratch}
	if !p.Root.Building {
		hints.atStart(p)
	}
	if p.Limits.Timeout > 0 { // which begins with the sandbox
		if err := l.cover.await(); err != nil {
			return protocol.StatusRefused, err
		}
	}
	err := l.box.Start(p, sandbox.Options{
		State:        l.State,
		Streams:      l.Streams,
		Hides:        l.settings.Filesystem.DenyRead,
		ListPrograms: listPrograms,
		Origin:       l.Origin,
		Notify:       l.User.Notice,
		Reload:       func() (policy.Policy, error) { return l.rulesNow(p.Network) },
		Remember:     l.remember,
		Survey:       l.facts.Survey,
		Terms:        l.terms(p),
		Decider:      &decider{Launch: l},
	})
	if err == nil && !p.Root.Building { // a set-up step shows none of the project's notices
		l.nameNewOmissions(p)
		p.Notices = slices.DeleteFunc(slices.Clone(p.Notices), func(n hint.Notice) bool {
			return n.Once && !l.facts.IsNews(n.Text)
		})
		err = l.facts.Remember()
	}
	if err == nil {
		err = l.cover.await()
	}
	if err != nil {
		return protocol.StatusRefused, err
	}
	for _, n := range p.Notices {
		l.User.Notice(n)
	}
	// The TCP stack is faster when its goroutines need not wake each other across CPUs.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	status, err := l.box.Run(l.Started)
	if !p.Root.Building {
		if status != 0 { // the causes of a failure come first, from the surest
			l.User.ShowOutcome(sandbox.Outcome{Status: status, Traffic: l.box.Traffic()})
		}
		hints.atExit(l.box, status)
		l.nameOmissionsAfter(status, p.Variables.Omitted)
	}
	return status, err
}

// rulesNow returns the guardian's rules as the settings are now.
func (l *Launch) rulesNow(n plan.Network) (policy.Policy, error) {
	if l.loaded == nil {
		return n.Policy, nil
	}
	settings, err := l.loaded.Reload()
	if err != nil {
		return policy.Policy{}, err
	}
	return planner.Rules(l.taken.Tighten(settings).Network, n)
}

func (l *Launch) remember(layer config.Layer, key, value string) error {
	return config.Remember(l.sources(), layer, key, value)
}
