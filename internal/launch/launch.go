// Package launch takes a command from settings to a Plan to a sandbox, and sees to what follows. It
// prints nothing and asks nothing itself: that is its User's part.
package launch

import (
	"cmp"
	"fmt"
	"os"
	"runtime"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/sandbox"
	"asb/internal/shim"
	"asb/internal/store"
	"asb/internal/text"
	"asb/internal/upgrade"
)

// A User is the person at the other end.
type User interface {
	// Notice tells of something that does not stop the command. It may be called from any goroutine.
	Notice(hint.Notice)
	// Failure tells of an error that is the command's own, such as that it was not found.
	Failure(error)
	// Approve asks whether a config may widen the sandbox. It returns why not, or nil.
	Approve(store.Dir, *config.File) error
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
	Later string // why it will be quicker next time
}

// A Launch is one invocation of asb. The caller sets what it needs of the first group of fields.
type Launch struct {
	User     User
	Flags    *config.Flags
	DryRun   bool
	Platform plan.Platform
	Name     string // of the sandbox, unless the settings give one; empty for a generated one
	Streams  [3]*os.File
	Origin   *sandbox.Origin // set for a long-lived sandbox
	Started  func()          // called once the command runs

	State   store.Dir    // set by Locate
	Project host.Project // set by Locate

	settings config.Settings
	loaded   *config.Loaded // nil if the settings were not loaded from files
	facts    host.Facts
	request  planner.Request
	box      *sandbox.Sandbox // begun early, by warm
	boxErr   error            // why there is none
}

// New returns a Launch for this system and this process's streams.
func New(user User) *Launch {
	return &Launch{
		User:     user,
		Platform: plan.Platform(runtime.GOOS),
		Streams:  [3]*os.File{os.Stdin, os.Stdout, os.Stderr},
	}
}

// Locate finds the state directory and the project.
func (l *Launch) Locate() (err error) {
	if err := l.openState(); err != nil {
		return err
	}
	if l.Project.Path == "" {
		l.Project, err = host.FindProject(l.State)
	}
	return err
}

func (l *Launch) openState() (err error) {
	if l.State == "" {
		l.State, err = upgrade.Open()
	}
	if err != nil {
		return err
	}
	return shim.LeavePath(l.State) // or a secret's command or a pager could start another asb
}

func (l *Launch) sources() config.Sources {
	return config.Sources{
		State: l.State, Project: l.Project.Path, Repository: l.Project.Repository,
		Flags: l.Flags, Command: l.request.Command, LongLived: l.Origin != nil,
	}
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
	if err == nil {
		l.settings, l.loaded = loaded.Settings, loaded
	}
	return err
}

// Load loads the settings for a new sandbox. If a config waits for approval, it asks, or refuses.
func Load(user User, sources config.Sources) (*config.Loaded, error) {
	loaded, err := config.Load(sources)
	if err != nil {
		return nil, err
	}
	for _, file := range loaded.Files {
		switch {
		case file.Exposed && !file.Exists: // or a sandbox could bring back what the user removed
			err = file.Lapse(sources.State)
		case file.Pending():
			err = approve(user, sources.State, loaded, file)
		}
		if err == nil {
			err = acceptOrHold(user, sources.State, file)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, n := range loaded.Notices {
		user.Notice(n)
	}
	return loaded, nil
}

func acceptOrHold(user User, state store.Dir, file *config.File) error {
	if len(file.Held) == 0 {
		return file.Accept(state)
	}
	var held []string
	for _, value := range file.Held {
		held = append(held, value.Setting())
	}
	user.Notice(hint.Notice{
		Text: fmt.Sprintf(
			"%s has changed since a sandbox could write it, so this still applies: %s",
			file.Name(),
			text.Some(held),
		),
		Hint:    "to read and approve the change: asb trust",
		Warning: true,
	})
	return nil
}

func approve(user User, state store.Dir, loaded *config.Loaded, file *config.File) error {
	if err := user.Approve(state, file); err != nil {
		return err
	}
	if err := file.Approve(state); err != nil {
		return err
	}
	return loaded.Merge()
}

// gather reads the host for l.settings, and fills in l.request.
func (l *Launch) gather(argv []string) (err error) {
	l.Name = cmp.Or(l.settings.Name, l.Name, generatedName(l.Project.Path))
	r := &l.request
	r.Platform, r.Command, r.Name, r.Scratch = l.Platform, argv, l.Name, l.State.Sandbox(l.Name)
	if r.Seed, err = l.State.Seed(); err != nil {
		return err
	}
	if l.facts, err = host.Gather(l.Platform, l.State, l.Project, l.settings, argv); err != nil {
		return err
	}
	return l.fetchSecrets()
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

func (l *Launch) notef(format string, args ...any) {
	l.User.Notice(hint.Notice{Text: fmt.Sprintf(format, args...)})
}

func (l *Launch) warnf(format string, args ...any) {
	l.User.Notice(hint.Notice{Text: fmt.Sprintf(format, args...), Warning: true})
}
