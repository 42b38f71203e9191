package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/home"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/store"
)

// A rig is a sandbox on a fake backend, with real state on disk.
type rig struct {
	*Sandbox
	t     *testing.T
	fake  *fake
	state store.Dir
	plan  plan.Plan
}

func newRig(t *testing.T, fail map[string]error) *rig {
	t.Helper()
	state, project := store.Dir(fspath.Find(t.TempDir()).Path), fspath.Find(t.TempDir()).Path
	r := &rig{t: t, fake: newFake(fail), state: state}
	var err error
	if r.Sandbox, err = newSandbox(r.fake); err != nil {
		t.Fatal(err)
	}
	r.plan = plan.Plan{
		Platform: plan.Linux, Name: "a", Command: []string{"three", "words", "long"},
		Project: plan.Project{Path: project, Source: project},
		Home:    plan.Home{Lock: state.Home(project), Source: state.Home(project) + "/home"},
		Lent:    plan.Lent{State: string(state), Roots: []string{project}},
		Git:     plan.Git{Quarantine: state.Project(project).Quarantine()},
		Network: plan.Network{Enabled: true, HostPorts: []uint16{5432}},
	}
	return r
}

func (r *rig) start() error {
	null, err := os.Open(os.DevNull)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { null.Close() })
	// An Origin keeps the command off the terminal that the tests may have.
	return r.Start(
		r.plan,
		Options{
			State:   r.state,
			Survey:  survey.New(survey.Question{State: r.state}),
			Streams: [3]*os.File{null, null, null},
			Origin:  &Origin{},
			Notify:  func(hint.Notice) {},
		},
	)
}

// released checks that Close has given back all that Start took, and the backend's processes first.
func (r *rig) released() {
	r.t.Helper()
	if calls := r.fake.calls; !slices.Contains(calls, "close") || calls[len(calls)-1] != "Reap" {
		r.t.Errorf("the backend was called in the order %v", calls)
	}
	for _, l := range r.fake.opened {
		if l.Close() == nil {
			r.t.Error("a listener was left open")
		}
	}
	if claimed(r.state, "a") {
		r.t.Error("the name is still taken")
	}
	if exposure.Read(r.state).LentSince(r.plan.Project.Path+"/file", time.Now().Add(time.Hour)) {
		r.t.Error("the project still counts as lent")
	}
	if err := home.Remove(r.plan.Home.Lock); errors.Is(err, store.ErrLocked) {
		r.t.Error("the home is still in use")
	}
}

func TestWholeLife(t *testing.T) {
	r := newRig(t, nil)
	if err := r.start(); err != nil {
		t.Fatal(err)
	}
	if status, err := (Remote{State: r.state, Name: "a"}).Status(); err != nil || !status.Running {
		t.Errorf("status %+v, %v", status, err)
	}
	if !claimed(r.state, "a") || !errors.Is(home.Remove(r.plan.Home.Lock), store.ErrLocked) {
		t.Error("a running sandbox does not hold its name and its home")
	}
	if status, err := r.Run(nil); status != 3 || err != nil {
		t.Errorf("exit %d, %v", status, err)
	}
	if outcome, err := r.Close(); err != nil || outcome.Protections[0].Name != "fake" {
		t.Errorf("outcome %+v, %v", outcome, err)
	}
	r.released()
}

func TestEachFailureOfStartIsReportedAndUndone(t *testing.T) {
	broken := errors.New("it broke")
	blocked := func(path func(*rig) string) func(*rig) {
		return func(r *rig) {
			if err := errors.Join(
				os.MkdirAll(filepath.Dir(path(r)), 0o700),
				os.WriteFile(path(r), nil, 0o600),
			); err != nil {
				r.t.Fatal(err)
			}
		}
	}
	for name, c := range map[string]struct {
		fail    map[string]error
		arrange func(*rig)
		want    string
		machine bool // a StartError, which doctor then explains
		started bool // the backend was asked to start
	}{
		"the name cannot be taken": {
			arrange: blocked(func(r *rig) string { return r.state.Sandbox("") }), want: "not a directory",
		},
		"the roots cannot be read": {want: "missing.pem", arrange: func(r *rig) {
			r.plan.Network.Bundle = r.state.Sandbox("a") + "/bundle"
			r.plan.Network.Roots = []plan.RootsFile{{Source: "/missing.pem", Required: true}}
		}},
		"a port cannot be published": {want: "cannot publish", arrange: func(r *rig) {
			r.plan.Network.Publish = []plan.Port{{Host: 5432, Inside: 5432}}
		}},
		"the home cannot be made": {
			arrange: blocked(func(r *rig) string { return r.plan.Home.Source }), want: "private home",
		},
		"a command rule is broken": {arrange: func(r *rig) { r.plan.Commands.Blocked = []string{"'"} }, want: "'"},
		"the backend does not start": {
			fail: map[string]error{"start": broken}, want: "it broke", machine: true, started: true,
		},
		"the backend is not ready": {
			fail: map[string]error{"ready": broken}, want: "it broke", machine: true, started: true,
		},
		"the supervisor gives up": {
			fail: map[string]error{stepConfine: broken}, want: "it broke", machine: true, started: true,
		},
		"the supervisor dies": {
			fail: map[string]error{stepCrash: broken}, want: "did not start: it broke", machine: true, started: true,
		},
		"a socket cannot be made": {fail: map[string]error{"listenUnix": broken}, want: "it broke", started: true},
		"a host port cannot open": {fail: map[string]error{"Listen": broken}, want: "host port 5432", started: true},
		"the supervisor's reason comes before the backend's": {
			fail: map[string]error{stepConfine: broken, "ready": errors.New("hung up")},
			want: "it broke", machine: true, started: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.fail)
			if c.arrange != nil {
				c.arrange(r)
			}
			err := r.start()
			if err == nil || !strings.Contains(err.Error(), c.want) || errors.As(err, new(StartError)) != c.machine {
				t.Errorf("got %#v: %[1]v", err)
			}
			if _, err := r.Close(); err != nil {
				t.Error(err)
			}
			if slices.Contains(r.fake.calls, "start") != c.started || slices.Contains(r.fake.calls, stepCommand) {
				t.Errorf("calls: %v", r.fake.calls)
			}
			r.released()
		})
	}
}

func TestNameOfARunningSandboxIsRefusedAndLeftAlone(t *testing.T) {
	first, second := newRig(t, nil), newRig(t, nil)
	second.state, second.plan = first.state, first.plan
	if err := first.start(); err != nil {
		t.Fatal(err)
	}
	if err := second.start(); !errors.Is(err, ErrInUse) {
		t.Errorf("got %v", err)
	}
	if _, err := second.Close(); err != nil || !claimed(first.state, "a") {
		t.Errorf("the second took the name away: %v", err)
	}
	if _, err := first.Close(); err != nil {
		t.Error(err)
	}
	first.released()
}

func TestSandboxThatEndsUnderItsCommand(t *testing.T) {
	r := newRig(t, map[string]error{stepCommand: errors.New("gone")})
	if err := r.start(); err != nil {
		t.Fatal(err)
	}
	if status, err := r.Run(nil); status != 137 || !errors.Is(err, errEnded) {
		t.Errorf("exit %d, %v", status, err)
	}
	if _, err := r.Close(); err != nil {
		t.Error(err)
	}
	r.released()
}

func TestCloseGoesOnAfterEachFailureAndReportsAll(t *testing.T) {
	stuck, lost := errors.New("stuck"), errors.New("lost")
	r := newRig(t, map[string]error{"close": stuck})
	if err := r.start(); err != nil {
		t.Fatal(err)
	}
	processesGone := false
	r.closers = append(r.closers, func() error {
		processesGone = slices.Contains(r.fake.calls, "close")
		return lost
	})
	if _, err := r.Close(); !errors.Is(err, stuck) || !errors.Is(err, lost) || !processesGone {
		t.Errorf("got %v; checked after the last process: %v", err, processesGone)
	}
	r.released()
}

func TestCloseWithoutStart(t *testing.T) {
	r := newRig(t, nil)
	if outcome, err := r.Close(); err != nil || outcome.Protections != nil {
		t.Errorf("outcome %+v, %v", outcome, err)
	}
	r.released()
}
