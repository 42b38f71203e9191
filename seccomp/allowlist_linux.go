package seccomp

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"asb/internal/hint"

	libseccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Options vary the allowlist.
type Options struct {
	WatchExec  bool // every execution waits for an answer from Watch
	WatchPaths bool // with WatchExec: so does every call that looks a path up
	FakeOwners bool // calls that change owners succeed and do nothing, as only one uid is mapped
	FixedCPUs  bool // sched_setaffinity succeeds and does nothing
}

// A verdict is a filter's return value.
type verdict uint32

const (
	allow     verdict = unix.SECCOMP_RET_ALLOW
	ask       verdict = unix.SECCOMP_RET_USER_NOTIF
	pretend   verdict = unix.SECCOMP_RET_ERRNO
	forbidden         = unix.SECCOMP_RET_ERRNO | verdict(unix.EPERM)
	absent            = unix.SECCOMP_RET_ERRNO | verdict(unix.ENOSYS)
)

const (
	// firstRecent is where the calls begin that programs fall back from on ENOSYS: clone3,
	// io_uring, the new mount calls, and whatever is yet to come.
	firstRecent = 335
	tableSize   = 512
)

// allowlist names the calls that pass, one a line, for both architectures. Profile checks their
// arguments. A test holds it to Moby's list, and gives the reason for each difference.
//
//go:embed allowlist.txt
var allowlist string

// verdicts returns what happens to each call number.
func (o Options) verdicts() []verdict {
	table := slices.Concat(
		slices.Repeat([]verdict{forbidden}, firstRecent),
		slices.Repeat([]verdict{absent}, tableSize-firstRecent),
	)
	set := func(v verdict, names ...string) {
		for _, name := range names {
			// A name that this architecture or this libseccomp lacks stays refused.
			if nr, err := libseccomp.GetSyscallFromName(name); err == nil && nr >= 0 && nr < tableSize {
				table[nr] = v
			}
		}
	}
	set(allow, strings.Fields(allowlist)...)
	if o.WatchExec {
		set(ask, "execve", "execveat")
	}
	if o.WatchExec && o.WatchPaths {
		for nr := range lookups() {
			if table[nr] == allow {
				table[nr] = ask
			}
		}
	}
	if o.FakeOwners {
		set(pretend, "chown", "fchown", "lchown", "fchownat", "setgroups",
			"setuid", "setreuid", "setresuid", "setgid", "setregid", "setresgid")
	}
	if o.FixedCPUs {
		set(pretend, "sched_setaffinity")
	}
	return table
}

// program turns the table into one comparison for each run of equal verdicts.
func program(table []verdict) []bpf.Instruction {
	arch := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		arch = unix.AUDIT_ARCH_AARCH64
	}
	prog := []bpf.Instruction{
		bpf.LoadAbsolute{Off: 4, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		bpf.LoadAbsolute{Off: 0, Size: 4},
	}
	for nr, v := range table {
		if nr+1 == len(table) || table[nr+1] != v {
			prog = append(prog, bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: uint32(nr), SkipTrue: 1},
				bpf.RetConstant{Val: uint32(v)})
		}
	}
	return append(prog, bpf.RetConstant{Val: uint32(absent)})
}

// Load puts the allowlist on every thread of this process, which must have no_new_privs. With
// WatchExec it returns the listener for Watch.
func Load(o Options) (*os.File, error) {
	raw, err := bpf.Assemble(program(o.verdicts()))
	if err != nil {
		return nil, err
	}
	prog := unix.SockFprog{Len: uint16(len(raw)), Filter: (*unix.SockFilter)(unsafe.Pointer(&raw[0]))}
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	if o.WatchExec {
		// Once the listener has taken a call, only a fatal signal interrupts it.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&prog)))
	if errno == unix.EINVAL && o.WatchExec { // Linux has the flag from 5.19
		flags &^= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
		fd, _, errno = unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&prog)))
	}
	switch {
	case errno == unix.EBUSY:
		err := errors.New("cannot watch the programs that start: " +
			"another seccomp listener is above asb, as under WSL's mirrored networking")
		return nil, hint.With(err, "leave out --trace and shell.blocked_commands")
	case errno != 0:
		return nil, fmt.Errorf("load the seccomp allowlist: %w", errno)
	case o.WatchExec:
		return os.NewFile(fd, "seccomp listener"), nil
	}
	return nil, nil
}
