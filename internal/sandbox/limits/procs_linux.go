package limits

import (
	"strconv"
	"strings"
	"time"

	"asb/internal/sandbox/procfs"
)

// procs adds up what a sandbox's processes use.
type procs struct{ procfs.Dir }

func openProcs(pid int) (procs, error) {
	dir, err := procfs.Open(pid)
	return procs{dir}, err
}

func (p procs) tasks() (n int64) {
	for _, pid := range p.List(".") {
		n += sumFields(p.Read(pid+"/status"), "Threads:")
	}
	return n
}

// cpuTime includes the processes that have ended, through those that waited for them.
func (p procs) cpuTime() (spent time.Duration) {
	const tick = 10 * time.Millisecond // USER_HZ
	for _, pid := range p.List(".") {
		spent += time.Duration(cpuTicks(p.Read(pid+"/stat"))) * tick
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
	if n := sumFields(p.Read(pid+"/"+file), keys...); n > 0 {
		return n << 10
	}
	for _, tid := range p.List(pid + "/task") {
		if n := sumFields(p.Read(pid+"/task/"+tid+"/"+file), keys...); n > 0 {
			return n << 10
		}
	}
	return 0
}
