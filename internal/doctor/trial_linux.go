package doctor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/netns"
)

// A trial is what a child process tries in new namespaces, which end with it.
const (
	trialUser   = "user"
	trialMounts = "mounts"
	trialLink   = "link"
)

// A step is the part of a trial that failed.
type step string

const (
	stepCreate   step = "create the namespaces"
	stepUse      step = "use a capability"
	stepMount    step = "mount a tmpfs"
	stepProc     step = "mount /proc"
	stepReadOnly step = "make a tree read-only"
	stepPivot    step = "change the root"
	stepLink     step = "make the link"
	stepSeccomp  step = "load a filter"
)

type failure struct {
	Step  step
	Errno unix.Errno
	Text  string
}

func failed(s step, err error) *failure {
	f := &failure{Step: s, Text: err.Error()}
	if errors.As(err, &f.Errno) && s != stepLink {
		f.Text = f.Errno.Error()
	}
	return f
}

func tryInNamespaces(trial string) *failure {
	cmd := exec.Command("/proc/self/exe", ProbeCommand, trial)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWUTS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if trial != trialUser {
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWNS | unix.CLONE_NEWIPC | unix.CLONE_NEWNET
	}
	out, err := cmd.Output()
	if err != nil {
		return failed(stepCreate, err)
	}
	var f *failure
	if err := json.Unmarshal(out, &f); err != nil {
		return failed(stepCreate, err)
	}
	return f
}

type action struct {
	step step
	do   func() error
}

func trialActions(name string) []action {
	// /dev is there on every system, and the trial has no use for it.
	const root = "/dev"
	proc := action{stepProc, func() error {
		return unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}}
	private := action{stepMount, func() error { return unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "") }}
	return map[string][]action{
		trialUser: {{stepUse, func() error { return unix.Unshare(unix.CLONE_NEWUTS) }}},
		trialMounts: {
			private,
			{stepMount, func() error { return unix.Mount("tmpfs", root, "tmpfs", 0, "") }},
			proc,
			{stepReadOnly, func() error {
				readOnly := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
				return unix.MountSetattr(unix.AT_FDCWD, root, unix.AT_RECURSIVE, &readOnly)
			}},
			{stepPivot, func() error { return unix.PivotRoot(root, root) }},
		},
		trialLink: {private, proc, {stepLink, func() error { _, err := netns.Setup(true); return err }}},
	}[name]
}

// runTrial is the child's half of tryInNamespaces.
func runTrial(name string) ([]byte, error) {
	actions := trialActions(name)
	// Run by hand as root, a trial would change the machine itself.
	if actions == nil || os.Getpid() != 1 || len(os.Environ()) > 0 {
		return nil, fmt.Errorf("%q is not a probe to run by hand", name)
	}
	runtime.LockOSThread()
	for _, a := range actions {
		if err := a.do(); err != nil {
			return json.Marshal(failed(a.step, err))
		}
	}
	return json.Marshal(nil)
}
