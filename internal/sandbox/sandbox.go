// Package sandbox runs one sandbox's life on the host: backend, guardian, sessions and control
// socket. It also holds the client that other asb processes use to reach a running one.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/home"
	"asb/internal/lend"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/sandbox/limits"
	"asb/internal/store"
	"asb/internal/wire"
	"asb/internal/wire/protocol"
	"asb/landlock"
)

// Options are what a sandbox needs beside its Plan.
type Options struct {
	State        store.Dir
	Survey       *survey.Survey // on which the Plan was made
	Streams      [3]*os.File    // of the Plan's command
	Hides        []string       // the patterns of filesystem.deny_read
	ListPrograms bool           // keep a list of the programs started
	Origin       *Origin        // set for a long-lived sandbox
	Notify       func(hint.Notice)
	Reload       func() (policy.Policy, error)                     // the network rules as the settings are now
	Remember     func(layer config.Layer, key, value string) error // add to a list of the settings
	Decider      Decider
	Terms        *Terms
}

// A Sandbox is made by New, started at most once, and closed.
type Sandbox struct {
	backend backend
	proxy   sharedProxy
	closers []func() error // run in reverse

	plan       plan.Plan
	options    Options
	scratch    string
	started    time.Time
	supervisor *wire.Conn[protocol.Order, protocol.Report]
	farEnd     *os.File // of that socket
	network    *network
	lent       *lend.Watcher
	limiter    *limits.Limiter
	commands   *commandWatch
	lookups    lookups
	layers     []Protection
	users      users
	project    os.FileInfo // as it was at the start
	catchingUp sync.Mutex
	reach      reach

	stopOnce sync.Once
	stopping chan struct{}         // closed when the user or the timeout asks for the end
	timedOut bool                  // set before stopping is closed
	endedFor atomic.Pointer[error] // see End
}

// New begins the slow part of starting, which needs no Plan.
func New() (*Sandbox, error) {
	b, err := newBackend()
	if err != nil {
		return nil, StartError{err}
	}
	s, err := newSandbox(b)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS == string(plan.Darwin) {
		if s.proxy, err = openSharedProxy(); err != nil {
			return nil, StartError{err}
		}
		s.onClose(func() { s.proxy.listener.Close() })
	}
	return s, nil
}

func newSandbox(b backend) (*Sandbox, error) {
	near, far, err := wire.Open[protocol.Order, protocol.Report]()
	if err != nil {
		return nil, err
	}
	s := &Sandbox{backend: b, supervisor: near, farEnd: far, stopping: make(chan struct{})}
	s.onClose(func() { near.Close(); far.Close() })
	return s, nil
}

// Begin goes on with what needs no Plan. Call it only if that will have no image, and the caller's own ids.
func (s *Sandbox) Begin(state store.Dir) { s.backend.begin(state, s.farEnd) }

// A StartError means that the host could not make a sandbox, whatever its settings.
type StartError struct{ error }

func (e StartError) Unwrap() error { return e.error }

// Lay mounts an overlay for the Plan to show, or fails and leaves the sandbox fit to start without.
func (s *Sandbox) Lay(o plan.Overlay) error { return s.backend.Lay(o) }

// Start brings the sandbox up, with no command in it yet.
func (s *Sandbox) Start(p plan.Plan, o Options) error {
	s.plan, s.options, s.started = p, o, time.Now()
	for _, step := range []func() error{
		s.claimName, s.startNetwork, s.prepareHost, s.watchCommands, s.confine, s.open,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	if timeout := p.Limits.Timeout; timeout > 0 {
		timer := time.AfterFunc(timeout, func() { s.stop(true) })
		s.onClose(func() { timer.Stop() })
	}
	return nil
}

func (s *Sandbox) claimName() error {
	release, err := claim(s.options.State, s.plan.Name, s.options.Notify)
	if err != nil {
		return err
	}
	s.scratch, s.closers = s.options.State.Sandbox(s.plan.Name), append(s.closers, release)
	return nil
}

func (s *Sandbox) prepareHost() error {
	private, err := home.Prepare(s.plan)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() error {
		shown := len(private.Notices())
		err := private.Close()
		s.notifyAll(private.Notices()[shown:])
		return err
	})
	s.notifyAll(private.Notices())
	watch := lend.Options{Scratch: s.scratch, Survey: s.options.Survey, Sandbox: s, Notify: s.notify}
	if s.lent, err = lend.Start(s.plan, watch); err != nil {
		return err
	}
	s.closers = append(s.closers, s.lent.Close)
	return nil
}

// confine starts the supervisor, and returns when the backend's layers are in force.
func (s *Sandbox) confine() error {
	pid, err := s.backend.start(s.plan,
		backendOptions{s.options.State, s.scratch, s.farEnd, s.network, s.notify, s.lookups.add})
	s.farEnd.Close()
	if err != nil {
		return StartError{err}
	}
	if s.limiter, err = limits.Apply(pid, s.plan.Name, s.plan.Limits, s.notify); err != nil {
		return err
	}
	s.onClose(s.limiter.Close)
	// If this fails, the next two steps say why.
	_ = s.supervisor.Send(protocol.Order{Setup: s.setup()}, regularFiles(s.options.Streams)...)
	if err := s.backend.ready(); err != nil {
		_ = s.backend.close() // so that receiving cannot wait
		if report, _, _ := s.supervisor.Receive(); report.Failure != nil {
			err = report.Failure.Err() // the supervisor gave up first
		}
		return StartError{err}
	}
	return nil
}

// open makes the sandbox's sockets while the supervisor is still starting, and lets clients in
// once it has confined itself.
func (s *Sandbox) open() error {
	control, controlErr := s.listenControl()
	socketsErr := errors.Join(
		controlErr,
		s.serveInside(),
		s.network.ports.Attach(s.backend),
		s.lent.Ready(),
	)
	surviveClosedPipes()
	if err := cmp.Or(s.awaitSupervisor(), socketsErr); err != nil {
		return err
	}
	go s.serveControl(control)
	if s.reportsIdle() {
		go s.followIdleness()
	}
	return nil
}

// reportsIdle holds for a sandbox that outlives its commands. The supervisor knows of every process only as PID 1.
func (s *Sandbox) reportsIdle() bool {
	return s.plan.Platform == plan.Linux && len(s.plan.Command) == 0
}

// followIdleness passes on the supervisor's word that no command is left.
func (s *Sandbox) followIdleness() {
	for {
		report, files, err := s.supervisor.Receive()
		if err != nil {
			return
		}
		wire.CloseAll(files)
		s.lent.Idle(report.IdleAfter)
	}
}

func (s *Sandbox) awaitSupervisor() error {
	report, files, err := s.supervisor.Receive()
	if err != nil {
		return StartError{fmt.Errorf("the supervisor did not start: %s", s.backend.lastWords())}
	}
	if report.Failure != nil {
		return StartError{report.Failure.Err()}
	}
	for _, listener := range files {
		go s.backend.watchExec(listener, s.commands.admitExec)
	}
	if s.options.ListPrograms && len(files) == 0 {
		s.commands.startSampling(s.plan.Command, s.backend.commandLines, s.stopping)
	}
	s.layers = append(s.backend.protections(report.LandlockABI), s.networkProtection())
	return nil
}

func (s *Sandbox) setup() *protocol.Setup {
	processes, cpus := s.limiter.Fallback()
	setup := &protocol.Setup{
		Landlock:   landlock.Rules(s.plan),
		WatchExec:  s.plan.Commands.Trace || len(s.plan.Commands.Blocked) > 0,
		WatchPaths: s.plan.Commands.Trace,
		ReportIdle: s.reportsIdle(),
		FakeOwners: s.plan.Root.Building,
		Processes:  processes,
		CPUs:       cpus,
		FixedCPUs:  len(cpus) > 0,
	}
	if !setup.FixedCPUs {
		setup.CPUs = ownCPUs()
	}
	return setup
}

func regularFiles(streams [3]*os.File) []*os.File {
	return slices.DeleteFunc(streams[:], func(f *os.File) bool {
		info, err := f.Stat()
		return err != nil || !info.Mode().IsRegular()
	})
}

func (s *Sandbox) networkProtection() Protection {
	if !s.plan.Network.Enabled {
		return Protection{Name: "network", Detail: "none"}
	}
	return Protection{Name: "network", Detail: "guardian, " + string(s.plan.Network.Mode)}
}

func (s *Sandbox) onClose(f func()) {
	s.closers = append(s.closers, func() error { f(); return nil })
}

func (s *Sandbox) stop(timedOut bool) {
	s.stopOnce.Do(func() {
		s.timedOut = timedOut
		close(s.stopping)
	})
}

// An Outcome is what happened in a sandbox.
type Outcome struct {
	Status      int
	TimedOut    bool
	Commands    Commands
	Traffic     Traffic
	Protections []Protection
	Held        []string // the files that the host would have run unasked
}

// Close ends every process, then checks and clears what they could write. It returns the Outcome
// but for the Status.
func (s *Sandbox) Close() (Outcome, error) {
	errs := []error{s.backend.close()}
	s.stop(false)
	for _, closer := range slices.Backward(s.closers) {
		errs = append(errs, closer())
	}
	s.closers = nil
	s.backend.Reap() // last, as the kernel has been busy with it meanwhile
	outcome := Outcome{TimedOut: s.timedOut, Protections: s.layers}
	if s.layers != nil {
		outcome.Commands, outcome.Traffic = s.commands.summary(), s.network.summary()
		outcome.Held = s.lent.Ended()
	}
	return outcome, errors.Join(errs...)
}
