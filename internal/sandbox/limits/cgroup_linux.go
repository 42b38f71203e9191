package limits

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/text"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	cpuPeriod  = 100_000 // microseconds
	minQuota   = 1000    // the kernel's
	// taskReserve keeps a burst of forks from taking the threads that PID 1 needs.
	taskReserve = 64
)

// A cgroup is a directory of the unified hierarchy.
type cgroup string

func (k Kind) controller() string {
	if k == CPUs {
		return "cpu"
	}
	return string(k)
}

// newCgroup moves pid into a cgroup of its own, or returns "" if none is delegated. systemd is
// asked first, because it may undo what others do in its part of the tree.
func newCgroup(pid int, name string) cgroup {
	if !unified() {
		return ""
	}
	parent, err := newScope(pid, name)
	if err != nil {
		parent = writableParent()
		if parent == "" {
			return ""
		}
		parent.sweep()
	}
	c, err := parent.adopt(fmt.Sprintf("asb-%d", pid), pid)
	if err != nil {
		return ""
	}
	for _, kind := range []Kind{CPUs, Memory, Pids} {
		_ = parent.write("cgroup.subtree_control", "+"+kind.controller()) // set finds out
	}
	return c
}

// delegatedControllers returns the controllers that newCgroup would get.
func delegatedControllers() []string {
	if !unified() {
		return nil
	}
	parent, err := managerCgroup()
	if err != nil {
		parent = writableParent()
		if parent == "" {
			return nil
		}
	}
	return strings.Fields(parent.read("cgroup.controllers"))
}

func unified() bool {
	var fs unix.Statfs_t
	return unix.Statfs(cgroupRoot, &fs) == nil && fs.Type == unix.CGROUP2_SUPER_MAGIC
}

// cgroupOf returns "" for a process outside our cgroup namespace.
func cgroupOf(pid int) cgroup {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	for line := range strings.Lines(string(data)) {
		if path, ok := strings.CutPrefix(line, "0::"); ok && !strings.HasPrefix(path, "/..") {
			return cgroup(filepath.Join(cgroupRoot, strings.TrimSuffix(path, "\n")))
		}
	}
	return ""
}

// writableParent returns the cgroup above ours, if it is delegated to us. Our own will not do: a
// cgroup that holds processes cannot pass controllers on, unless it is the root.
func writableParent() cgroup {
	c := cgroupOf(os.Getpid())
	if c != "" && c != cgroupRoot {
		c = cgroup(filepath.Dir(string(c)))
	}
	if c == "" || unix.Access(c.file("cgroup.procs"), unix.W_OK) != nil {
		return ""
	}
	return c
}

// adopt makes a child of c and moves pid there.
func (c cgroup) adopt(name string, pid int) (cgroup, error) {
	child := cgroup(c.file(name))
	child.remove() // left by an earlier holder of the pid
	if err := os.Mkdir(string(child), 0o755); err != nil {
		return "", err
	}
	if err := child.write("cgroup.procs", strconv.Itoa(pid)); err != nil {
		child.remove()
		return "", err
	}
	return child, nil
}

// sweep removes the cgroups of sandboxes that were killed.
func (c cgroup) sweep() {
	entries, _ := os.ReadDir(string(c))
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), "asb-")
		if pid, err := strconv.Atoi(suffix); ours && err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			cgroup(c.file(entry.Name())).remove()
		}
	}
}

// remove does nothing to a cgroup that holds a process.
func (c cgroup) remove() {
	if c != "" {
		_ = unix.Rmdir(string(c))
	}
}

// set fails if the cap's controller is not delegated.
func (c cgroup) set(kind Kind, limit float64) error {
	switch kind {
	case CPUs:
		return c.write("cpu.max", fmt.Sprintf("%.0f %d", max(limit*cpuPeriod, minQuota), cpuPeriod))
	case Memory:
		_ = c.write("memory.swap.max", "0") // missing where the kernel does not account for swap
		return c.write("memory.max", fmt.Sprintf("%.0f", limit))
	default:
		return c.write("pids.max", fmt.Sprintf("%.0f", limit+taskReserve))
	}
}

// memory leaves out the cache that the kernel drops first.
func (c cgroup) memory() int64 {
	current, _ := strconv.ParseInt(strings.TrimSpace(c.read("memory.current")), 10, 64)
	return max(current-sumFields(c.read("memory.stat"), "inactive_file"), 0)
}

// countKills records what the kernel has killed for memory since the last call.
func (l *Limiter) countKills(limit float64) {
	l.recordKill(limit, func() string {
		fresh := sumFields(l.cgroup.read("memory.events"), "oom_kill") - l.kills
		if fresh <= 0 {
			return ""
		}
		l.kills += fresh
		return text.Count(int(fresh), "command")
	})
}

func (c cgroup) file(name string) string { return filepath.Join(string(c), name) }

func (c cgroup) write(name, value string) error { return os.WriteFile(c.file(name), []byte(value), 0) }

func (c cgroup) read(name string) string {
	data, _ := os.ReadFile(c.file(name))
	return string(data)
}

// sumFields adds up the numbers after the given keys in a table of the kernel's.
func sumFields(table string, keys ...string) int64 {
	var sum int64
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(keys, fields[0]) {
			n, _ := strconv.ParseInt(fields[1], 10, 64)
			sum += n
		}
	}
	return sum
}
