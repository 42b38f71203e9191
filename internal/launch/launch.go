// Package launch takes a command from settings to a Plan to a sandbox, and sees to what follows. It
// prints nothing and asks nothing itself: that is its User's part.
package launch

import (
	"cmp"
	"os"
	"strings"

	agents "asb/internal/agent"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/sandbox"
	"asb/internal/store"
)

// A User is the person at the other end.
type User interface {
	// Notice tells of something that does not stop the command. It may be called from any goroutine.
	Notice(hint.Notice)
	// Failure tells of an error that is the command's own, such as that it was not found.
	Failure(error)
	// Approve asks whether a config may widen the sandbox. It returns why not, or nil.
	Approve(store.Dir, *config.File) error
	// CanAsk reports whether the user is at the terminal.
	CanAsk() bool
	// Offer shows what is held, and brings over what the user chooses.
	Offer(quarantine.Dir, []*held.Item) error
	// Progress shows how far a long task has come, until stop is called.
	Progress(task Task, progress *copies.Progress) (stop func())
	// ShowPlan is all that a dry run does.
	ShowPlan(plan.Plan) error
	// ShowOutcome lists what a sandbox was refused.
	ShowOutcome(sandbox.Outcome)
	// Explain answers a command in the sandbox that asks why, from the Plan alone.
	Explain(now plan.Plan, subject string) (sandbox.Explanation, error)
	// ShowRun says how a run on a copy ended.
	ShowRun(*runs.Run, *review.Set)
}

// A Task is work that may keep the user waiting.
type Task struct {
	Doing string // such as "copying the project"
	Later string // why it will be quicker next time; if it is empty, only a terminal is told of the task
}

// A Launch starts one command. The caller sets what it needs of the Site and of the exported fields.
type Launch struct {
	*Site
	User    User
	Name    string // of the sandbox, unless the settings give one; empty for a generated one
	Streams [3]*os.File
	Origin  *sandbox.Origin // set for a long-lived sandbox
	Started func()          // called once the command runs

	settings config.Settings
	taken    agents.Takeover // is in settings too
	loaded   *config.Loaded  // nil if the settings were not loaded from files
	facts    host.Facts
	request  planner.Request
	box      *sandbox.Sandbox // begun early, by warm
	boxErr   error            // why there is none
	cover    *cover           // the snapshots that the command must wait for; nil if there are none

	inShell        bool // the command is asb sh's
	sandboxDecides bool // it joins a sandbox that it has just started with --snapshot, be that on or off
}

// New returns a Launch for this system and this process's streams.
func New(user User) *Launch {
	l := &Launch{User: user, Streams: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	l.Site = NewSite(func(n hint.Notice) { l.User.Notice(n) })
	return l
}

func (l *Launch) sources() config.Sources {
	sources := l.configSources()
	sources.Command, sources.LongLived = l.request.Command, l.Origin != nil
	return sources
}

// prepare loads the settings and reads the host.
func (l *Launch) prepare(argv []string) error {
	l.request.Command = argv
	if err := l.load(); err != nil {
		return err
	}
	return l.gather(argv)
}

func (l *Launch) load() error {
	if err := l.Locate(); err != nil {
		return err
	}
	loaded, err := Load(l.User, l.sources())
	if err != nil {
		return err
	}
	l.settings, l.loaded = loaded.Settings, loaded
	if l.box != nil && l.settings.Image.Base == "" && l.settings.Identity == (config.Identity{}) {
		l.box.Begin(l.State)
	}
	return nil
}

// gather reads the host for l.settings, and fills in l.request.
func (l *Launch) gather(argv []string) (err error) {
	l.Name = cmp.Or(l.settings.Name, l.Name, generatedName(l.Project.Path))
	r := &l.request
	r.Platform, r.Command, r.Name, r.Scratch = l.Platform, argv, l.Name, l.State.Sandbox(l.Name)
	if r.Seed, err = l.State.Seed(); err != nil {
		return err
	}
	l.taken = takeOver(l.Project.Path, l.settings, argv)
	l.settings = l.taken.Tighten(l.settings)
	if l.facts, err = gatherer(l.DryRun)(l.Platform, l.State, l.Project, l.settings, argv); err != nil {
		return err
	}
	tellOfTakeover(&l.facts, l.taken)
	if l.loaded != nil {
		for _, n := range l.loaded.NearMisses {
			l.facts.Once("near "+store.Key(n.Text+strings.Join(argv, " ")), n.Text, n.Hint)
		}
	}
	l.settings.Secrets, err = l.fetchSecrets(l.settings, &l.facts)
	return err
}

// plan decides the sandbox, and first makes its image if it has one.
func (l *Launch) plan() (plan.Plan, error) {
	if l.settings.Image.Base != "" && l.request.Root.Source == "" {
		root, err := l.imageRoot()
		if err != nil {
			return plan.Plan{}, err
		}
		l.request.Root, l.request.Accounts = root, host.ReadAccounts(root.Source)
		l.request.Trust = host.FindTrust(root.Source, "")
	}
	if l.box != nil {
		l.request.Proxy = l.box.Proxy()
	}
	return planner.Build(l.request, l.settings, l.facts)
}

// Describe plans as InPlace would, but asks nothing and builds no image.
func (l *Launch) Describe(loaded func(*config.Loaded)) (plan.Plan, error) {
	if err := l.Locate(); err != nil {
		return plan.Plan{}, err
	}
	layers, err := config.Load(l.sources())
	if err != nil {
		return plan.Plan{}, err
	}
	loaded(layers)
	l.DryRun = true
	l.settings, l.request.Root.Source = layers.Settings, layers.Settings.Image.Base
	if err := l.gather(nil); err != nil {
		return plan.Plan{}, err
	}
	p, err := l.plan()
	if err != nil && l.settings.Secrets != nil { // it may be the very refusal that the user asks about
		l.warnf("%s", err)
		l.settings.Secrets = nil
		return l.plan()
	}
	return p, err
}

// gatherer returns the way to read the host that changes nothing in a dry run.
func gatherer(dryRun bool) func(plan.Platform, store.Dir, host.Project, config.Settings, []string) (host.Facts, error) {
	if dryRun {
		return host.Gather
	}
	return host.GatherOpen
}
