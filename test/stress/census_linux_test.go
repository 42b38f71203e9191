package stress

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

func descendants(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		data, _ := os.ReadFile(list)
		for _, word := range strings.Fields(string(data)) {
			child, _ := strconv.Atoi(word)
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}

func killAll(pids []int) {
	for _, pid := range pids {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}

// settles reports whether done comes true within a minute.
func settles(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if done() {
			return true
		}
	}
	return false
}

// awaitNoProcess reaps orphans until the kernel says that the test has no child left.
func awaitNoProcess(t testing.TB) {
	t.Helper()
	if settles(func() bool { _, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil); return err == unix.ECHILD }) {
		return
	}
	for _, pid := range descendants(os.Getpid()) {
		command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		t.Logf("left running: %d %q", pid, command)
	}
	t.FailNow()
}

// files returns the path of everything under root.
func files(t testing.TB, root string) (paths []string) {
	t.Helper()
	harness.Must(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		if os.IsPermission(err) {
			return nil
		}
		return err
	}))
	return paths
}

func readLines(t testing.TB, path string) []string {
	data, err := os.ReadFile(path)
	harness.Must(t, err)
	return slices.Collect(strings.Lines(string(data)))
}

// census lists what a sandbox could leave behind, processes apart: files, mounts, sockets and links.
func census(w *harness.World) []string {
	things := slices.Concat(files(w.T, w.Root), files(w.T, "/tmp"), files(w.T, "/dev/shm"),
		readLines(w.T, "/proc/self/mountinfo"), readLines(w.T, "/proc/net/unix"))
	for _, line := range readLines(w.T, "/proc/net/dev") {
		things = append(things, strings.Fields(line)[0])
	}
	return things
}

// expectNothingNew allows the kernel a while: it frees a namespace's sockets in the background.
func expectNothingNew(w *harness.World, before []string) {
	w.T.Helper()
	awaitNoProcess(w.T)
	var added []string
	settles(func() bool { added = missing(census(w), before); return len(added) == 0 })
	if w.T.Logf("left behind: no process, and %d files, mounts, sockets or links", len(added)); len(added) > 0 {
		w.T.Error(strings.Join(added[:min(len(added), 20)], "\n"))
	}
}

// missing returns those of things that are not in others.
func missing(things, others []string) []string {
	return slices.DeleteFunc(slices.Clone(things), func(thing string) bool { return slices.Contains(others, thing) })
}

// peakMemory adds up the most that each process has had resident, in MB.
func peakMemory(pids []int) int {
	var kilobytes int
	for _, pid := range pids {
		data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if _, rest, ok := strings.Cut(string(data), "\nVmHWM:"); ok {
			n, _ := strconv.Atoi(strings.Fields(rest)[0])
			kilobytes += n
		}
	}
	return kilobytes >> 10
}

// descriptors counts those that pids hold. Since Linux 6.2 the count is the size of the directory,
// which can be read even for a process that hides its descriptors.
func descriptors(pids []int) (sum int) {
	for _, pid := range pids {
		dir := fmt.Sprintf("/proc/%d/fd", pid)
		entries, _ := os.ReadDir(dir)
		if info, err := os.Stat(dir); err == nil {
			sum += max(len(entries), int(info.Size()))
		}
	}
	return sum
}

// usualDescriptors counts them once the sandbox has those that it opens a moment after its start:
// the watch on git, beside the keeper's, and the socket that lists its listeners.
func usualDescriptors(t testing.TB, pids []int) int {
	t.Helper()
	harness.Eventually(t, "the watches on git and on ports to begin", func() bool {
		var watches, tables int
		for _, pid := range pids {
			open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
			for _, path := range open {
				if target, _ := os.Readlink(path); target == "anon_inode:inotify" {
					watches++
				}
				protocol := make([]byte, 32)
				if _, err := unix.Getxattr(path, "system.sockprotoname", protocol); err == nil &&
					strings.HasPrefix(string(protocol), "NETLINK") {
					tables++
				}
			}
		}
		return watches >= 2 && tables >= 1
	})
	return descriptors(pids)
}

// expectDescriptors waits for the count to come back down to what it was.
func expectDescriptors(t testing.TB, pids []int, before int) {
	t.Helper()
	if !settles(func() bool { return descriptors(pids) <= before }) || before == 0 {
		t.Fail()
	}
	t.Logf("asb's processes held %d descriptors before and %d after", before, descriptors(pids))
}
