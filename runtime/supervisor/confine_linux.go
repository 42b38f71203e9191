package supervisor

// #include "enter_linux.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"asb/internal/wire"
	"asb/internal/wire/protocol"
	"asb/landlock"
	"asb/seccomp"
)

// ownTasks is the room above the process cap for asb's own threads, so that a burst of forks
// leaves the supervisor able to work.
const ownTasks = 64

// confine finishes what the constructor in enter_linux.c began. The report's file is the listener
// for executions.
func confine(setup protocol.Setup, streams []*os.File) (protocol.Report, []*os.File) {
	abi := landlock.ABI()
	listener, err := restrict(setup, abi, streams)
	report := protocol.Report{Failure: wire.Fail(err), LandlockABI: abi}
	if listener == nil {
		return report, nil
	}
	return report, []*os.File{listener}
}

// restrict applies the caps, Landlock if the kernel has it, and the system call filter. Every command
// inherits them, and cannot lift them. After an error no command is started.
func restrict(setup protocol.Setup, abi int, streams []*os.File) (*os.File, error) {
	if C.asb_entered == 0 {
		return nil, errors.New("the supervisor is not in a user namespace of its own")
	}
	if err := setCPUs(setup.CPUs); err != nil {
		return nil, fmt.Errorf("choose the CPUs: %w", err)
	}
	if setup.Processes > 0 {
		if err := lowerProcessLimit(0, setup.Processes+ownTasks); err != nil {
			return nil, fmt.Errorf("cap the processes: %w", err)
		}
	}
	if abi > 0 {
		if err := landlock.Restrict(abi, append(setup.Landlock, landlock.Reopen(streams)...)); err != nil {
			return nil, err
		}
	}
	return seccomp.Load(
		seccomp.Options{
			WatchExec:  setup.WatchExec,
			WatchPaths: setup.WatchPaths,
			FakeOwners: setup.FakeOwners,
			FixedCPUs:  setup.FixedCPUs,
		},
	)
}

// setCPUs sets every thread, as any of them may start a command. It goes round until it meets no
// new one.
func setCPUs(cpus []int) error {
	var want, have unix.CPUSet
	for _, cpu := range cpus {
		want.Set(cpu)
	}
	err := unix.SchedGetaffinity(0, &have)
	if err != nil || have == want || len(cpus) == 0 {
		return err
	}
	for done := map[int]bool{}; ; {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		before := len(done)
		for _, thread := range threads {
			tid, _ := strconv.Atoi(thread.Name())
			err := unix.SchedSetaffinity(tid, &want)
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			done[tid] = true
		}
		if len(done) == before {
			return nil
		}
	}
}

func lowerProcessLimit(pid int, n uint64) error {
	var limit unix.Rlimit
	if err := unix.Prlimit(pid, unix.RLIMIT_NPROC, nil, &limit); err != nil {
		return err
	}
	return unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: min(limit.Cur, n), Max: min(limit.Max, n)}, nil)
}

// limited forks a command without asb's own room above the process cap. The command inherits a
// lowered soft limit, and the hard one follows a moment later.
func limited(start protocol.Start, fork func() (int, error)) (pid int, err error) {
	var own unix.Rlimit
	if start.Processes == 0 || unix.Getrlimit(unix.RLIMIT_NPROC, &own) != nil {
		return fork()
	}
	_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: min(own.Cur, start.Processes), Max: own.Max})
	pid, err = fork()
	_ = unix.Setrlimit(unix.RLIMIT_NPROC, &own)
	if errors.Is(err, unix.EAGAIN) { // a sandbox at its cap can still be joined
		pid, err = fork()
	}
	if err == nil {
		_ = lowerProcessLimit(pid, start.Processes) // if it is too late, this process's limit holds
	}
	return pid, err
}

// makeExpendable has the kernel choose a command over the supervisor when memory runs out.
func makeExpendable(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
}

// hide keeps commands from tracing this process or opening its descriptors.
func hide() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
