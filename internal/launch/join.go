package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asb/guardian/policy"
	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/sandbox"
	"asb/internal/tool"
)

// join runs a command in a running sandbox. It reads no settings: they are the sandbox's.
func (l *Launch) join(name string, argv []string) (int, error) {
	return l.joinWith(name, argv, l.noticeOnce())
}

func (l *Launch) joinWith(name string, argv []string, once func(hint.Notice)) (int, error) {
	if err := l.openState(); err != nil {
		return 0, err
	}
	remote := sandbox.Remote{State: l.State, Name: name}
	if err := refuseProject(remote); err != nil {
		return 0, err
	}
	changed := slices.DeleteFunc(
		l.Flags.Changed(),
		func(flag string) bool { return flag == "name" || flag == "snapshot" },
	)
	if len(changed) > 0 {
		if _, err := remote.Status(); err != nil {
			return 0, err
		}
		return 0, hint.With(
			fmt.Errorf("sandbox %s is running, and --%s would change it", name, strings.Join(changed, ", --")),
			"join it without that, or end it first: asb stop --name %s",
			name,
		)
	}
	finish, err := l.snapshotOnJoining(remote, argv)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	admitted := func() {
		l.warnDestructive(argv)
		l.warnUploads(remote, argv)
	}
	status, err := remote.Join(argv, admitted, once)
	finish(status)
	if n, killed := remote.ExplainKill(status, began); killed {
		once(n) // a terminal may have been told already
	}
	if errors.Is(err, sandbox.ErrNotRunning) {
		return 0, err
	}
	l.User.Failure(err)
	return status, nil
}

// warnUploads says when an install gets less protection than it would in a sandbox of its own.
func (l *Launch) warnUploads(remote sandbox.Remote, argv []string) {
	if !tool.Recognise(argv, nil).Installs() {
		return
	}
	status, _ := remote.Status()
	if status.Uploads == policy.UploadsAllow {
		l.User.Notice(hint.Notice{
			Warning: true, Text: "this install joins a sandbox that allows uploads, and so can upload",
			Hint: "run it in a sandbox of its own, or: asb restart --uploads deny --name " + remote.Name,
		})
	}
}

// Shell joins the long-lived sandbox l.Name, and first starts it if need be.
func (l *Launch) Shell(argv []string) (int, error) {
	remote, once := sandbox.Remote{State: l.State, Name: l.Name}, l.noticeOnce()
	l.tellUnread(remote, l.noticeOnce())
	defer l.tellUnread(remote, once)
	if status, err := l.joinWith(l.Name, argv, once); !errors.Is(err, sandbox.ErrNotRunning) {
		return status, err
	}
	switch err := l.Start(); {
	case err == nil:
		l.Flags = nil // they are the sandbox's now
	case !errors.Is(err, sandbox.ErrInUse): // else another asb has just started it
		return 0, err
	}
	return l.joinWith(l.Name, argv, once)
}

// LongLived returns the sandbox with the name given, else the one in --name or ASB_NAME, else the
// project's. It need not be running.
func (l *Launch) LongLived(given string) (remote sandbox.Remote, err error) {
	if err := l.openState(); err != nil {
		return remote, err
	}
	remote.State = l.State
	if given != "" {
		remote.Name, err = config.SandboxName(given)
		return remote, err
	}
	remote.Name, err = l.Flags.Name()
	if remote.Name != "" || err != nil {
		return remote, err
	}
	if err := l.Locate(); err != nil {
		return remote, err
	}
	remote.Name = projectName(l.State, l.Project.Path)
	return remote, nil
}

// Running is LongLived, but where no name is given and the project's own sandbox is not running, it
// returns the only one that runs in the project, of any kind. If there are several, it names them.
func (l *Launch) Running(given string) (sandbox.Remote, error) {
	remote, err := l.LongLived(given)
	if named, _ := l.Flags.Name(); err != nil || given != "" || named != "" {
		return remote, err
	}
	all, err := l.List()
	var names []string
	for _, status := range all {
		if status.Project == l.Project.Path {
			names = append(names, status.Name)
		}
	}
	switch {
	case len(names) == 1:
		remote.Name = names[0]
	case len(names) > 1 && !slices.Contains(names, remote.Name):
		l.User.Notice(
			hint.Notice{
				Warning: true,
				Text:    "several sandboxes run in this project: " + strings.Join(names, ", "),
				Hint:    "choose one with --name",
			},
		)
	}
	return remote, err
}

// List returns the status of every running sandbox.
func (l *Launch) List() (running []sandbox.Status, err error) {
	err = l.eachRunning(func(remote sandbox.Remote) {
		switch status, err := remote.Status(); {
		case err == nil:
			running = append(running, status)
		case !errors.Is(err, sandbox.ErrNotRunning):
			l.warnf("%s", err)
			running = append(running, sandbox.Status{Name: remote.Name, Running: true})
		}
	})
	return running, err
}

func (l *Launch) eachRunning(do func(sandbox.Remote)) error {
	if err := l.openState(); err != nil {
		return err
	}
	names, err := sandbox.Sweep(l.State, l.User.Notice)
	for _, name := range names {
		do(sandbox.Remote{State: l.State, Name: name})
	}
	return err
}

// ReloadAll makes a change of the network rules hold in every running sandbox.
func (l *Launch) ReloadAll() error {
	var all, missed int
	err := l.eachRunning(func(remote sandbox.Remote) {
		all++
		if err := remote.Reload(); err != nil && !errors.Is(err, sandbox.ErrNotRunning) {
			l.warnf("%s keeps its old rules: %s", remote.Name, err)
			missed++
		}
	})
	if missed > 0 {
		return fmt.Errorf("the change is saved, but %d of %d running sandboxes did not take it", missed, all)
	}
	return err
}
