package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/sandbox"
)

// daemonVariable holds the sandbox's name in the copy of asb that stays in the background. That
// copy shares stderr until the sandbox is ready, and then writes a byte to descriptor 3.
const daemonVariable = "_ASB_DAEMON"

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
