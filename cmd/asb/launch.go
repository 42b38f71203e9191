package main

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/plan"
	"asb/internal/store"
)

// A launcher is a Launch whose user is at the console.
type launcher struct {
	*launch.Launch
	con   *console
	json  bool
	shown map[string]bool // the destinations that ShowOutcome has listed
}

// newLauncher returns a launcher, and registers the flags of a sandbox on cmd unless it is nil.
func newLauncher(con *console, cmd *cobra.Command) *launcher {
	l := &launcher{con: con, shown: map[string]bool{}}
	l.Launch = launch.New(l)
	if cmd == nil {
		return l
	}
	fs := cmd.Flags()
	fs.SetInterspersed(false) // flags end at the command
	fs.SortFlags = false
	l.Flags = addSettingFlags(fs)
	fs.BoolVarP(&con.quiet, "quiet", "q", false, "print only warnings and errors")
	fs.BoolVarP(&l.DryRun, "dry-run", "n", false, "print the plan and run nothing")
	fs.BoolVar(&l.json, "json", false, "with --dry-run: print the plan as JSON")
	fs.StringVar((*string)(&l.Platform), "platform", runtime.GOOS, "with --dry-run: plan for `OS` (linux or darwin)")
	cmd.PreRunE = func(*cobra.Command, []string) error { return l.checkPrinting(l.json) }
	return l
}

// checkPrinting refuses the flags that say how to print a plan, if none will be printed.
func (l *launcher) checkPrinting(planAsJSON bool) error {
	switch {
	case l.Platform != plan.Linux && l.Platform != plan.Darwin:
		return hint.With(fmt.Errorf("unknown platform %q", l.Platform), "use linux or darwin")
	case !l.DryRun && (planAsJSON || string(l.Platform) != runtime.GOOS):
		return hint.With(errors.New("--json and --platform only say how to print the plan"), "add --dry-run")
	}
	return nil
}

func (l *launcher) Notice(n hint.Notice) { l.con.notice(n) }

func (l *launcher) Failure(err error) { report(l.con, err) }

func (l *launcher) Approve(state store.Dir, file *config.File) error {
	if l.con.canAsk() || file.Layer != config.LayerProject {
		showWidening(l.con.err, state, file)
	}
	return askApproval(l.con, state, file)
}

func exitWith(status int, err error) error {
	if err != nil || status == 0 {
		return err
	}
	return exitStatus(status)
}

// newSite is for the commands that start no sandbox.
func newSite(con *console) *launch.Site { return launch.NewSite(con.notice) }
