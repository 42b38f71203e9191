package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asb/guardian/policy"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/planner"
	"asb/internal/sandbox"
	"asb/internal/tool"
)

// join runs a command in a running sandbox. It guarantees that the command gets no more there than it would
// alone with that sandbox's flags: if it would, it runs apart or not at all.
func (l *Launch) join(name string, argv []string) (int, error) {
	return l.joinWith(name, argv, l.Sandboxes().noticeOnce())
}

func (l *Launch) joinWith(name string, argv []string, once func(hint.Notice)) (int, error) {
	if err := l.openState(); err != nil {
		return 0, err
	}
	remote := sandbox.Remote{State: l.State, Name: name}
	if err := refuseProject(remote); err != nil {
		return 0, err
	}
	changed := slices.DeleteFunc(l.Flags.Changed(), func(flag string) bool {
		return slices.Contains([]string{"name", "snapshot", "profile", "agent"}, flag)
	})
	running, err := remote.Status()
	if err != nil {
		return 0, err
	}
	if len(changed) > 0 {
		return 0, hint.With(
			fmt.Errorf("sandbox %s is running, and --%s would change it", name, strings.Join(changed, ", --")),
			"join it without that, or end it first: asb stop --name %s",
			name,
		)
	}
	cwd, err := checkPlace(l.State, running)
	if err != nil {
		return 0, err
	}
	j, err := l.Sandboxes().weigh(remote, running, argv)
	if err != nil {
		return 0, err
	}
	if j.why != "" {
		return l.apart(running, j, argv, cwd)
	}
	if j.loaded != nil && j.loaded.Settings.Profile != "" && j.loaded.Settings.Profile != running.Terms.Profile {
		l.notef("sandbox %s was not started with the profile %s, so the command gets no more by it",
			name, j.loaded.Settings.Profile)
	}
	finish, err := l.snapshotOnJoining(running, argv)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	joiner := sandbox.Joiner{Args: argv, Sender: planner.Sender(j.typed), Use: planner.UseOf(argv, j.typed)}
	joiner.Variables = j.variables()
	var omitted []plan.Omission
	admitted := func(withheld []plan.Omission) {
		omitted = withheld
		l.nameOmissions(omitted, func(o plan.Omission) bool { return o.Published })
		l.warnDestructive(argv)
		if j.typed.Kind == tool.Install {
			l.warnOfJoinedInstall(running, argv)
		}
		l.warnUploads(running, joiner.Sender)
	}
	publishing := host.PublishingHere(j.typed)
	status, files, err := remote.Join(joiner, admitted, once)
	if status == 0 && err == nil {
		l.notePublished(publishing)
	}
	if len(files) > 0 {
		for _, n := range remote.Collect("") {
			once(n)
		}
		l.offerFiles(files)
	}
	finish(status)
	l.nameOmissionsAfter(status, omitted)
	if n, killed := remote.ExplainKill(status, began); killed {
		once(n) // a terminal may have been told already
	}
	if errors.Is(err, sandbox.ErrNotRunning) {
		return 0, err
	}
	if err != nil { // the sandbox may have said why it ended
		for _, n := range remote.Collect("") {
			once(n)
		}
	}
	l.User.Failure(err)
	return status, nil
}

// warnUploads says when an install gets less protection than it would in a sandbox of its own.
func (l *Launch) warnUploads(status sandbox.Status, sender policy.Sender) {
	if sender == policy.Install && status.Uploads == policy.UploadsAllow {
		l.User.Notice(hint.Notice{
			Warning: true, Text: "this install joins a sandbox that allows uploads, and so can upload",
			Hint: "run it in a sandbox of its own, or: asb restart --uploads deny --name " + status.Name,
		})
	}
}

// Shell joins the long-lived sandbox l.Name, and first starts it if need be.
func (l *Launch) Shell(argv []string) (int, error) {
	remote, once := sandbox.Remote{State: l.State, Name: l.Name}, l.Sandboxes().noticeOnce()
	l.Sandboxes().tellUnread(remote, l.Sandboxes().noticeOnce())
	defer l.Sandboxes().tellUnread(remote, once)
	l.inShell = true
	if status, err := l.joinWith(l.Name, argv, once); !errors.Is(err, sandbox.ErrNotRunning) {
		return status, err
	}
	switch err := l.Start(); {
	case err == nil:
		l.sandboxDecides = slices.Contains(l.Flags.Changed(), "snapshot")
		l.Flags = nil // they are the sandbox's now
	case !errors.Is(err, sandbox.ErrInUse): // else another asb has just started it
		return 0, err
	}
	return l.joinWith(l.Name, argv, once)
}
