package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"asb/internal/hint"
	"asb/internal/protocol"
	"asb/internal/sandbox"
	"asb/internal/store"
)

func execCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exec [flags] [--] CMD…",
		Short:   "Run a command in place: the project is writable",
		Example: "  asb exec -- npm install\n  asb exec --allow api.example.com --publish 3000 -- npm run dev",
		GroupID: groupEveryday,
	}
	l := newLaunch(con, cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return hint.With(errors.New("no command given"), "for example: asb exec -- npm install")
		}
		return l.exec(args)
	}
	return cmd
}

// addShorthand makes "asb CMD…" mean "asb exec CMD…".
func addShorthand(con *console, root *cobra.Command) {
	l := newLaunch(con, root)
	root.Args = cobra.ArbitraryArgs
	root.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return root.Help()
		}
		err := l.exec(args)
		root.SuggestionsMinimumDistance = 2
		if near := root.SuggestionsFor(args[0]); errors.Is(err, exitStatus(protocol.StatusNotFound)) && len(near) > 0 {
			con.hintf("did you mean \"asb %s\"?", near[0])
		}
		return err
	}
}

func (l *launch) exec(argv []string) error {
	name, err := l.flags.Name()
	if err != nil {
		return err
	}
	if name != "" && !l.dryRun {
		if err := l.join(name, argv); !errors.Is(err, sandbox.ErrNotRunning) {
			return err
		}
	}
	l.warm()
	if err = l.runInPlace(argv); errors.Is(err, sandbox.ErrInUse) && name != "" { // another asb has just started it
		return l.join(name, argv)
	}
	return err
}

// runInPlace runs a new sandbox on the project itself.
func (l *launch) runInPlace(argv []string) error {
	if err := l.prepare(argv); err != nil {
		return err
	}
	if err := l.admit(); err != nil {
		return err
	}
	p, err := l.plan("")
	if err != nil {
		return err
	}
	if l.dryRun {
		return l.printPlan(p)
	}
	outcome, err := l.execute(p)
	reportBlocked(l.con, outcome)
	return exitWith(outcome.Status, err)
}

// join runs a command in a running sandbox. It reads no settings: they are the sandbox's.
func (l *launch) join(name string, argv []string) error {
	state, err := store.Open()
	if err != nil {
		return err
	}
	remote := sandbox.Remote{State: state, Name: name}
	if changed := slices.DeleteFunc(l.flags.Changed(), func(flag string) bool { return flag == "name" }); len(changed) > 0 {
		if _, err := remote.Status(); err != nil {
			return err
		}
		return hint.With(fmt.Errorf("sandbox %s is running, and --%s would change it", name, strings.Join(changed, ", --")),
			"join it without that, or end it first: asb stop --name %s", name)
	}
	var shown sync.Map
	once := func(n hint.Notice) {
		if _, again := shown.LoadOrStore(n, true); !again {
			l.con.notice(n)
		}
	}
	began := time.Now()
	status, err := remote.Join(argv, func() { warnDestructive(l.con, argv) }, once)
	if n, killed := remote.ExplainKill(status, began); killed {
		once(n) // a terminal may have been told already
	}
	if errors.Is(err, sandbox.ErrNotRunning) {
		return err
	}
	if err != nil {
		report(l.con, err)
	}
	return exitWith(status, nil)
}

func exitWith(status int, err error) error {
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}
