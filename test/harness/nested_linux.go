package harness

import (
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Nested runs argv by way of the test binary, in a user and a mount namespace of its own. variable
// is NAME=value, by which TestMain knows to call Become.
func (w *World) Nested(variable string, argv ...string) Result {
	w.T.Helper()
	cmd := w.Command(TestBinary(), argv...)
	cmd.Env = append([]string{variable}, cmd.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_RESOURCE, unix.CAP_SYS_CHROOT},
	}
	return w.Run(cmd)
}

// Become is the other half of Nested. It runs setup, gives up the capabilities, and executes the
// process's arguments. It does not return.
func Become(setup func() error) {
	runtime.LockOSThread()
	err := setup()
	if err == nil {
		err = unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0])
	}
	if err == nil {
		err = syscall.Exec(os.Args[1], os.Args[1:], os.Environ())
	}
	fmt.Fprintln(os.Stderr, "harness:", err)
	os.Exit(99)
}
