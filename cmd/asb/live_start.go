package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asb/internal/hint"
	"asb/internal/launch"
	"asb/internal/sandbox"
)

func startCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "start [flags] [-- CMD…]",
		Short:   "Start a sandbox that stays up, until it is stopped or CMD ends",
		Example: "  asb start --name web --publish 5173 -- npm run dev\n  asb sh --name web",
	}
	l := newLauncher(con, cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := l.setOrigin(cmd.Flags(), os.Getenv(launch.DaemonVariable), args); err != nil {
			return err
		}
		switch {
		case os.Getenv(launch.DaemonVariable) != "":
			return l.serve(args)
		case l.DryRun:
			return exitWith(l.InPlace(args))
		}
		return l.Start()
	}
	return cmd
}

func shCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sh [flags] [CMD…]",
		Short: "Open a shell, or run CMD, in a sandbox; start it if need be",
	}
	l := newLauncher(con, cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return hint.With(err, "`asb sh` joins a long-lived sandbox; to run the program sh: asb exec sh …")
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := l.setOrigin(cmd.Flags(), "", nil); err != nil {
			return err
		}
		if l.DryRun {
			return exitWith(l.InPlace(args))
		}
		return exitWith(l.Shell(args))
	}
	return cmd
}

func restartCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restart [flags]",
		Short:   "Stop a sandbox and start it as before, with today's settings and any further flags",
		Example: "  asb restart --ro ../lib --publish 3000",
		Args:    cobra.NoArgs,
	}
	t := addTarget(con, cmd)
	cmd.Flags().BoolVarP(&t.DryRun, "dry-run", "n", false, "say what would restart")
	var added []string
	settings := pflag.NewFlagSet("", pflag.ContinueOnError)
	addSettingFlags(settings)
	settings.VisitAll(func(f *pflag.Flag) {
		if f.Name != "name" {
			f.Value = notedValue{f.Value, func(value string) { added = append(added, "--"+f.Name+"="+value) }}
			cmd.Flags().AddFlag(f)
		}
	})
	cmd.RunE = func(*cobra.Command, []string) error {
		remote, err := t.Running(t.name)
		if err != nil {
			return err
		}
		if !t.DryRun {
			defer t.TellUnread(remote)
		}
		return orStartIt(t.Restart(remote, added))
	}
	return cmd
}

// A notedValue is a flag's value that tells what it is set to.
type notedValue struct {
	pflag.Value
	note func(string)
}

func (v notedValue) Set(value string) error {
	v.note(value)
	return v.Value.Set(value)
}

// setOrigin names a long-lived sandbox, and notes how to start it again.
func (l *launcher) setOrigin(flags *pflag.FlagSet, name string, command []string) error {
	remote, err := l.Sandboxes().LongLived(name)
	if err != nil {
		return err
	}
	l.Name, l.Origin = remote.Name, new(sandbox.Origin)
	// Flags end at the command, so they are what comes before it, apart from asb's own verb.
	given := slices.Clone(os.Args[1 : len(os.Args)-flags.NArg()])
	verb := verbIndex(flags, given)
	given = slices.Delete(given, verb, verb+1)
	if flags.ArgsLenAtDash() >= 0 {
		given = given[:len(given)-1]
	}
	if flags.Changed("directory") {
		given = append(given, "-C.") // the last one counts, and Origin.Dir is there already
	}
	l.Origin.Args = slices.Concat(given, []string{"--"}, command)
	l.Origin.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return !strings.HasPrefix(pair, "ASB_") })
	l.Origin.Dir, err = os.Getwd()
	return err
}

// verbIndex returns the place of the first argument that is neither a flag nor a flag's value.
func verbIndex(flags *pflag.FlagSet, args []string) int {
	i := 0
	for ; strings.HasPrefix(args[i], "-"); i++ {
		flag := flags.Lookup(strings.TrimPrefix(args[i], "--"))
		takesValue := flag != nil && flag.NoOptDefVal == ""
		if args[i] == "-C" || takesValue {
			i++
		}
	}
	return i
}
