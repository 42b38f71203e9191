package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/sandbox"
	"asb/internal/store"
)

// daemonVariable holds the sandbox's name in the copy of asb that stays in the background. That
// copy shares stderr until the sandbox is ready, and then writes a byte to descriptor 3.
const daemonVariable = "_ASB_DAEMON"

func startCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "start [flags] [-- CMD…]",
		Short:   "Start a sandbox that stays up, until it is stopped or CMD ends",
		Example: "  asb start --name web --publish 5173 -- npm run dev\n  asb sh --name web",
	}
	l := newLaunch(con, cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, err := l.longLivedName(os.Getenv(daemonVariable))
		if err != nil {
			return err
		}
		if err := l.setOrigin(cmd.Flags(), name, args); err != nil {
			return err
		}
		switch {
		case os.Getenv(daemonVariable) != "":
			return l.serve(args)
		case l.dryRun:
			return l.runInPlace(args)
		}
		return l.start()
	}
	return cmd
}

func shCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "sh [flags] [CMD…]", Short: "Open a shell, or run CMD, in a sandbox; start it if need be"}
	l := newLaunch(con, cmd)
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return hint.With(err, "`asb sh` joins a long-lived sandbox; to run the program sh: asb exec sh …")
	})
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, err := l.longLivedName("")
		if err != nil {
			return err
		}
		if err := l.setOrigin(cmd.Flags(), name, nil); err != nil {
			return err
		}
		if l.dryRun {
			return l.runInPlace(args)
		}
		if err := l.join(name, args); !errors.Is(err, sandbox.ErrNotRunning) {
			return err
		}
		switch err := l.start(); {
		case err == nil:
			l.flags = nil // they are the sandbox's now
		case !errors.Is(err, sandbox.ErrInUse): // else another asb has just started it
			return err
		}
		return l.join(name, args)
	}
	return cmd
}

func restartCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "restart", Short: "Stop a sandbox and start it as before, with today's settings", Args: cobra.NoArgs}
	t := addTarget(cmd)
	dryRun := cmd.Flags().BoolP("dry-run", "n", false, "say what would restart")
	cmd.RunE = func(*cobra.Command, []string) error {
		remote, err := t.remote(con)
		if err != nil {
			return err
		}
		status, err := remote.Status()
		switch {
		case err != nil:
			return orStartIt(err)
		case status.Origin == nil:
			return hint.With(fmt.Errorf("%s was not started by `asb start`", remote.Name), "end it: asb stop --name %s", remote.Name)
		case *dryRun:
			con.notef("would restart %s", remote.Name)
			return nil
		}
		// A dry run first, so that settings that are broken now do not cost the running sandbox.
		check, err := again(*status.Origin, "--dry-run", "--quiet")
		if err != nil {
			return err
		}
		check.Stdin = os.Stdin
		if check.Run() != nil {
			return fmt.Errorf("%s is still running as it was", remote.Name)
		}
		if err := remote.Stop(); err != nil {
			return err
		}
		return spawnDaemon(con, remote.Name, *status.Origin)
	}
	return cmd
}

// setOrigin notes how to start this sandbox again.
func (l *launch) setOrigin(flags *pflag.FlagSet, name string, command []string) (err error) {
	l.request.Name, l.origin = name, new(sandbox.Origin)
	// Flags end at the command, so they are what comes before it, apart from asb's own verb.
	given := slices.Clone(os.Args[1 : len(os.Args)-flags.NArg()])
	verb := verbIndex(flags, given)
	given = slices.Delete(given, verb, verb+1)
	if flags.ArgsLenAtDash() >= 0 {
		given = given[:len(given)-1]
	}
	l.origin.Args = slices.Concat(given, []string{"--"}, command)
	l.origin.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return !strings.HasPrefix(pair, "ASB_") })
	l.origin.Dir, err = os.Getwd()
	return err
}

// verbIndex returns the place of the first argument that is neither a flag nor a flag's value.
func verbIndex(flags *pflag.FlagSet, args []string) int {
	i := 0
	for ; strings.HasPrefix(args[i], "-"); i++ {
		if flag := flags.Lookup(strings.TrimPrefix(args[i], "--")); flag != nil && flag.NoOptDefVal == "" {
			i++
		}
	}
	return i
}

// start does here whatever may need the user, then leaves the sandbox to a copy of asb.
func (l *launch) start() error {
	name := l.request.Name
	if err := l.locate(); err != nil {
		return err
	}
	if err := l.load(); err != nil {
		return err
	}
	turn, err := store.Lock(sandbox.OutputPath(l.state, name) + ".lock")
	if err != nil {
		return err
	}
	defer turn.Close()
	if _, err := (sandbox.Remote{State: l.state, Name: name}).Status(); err == nil {
		return sandbox.NameInUse(name)
	}
	return spawnDaemon(l.con, name, *l.origin)
}

// again returns the `asb start` of an origin.
func again(origin sandbox.Origin, flags ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	cmd := exec.Command(self, slices.Concat([]string{"start"}, flags, origin.Args)...)
	own := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "ASB_") })
	cmd.Dir, cmd.Env, cmd.Stderr = origin.Dir, slices.Concat(own, origin.Env, []string{"PWD=" + origin.Dir}), os.Stderr
	return cmd, err
}

func spawnDaemon(con *console, name string, origin sandbox.Origin) error {
	cmd, err := again(origin)
	if err != nil {
		return err
	}
	ready, readyFar, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	keepDescriptors()
	cmd.Env, cmd.ExtraFiles = append(cmd.Env, daemonVariable+"="+name), []*os.File{readyFar}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	readyFar.Close()
	if err != nil {
		return err
	}
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		con.notef("started %s", name)
		return nil
	}
	_ = cmd.Wait()
	if status := cmd.ProcessState.ExitCode(); status > 0 {
		return exitStatus(status) // it has said why
	}
	return fmt.Errorf("%s ended as it started: %s", name, cmd.ProcessState)
}

// keepDescriptors keeps what this process inherited from the daemon, which would hold a caller's
// pipe or lock open for days.
func keepDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}

// serve is the daemon. The command's output and, once it runs, asb's own go to the output log.
func (l *launch) serve(argv []string) error {
	unix.CloseOnExec(3)
	ready := os.NewFile(3, "ready")
	if err := os.Unsetenv(daemonVariable); err != nil {
		return err
	}
	output, outputFar, err := os.Pipe()
	if err != nil {
		return err
	}
	l.streams[1], l.streams[2] = outputFar, outputFar
	logged := make(chan struct{})
	l.started = func() { // the name is this sandbox's by now, and so is the log
		go func() {
			defer close(logged)
			_, _ = io.Copy(sandbox.OpenOutput(l.state, l.request.Name), output)
		}()
		l.con.err = newStream(outputFar)
		_ = unix.Dup2(int(os.Stdout.Fd()), 2) // that is /dev/null
		_, _ = ready.Write([]byte{1})
		ready.Close()
	}
	l.warm()
	err = l.runInPlace(argv)
	if l.con.err.File != outputFar {
		return err
	}
	status := report(l.con, err)
	l.con.say("", fmt.Sprintf("%s ended: %s", l.request.Name, l.con.err.result(status)))
	outputFar.Close()
	<-logged
	return exitWith(status, nil)
}
