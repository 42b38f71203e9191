package doctor

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// fixtureParent is where the proofs keep their files. Empty means $TMPDIR.
const fixtureParent = ""

const capsFix = "run asb in a systemd login session on cgroup v2, with a user bus (Debian's dbus-user-session)"

// essentials are what no sandbox starts without.
func essentials() []check {
	trial := func(name, detail string) func() Result {
		return func() Result {
			if f := tryInNamespaces(name); f != nil {
				return explain(*f, readMachine())
			}
			return outcome(nil, detail)
		}
	}
	return []check{
		{name: "user namespaces", run: trial(trialUser, "one can be made, and holds its capabilities")},
		{
			name:  "mounts",
			needs: "user namespaces",
			run:   trial(trialMounts, "tmpfs, proc, read-only trees and pivot_root work"),
		},
		{name: "seccomp", run: checkSeccomp},
		{name: "network link", needs: "mounts", run: trial(trialLink, "a veth pair and a packet socket can be made")},
	}
}

// extras are layers that asb runs without, and says so.
func extras() []Result {
	landlock := describeLandlock(landlockABI())
	landlock.Name = "landlock"
	return []Result{landlock}
}

// checkSeccomp offers a filter at a bad address: EFAULT means that a good one would be read.
func checkSeccomp() Result {
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		0)
	if errno != unix.EFAULT {
		return explain(failure{Step: stepSeccomp, Errno: errno, Text: errno.Error()}, readMachine())
	}
	return outcome(nil, "filters and notifications are available")
}

func landlockABI() (int, unix.Errno) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(abi), errno
}

func describeLandlock(abi int, errno unix.Errno) Result {
	const alone = ", so mounts alone keep files out of reach"
	switch {
	case errno == unix.EOPNOTSUPP:
		return Result{
			Status: Skipped,
			Detail: "it is turned off" + alone,
			Fix:    "add landlock to lsm= on the kernel's command line",
		}
	case errno != 0:
		return Result{
			Status: Skipped,
			Detail: "it is missing or filtered" + alone,
			Fix:    "use a kernel with CONFIG_SECURITY_LANDLOCK",
		}
	case abi < 2:
		return Result{Status: Skipped, Detail: "ABI 1 would break renames" + alone, Fix: "use Linux 5.19 or later"}
	case abi < 9:
		return Result{
			Status: Warning,
			Detail: fmt.Sprintf("ABI %d: a host socket inside the project or a shared directory can be connected to",
				abi),
			Fix: "keep sockets out of those directories, or use a kernel with ABI 9",
		}
	}
	return outcome(nil, fmt.Sprintf("ABI %d", abi))
}

func tryClone(file, dir string) error {
	from, err := os.Open(file)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.CreateTemp(dir, "doctor")
	if err != nil {
		return err
	}
	return errors.Join(unix.IoctlFileClone(int(to.Fd()), int(from.Fd())), to.Close(), os.Remove(to.Name()))
}

// filteredCall asks to type into a descriptor that does not exist. EBADF means it reached the kernel.
func filteredCall() bool {
	return !errors.Is(unix.IoctlSetInt(-1, unix.TIOCSTI, 0), unix.EBADF)
}
