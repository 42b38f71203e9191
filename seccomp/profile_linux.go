package seccomp

import (
	"slices"

	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/sys/unix"
)

// Profile returns the filter that refuses calls by their arguments.
func Profile() *configs.Seccomp {
	calls := []*configs.Syscall{
		refuse("clone", unix.EPERM, masked(0, unix.CLONE_NEWUSER, unix.CLONE_NEWUSER)),
		// The kernel reads only the low half of a request, so the high half must not matter here.
		refuse("ioctl", unix.EPERM, masked(1, 1<<32-1, unix.TIOCSTI)),
		refuse("ioctl", unix.EPERM, masked(1, 1<<32-1, unix.TIOCLINUX)),
		refuse("socketpair", unix.EAFNOSUPPORT, configs.Arg{Op: configs.NotEqualTo, Value: unix.AF_UNIX}),
		refuse("socket", unix.EAFNOSUPPORT, configs.Arg{Op: configs.GreaterThan, Value: unix.AF_NETLINK}),
	}
	for family := range uint64(unix.AF_NETLINK) {
		if !slices.Contains([]uint64{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6}, family) {
			calls = append(calls, refuse("socket", unix.EAFNOSUPPORT, configs.Arg{Op: configs.EqualTo, Value: family}))
		}
	}
	return &configs.Seccomp{DefaultAction: configs.Allow, Syscalls: calls}
}

func refuse(name string, errno unix.Errno, when configs.Arg) *configs.Syscall {
	return &configs.Syscall{Name: name, Action: configs.Errno, ErrnoRet: new(uint(errno)), Args: []*configs.Arg{&when}}
}

func masked(index uint, mask, value uint64) configs.Arg {
	return configs.Arg{Index: index, Op: configs.MaskEqualTo, Value: mask, ValueTwo: value}
}
