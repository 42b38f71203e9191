package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/sandbox"
	"asb/internal/store"
	"asb/internal/text"
)

// DaemonVariable holds the sandbox's name in the copy of asb that stays in the background. That
// copy shares stderr until the sandbox is ready, and then writes a byte to descriptor 3.
const DaemonVariable = "_ASB_DAEMON"

// A Reported is the exit status of another asb, which has already said what went wrong.
type Reported int

func (Reported) Error() string { return "exit status" }

// Start does here whatever may need the user, then leaves the sandbox l.Name to a copy of asb.
func (l *Launch) Start() error {
	if err := l.load(); err != nil {
		return err
	}
	turn, err := store.Lock(l.State.StartLock(l.Name))
	if err != nil {
		return err
	}
	defer turn.Close()
	if _, err := (sandbox.Remote{State: l.State, Name: l.Name}).Status(); err == nil {
		return sandbox.NameInUse(l.Name)
	}
	return l.Sandboxes().spawnDaemon(l.Name, *l.Origin)
}

// Restart stops a long-lived sandbox and starts it as before, with today's settings and with
// more flags, each of the form --name=value.
func (s Sandboxes) Restart(remote sandbox.Remote, flags []string) error {
	status, err := remote.Status()
	switch {
	case err != nil:
		return err
	case status.Origin == nil:
		return hint.With(fmt.Errorf("%s was not started by `asb start`", remote.Name), "end it: asb stop --name %s",
			remote.Name)
	}
	if err := errors.Join(refuseProject(remote), addFlags(status.Origin, flags)); err != nil {
		return err
	}
	if s.DryRun {
		s.notef("would restart %s: asb start %s", remote.Name, text.Command(status.Origin.Args))
		return nil
	}
	// A dry run first, so that settings that are broken now do not cost the running sandbox.
	check, err := s.again(*status.Origin, "--dry-run", "--quiet")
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
	return s.spawnDaemon(remote.Name, *status.Origin)
}

// addFlags puts flags after those of an origin, so that they win.
func addFlags(origin *sandbox.Origin, flags []string) error {
	cwd, _ := os.Getwd()
	for _, flag := range flags {
		_, value, _ := strings.Cut(flag, "=")
		if _, err := os.Lstat(value); err == nil && cwd != origin.Dir && !filepath.IsAbs(value) {
			return hint.With(fmt.Errorf("%s would count from %s, where the sandbox was started", flag, origin.Dir),
				"give the whole path, or restart it from there")
		}
	}
	origin.Args = slices.Insert(origin.Args, slices.Index(origin.Args, "--"), flags...)
	return nil
}

// again returns the `asb start` of an origin.
func (s Sandboxes) again(origin sandbox.Origin, flags ...string) (*exec.Cmd, error) {
	cmd, err := exposure.Read(s.State).Self(slices.Concat([]string{"start"}, flags, origin.Args)...)
	own := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "ASB_") })
	cmd.Dir, cmd.Env, cmd.Stderr = origin.Dir, slices.Concat(own, origin.Env, []string{"PWD=" + origin.Dir}), os.Stderr
	return cmd, err
}

func (s Sandboxes) spawnDaemon(name string, origin sandbox.Origin) error {
	cmd, err := s.again(origin)
	if err != nil {
		return err
	}
	ready, readyFar, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	defer keepDescriptors()()
	cmd.Env, cmd.ExtraFiles = append(cmd.Env, DaemonVariable+"="+name), []*os.File{readyFar}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	readyFar.Close()
	if err != nil {
		return err
	}
	if n, _ := ready.Read(make([]byte, 1)); n == 1 {
		s.notef("started %s", name)
		return nil
	}
	_ = cmd.Wait()
	if status := cmd.ProcessState.ExitCode(); status > 0 {
		return Reported(status)
	}
	return fmt.Errorf("%s ended as it started: %s", name, cmd.ProcessState)
}

// keepDescriptors keeps what this process inherited from the daemon, which would hold a caller's
// pipe or lock open for days. After restore, a command that joins it can be given one.
func keepDescriptors() (restore func()) {
	var inherited []int
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		var fd int
		if _, err := fmt.Sscan(entry.Name(), &fd); err != nil || fd <= 2 {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.CloseOnExec(fd)
			inherited = append(inherited, fd)
		}
	}
	return func() {
		for _, fd := range inherited {
			_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFD, 0)
		}
	}
}
