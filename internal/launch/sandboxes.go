package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/sandbox"
)

// Sandboxes finds the sandboxes that run, and tells them or the user what is new.
type Sandboxes struct{ *Site }

// LongLived returns the sandbox with the name given, else the one in --name or ASB_NAME, else the
// project's. It need not be running.
func (s Sandboxes) LongLived(given string) (remote sandbox.Remote, err error) {
	if err := s.openState(); err != nil {
		return remote, err
	}
	remote.State = s.State
	if given != "" {
		remote.Name, err = config.SandboxName(given)
		return remote, err
	}
	remote.Name, err = s.Flags.Name()
	if remote.Name != "" || err != nil {
		return remote, err
	}
	if err := s.Locate(); err != nil {
		return remote, err
	}
	remote.Name = projectName(s.State, s.Project.Path)
	return remote, nil
}

// Running is LongLived, but where no name is given and the project's own sandbox is not running, it
// returns the only one that runs in the project, of any kind. If there are several, it names them.
func (s Sandboxes) Running(given string) (sandbox.Remote, error) {
	remote, err := s.LongLived(given)
	if named, _ := s.Flags.Name(); err != nil || given != "" || named != "" {
		return remote, err
	}
	all, err := s.List()
	var names []string
	for _, status := range all {
		if status.Project == s.Project.Path {
			names = append(names, status.Name)
		}
	}
	switch {
	case len(names) == 1:
		remote.Name = names[0]
	case len(names) > 1 && !slices.Contains(names, remote.Name):
		s.Notify(hint.Notice{
			Warning: true, Text: "several sandboxes run in this project: " + strings.Join(names, ", "),
			Hint: "choose one with --name",
		})
	}
	return remote, err
}

// List returns the status of every running sandbox.
func (s Sandboxes) List() (running []sandbox.Status, err error) {
	err = s.eachRunning(func(remote sandbox.Remote) {
		switch status, err := remote.Status(); {
		case err == nil:
			running = append(running, status)
		case !errors.Is(err, sandbox.ErrNotRunning):
			s.warnf("%s", err)
			running = append(running, sandbox.Status{Name: remote.Name, Running: true})
		}
	})
	return running, err
}

func (s Sandboxes) eachRunning(do func(sandbox.Remote)) error {
	if err := s.openState(); err != nil {
		return err
	}
	names, err := sandbox.Sweep(s.State, s.Notify)
	for _, name := range names {
		do(sandbox.Remote{State: s.State, Name: name})
	}
	return err
}

// ReloadAll makes a change of the network rules hold in every running sandbox.
func (s Sandboxes) ReloadAll() error {
	var all, missed int
	err := s.eachRunning(func(remote sandbox.Remote) {
		all++
		if err := remote.Reload(); err != nil && !errors.Is(err, sandbox.ErrNotRunning) {
			s.warnf("%s keeps its old rules: %s", remote.Name, err)
			missed++
		}
	})
	if missed > 0 {
		return fmt.Errorf("the change is saved, but %d of %d running sandboxes did not take it", missed, all)
	}
	return err
}

// TellUnread shows the notices that the user has not seen: those of a sandbox, which need not be
// running any more, and of the others in the project.
func (s Sandboxes) TellUnread(remote sandbox.Remote) { s.tellUnread(remote, s.noticeOnce()) }

func (s Sandboxes) tellUnread(remote sandbox.Remote, notify func(hint.Notice)) {
	remote.Look()
	_, _ = sandbox.Sweep(s.State, notify) // for those that crashed
	for _, n := range remote.Collect(s.Project.Path) {
		notify(n)
	}
}

// noticeOnce is for notices that may come both from a running sandbox and by TellUnread.
func (s Sandboxes) noticeOnce() func(hint.Notice) {
	var shown sync.Map
	return func(n hint.Notice) {
		if _, again := shown.LoadOrStore(n, true); !again {
			s.Notify(n)
		}
	}
}
