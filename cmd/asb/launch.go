package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/doctor"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/protocol"
	"asb/internal/rule"
	"asb/internal/sandbox"
	"asb/internal/store"
)

// A launch takes one command from flags to settings, to a Plan, to a sandbox.
type launch struct {
	con      *console
	flags    *config.Flags
	dryRun   bool
	json     bool
	platform string

	streams [3]*os.File
	record  bool            // list the programs started, in the outcome
	origin  *sandbox.Origin // set for a long-lived sandbox
	started func()          // called once the command runs

	state    store.Dir
	project  host.Project
	settings config.Settings
	reload   func() (config.Settings, error) // nil if the settings were not loaded from files
	facts    host.Facts
	request  plan.Request

	box *sandbox.Sandbox // begun early, by warm
}

// newLaunch returns a launch, and registers the flags of a sandbox on cmd unless it is nil.
func newLaunch(con *console, cmd *cobra.Command) *launch {
	l := &launch{con: con, platform: runtime.GOOS, streams: [3]*os.File{os.Stdin, os.Stdout, os.Stderr}}
	if cmd == nil {
		return l
	}
	fs := cmd.Flags()
	fs.SetInterspersed(false) // flags end at the command
	fs.SortFlags = false
	l.flags = addSettingFlags(fs)
	fs.BoolVarP(&con.quiet, "quiet", "q", false, "print only warnings and errors")
	fs.BoolVarP(&l.dryRun, "dry-run", "n", false, "print the plan and run nothing")
	fs.BoolVar(&l.json, "json", false, "with --dry-run: print the plan as JSON")
	fs.StringVar(&l.platform, "platform", runtime.GOOS, "with --dry-run: plan for `OS` (linux or darwin)")
	return l
}

// warm starts what needs no Plan. If that fails, execute tries again and says why.
func (l *launch) warm() {
	if !l.dryRun {
		l.box, _ = sandbox.New()
	}
}

// locate finds the state directory and the project.
func (l *launch) locate() (err error) {
	if l.state == "" {
		if l.state, err = store.Open(); err != nil {
			return err
		}
	}
	if l.project.Path == "" {
		l.project, err = host.FindProject(l.state)
	}
	return err
}

// prepare loads the settings and reads the host.
func (l *launch) prepare(argv []string) (err error) {
	if err := l.checkPlatform(); err != nil {
		return err
	}
	if err := l.locate(); err != nil {
		return err
	}
	if err := l.load(); err != nil {
		return err
	}
	return l.gather(argv)
}

// load reads the settings, and asks about those that wait for approval.
func (l *launch) load() error {
	loaded, err := loadLayers(l.con, l.sources())
	if err == nil {
		l.settings, l.reload = loaded.Settings, loaded.Reload
	}
	return err
}

func (l *launch) sources() config.Sources {
	return config.Sources{State: l.state, Project: l.project.Path, Flags: l.flags, LongLived: l.origin != nil}
}

// gather reads the host for l.settings, and fills in l.request.
func (l *launch) gather(argv []string) (err error) {
	r := &l.request
	r.Platform, r.Command = plan.Platform(l.platform), argv
	if l.settings.Name != "" {
		r.Name = l.settings.Name
	} else if r.Name == "" {
		r.Name = generatedName(l.project.Path)
	}
	r.Scratch = l.state.Sandbox(r.Name)
	if r.Seed, err = l.state.Seed(); err != nil {
		return err
	}
	l.facts, err = host.Gather(l.state, l.project, l.settings, argv)
	return err
}

func (l *launch) checkPlatform() error {
	switch platform := plan.Platform(l.platform); {
	case platform != plan.Linux && platform != plan.Darwin:
		return hint.With(fmt.Errorf("unknown platform %q", l.platform), "use linux or darwin")
	case !l.dryRun && (l.json || l.platform != runtime.GOOS):
		return hint.With(errors.New("--json and --platform only say how to print the plan"), "add --dry-run")
	}
	return nil
}

// plan decides the sandbox, on a copy of the project unless that is empty.
func (l *launch) plan(copyDir string) (plan.Plan, error) {
	if l.settings.Image.Base != "" && l.request.Root.Source == "" {
		root, err := imageRoot(l.con, l)
		if err != nil {
			return plan.Plan{}, err
		}
		l.request.Root, l.request.Accounts = root, host.ReadAccounts(root.Source)
	}
	l.request.Copy = copyDir
	return plan.Build(l.request, l.settings, l.facts)
}

// admit checks the command against the command policy, and warns of a destructive one.
func (l *launch) admit() error {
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
	warnDestructive(l.con, argv)
	return nil
}

func warnDestructive(con *console, argv []string) {
	for _, command := range rule.Destructive(argv) {
		con.warnf("destructive command: %s", command)
	}
}

// execute runs the Plan, and returns when every process of the sandbox is gone. A command that is
// missing or not executable is an outcome, not an error.
func (l *launch) execute(p plan.Plan) (sandbox.Outcome, error) {
	box := l.box
	if l.box = nil; box == nil {
		var err error
		if box, err = sandbox.New(); err != nil {
			return sandbox.Outcome{Status: statusRefused}, doctor.Diagnose(err)
		}
	}
	status, err := l.runIn(box, p)
	outcome, closeErr := box.Close()
	outcome.Status = status
	if status == protocol.StatusNotFound || status == protocol.StatusNotExecutable {
		report(l.con, err)
		err = nil
	}
	if errors.As(err, new(sandbox.StartError)) {
		err = doctor.Diagnose(err)
	}
	if outcome.TimedOut {
		l.con.warnf("stopped at the timeout of %s", p.Limits.Timeout)
	}
	if closeErr != nil {
		l.con.warnf("%s", closeErr)
	}
	return outcome, err
}

func (l *launch) runIn(box *sandbox.Sandbox, p plan.Plan) (int, error) {
	err := box.Start(p, sandbox.Options{
		State: l.state, Streams: l.streams, Record: l.record, Origin: l.origin, Notify: l.con.notice,
		Reload: func() (plan.Network, error) {
			if l.reload == nil {
				return p.Network, nil
			}
			settings, err := l.reload()
			if err != nil {
				return plan.Network{}, err
			}
			settings.Secrets = nil // they are fixed for the run, and denying the host of one is no error
			now, err := plan.Build(l.request, settings, l.facts)
			return now.Network, err
		},
		Remember: func(dest string) error {
			allowed, err := rule.ParseHost(dest)
			if err != nil {
				return err
			}
			return config.AllowHost(l.sources(), allowed)
		},
	})
	if err == nil && !p.Root.Building { // a set-up step shows none of the project's notices
		err = l.facts.Remember()
	}
	if err != nil {
		return statusRefused, err
	}
	for _, n := range p.Notices {
		l.con.notice(n)
	}
	// The TCP stack is faster when its goroutines need not wake each other across CPUs.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	return box.Run(l.started)
}
