package exec

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"asb/landlock"
	"asb/seccomp"
)

// probe does one thing that a layer should refuse, and says how it went.
func probe(name string, args []string) string {
	switch name {
	case "syscall":
		return call(args)
	case "allowlist": // the filter alone, outside any sandbox
		noNewPrivs()
		if _, err := seccomp.Load(seccomp.Options{}); err != nil {
			return err.Error()
		}
		return call(args)
	case "landlock": // the ruleset alone: ABI, a writable tree, a read-only tree, then paths to try
		abi, _ := strconv.Atoi(args[0])
		if err := landlock.Restrict(abi, []landlock.Rule{{Path: args[1], Write: true}, {Path: args[2]}}); err != nil {
			return err.Error()
		}
		var results []string
		for _, path := range args[3:] {
			results = append(results, openFor(path, os.O_RDONLY)+"/"+openFor(path, os.O_WRONLY))
		}
		return strings.Join(results, " ")
	case "connect":
		_, err := net.Dial("unix", args[0])
		return fmt.Sprint("connected: ", err == nil)
	}
	return "no such probe"
}

func noNewPrivs() {
	runtime.LockOSThread()
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

func openFor(path string, flags int) string {
	fd, err := unix.Open(path, flags, 0)
	if err != nil {
		return unix.ErrnoName(err.(unix.Errno)) //nolint:errorlint // unix returns it bare
	}
	unix.Close(fd)
	return "ok"
}

// call makes each system call, given as "number,arg,arg", and returns the errors.
func call(calls []string) string {
	var results []string
	for _, c := range calls {
		var a [4]uintptr
		for i, word := range strings.Split(c, ",") {
			n, _ := strconv.ParseUint(word, 10, 64)
			a[i] = uintptr(n)
		}
		if _, _, errno := unix.Syscall6(a[0], a[1], a[2], a[3], 0, 0, 0); errno != 0 {
			results = append(results, unix.ErrnoName(errno))
		} else {
			results = append(results, "ok")
		}
	}
	return strings.Join(results, " ")
}
