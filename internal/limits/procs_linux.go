package limits

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// procs is a sandbox's own /proc, which lists its processes and no others.
type procs struct{ *os.File }

// openProcs reaches the sandbox through its PID 1, which the owner of its user namespace may inspect.
func openProcs(pid int) (procs, error) {
	dir := fmt.Sprintf("/proc/%d/root/proc", pid)
	f, err := os.Open(dir)
	if err != nil {
		return procs{}, fmt.Errorf("list the sandbox's processes: %w", err)
	}
	shown, _ := os.Readlink(dir + "/1/ns/pid")
	theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid))
	ours, _ := os.Readlink("/proc/self/ns/pid")
	if shown == "" || shown != theirs || shown == ours {
		f.Close()
		return procs{}, errors.New("the sandbox has no /proc of its own")
	}
	return procs{f}, nil
}

func (p procs) open(path string) (*os.File, error) {
	fd, err := unix.Openat(int(p.Fd()), path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// read returns "" for a process that has ended.
func (p procs) read(path string) string {
	f, err := p.open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, _ := io.ReadAll(f)
	return string(data)
}

// list returns the process or thread ids in a directory.
func (p procs) list(dir string) []string {
	f, err := p.open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(0)
	ids := names[:0]
	for _, name := range names {
		if name[0] >= '1' && name[0] <= '9' {
			ids = append(ids, name)
		}
	}
	return ids
}

func (p procs) kill(pid string) error {
	f, err := p.open(pid)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.PidfdSendSignal(int(f.Fd()), unix.SIGKILL, nil, 0)
}

func (p procs) tasks() (n int64) {
	for _, pid := range p.list(".") {
		n += sumFields(p.read(pid+"/status"), "Threads:")
	}
	return n
}

// cpuTime includes the processes that have ended, through those that waited for them.
func (p procs) cpuTime() (spent time.Duration) {
	const tick = 10 * time.Millisecond // USER_HZ
	for _, pid := range p.list(".") {
		spent += time.Duration(cpuTicks(p.read(pid+"/stat"))) * tick
	}
	return spent
}

// cpuTicks adds utime, stime, cutime and cstime. The name before them may hold anything.
func cpuTicks(stat string) (ticks int64) {
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) >= 15 {
		for _, field := range fields[11:15] {
			n, _ := strconv.ParseInt(field, 10, 64)
			ticks += n
		}
	}
	return ticks
}

// resident is quick, and counts a page in full for each process that has it.
func (p procs) resident(pid string) int64 {
	return p.kilobytes(pid, "status", "RssAnon:", "RssShmem:", "VmSwap:")
}

// share walks the page tables, and divides a page among the processes that have it.
func (p procs) share(pid string) int64 {
	if n := p.kilobytes(pid, "smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); n > 0 {
		return n
	}
	return p.resident(pid)
}

// kilobytes reads sizes from a process's file. If its first thread has ended, another has them.
func (p procs) kilobytes(pid, file string, keys ...string) int64 {
	if n := sumFields(p.read(pid+"/"+file), keys...); n > 0 {
		return n << 10
	}
	for _, tid := range p.list(pid + "/task") {
		if n := sumFields(p.read(pid+"/task/"+tid+"/"+file), keys...); n > 0 {
			return n << 10
		}
	}
	return 0
}
