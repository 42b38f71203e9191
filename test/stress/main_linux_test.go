// Package stress runs asb in numbers, kills it, fills its disk and floods it. By default it does a
// little of each; `make stress` does the full counts.
package stress

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// smallDisk is a file system that a test can fill.
const smallDisk = "/mnt/small"

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "flood" {
		count, _ := strconv.Atoi(os.Args[3])
		fmt.Println(flood(os.Args[2], count, os.Args[4]))
		return
	}
	// Directories of its own, so that whatever appears in them is asb's.
	harness.Main(m, func() error {
		return errors.Join(os.Mkdir(smallDisk, 0o755), tmpfs(smallDisk), tmpfs("/tmp"), tmpfs("/dev/shm"),
			// Or stalled uploads would fill the memory that the kernel keeps for the whole machine's TCP.
			os.WriteFile("/proc/sys/net/ipv4/tcp_wmem", []byte("4096 16384 16384"), 0),
			os.WriteFile("/proc/sys/net/ipv4/tcp_rmem", []byte("4096 16384 16384"), 0))
	})
}

func tmpfs(path string) error { return unix.Mount("tmpfs", path, "tmpfs", 0, "size=16m,mode=1777") }

// scale returns one count for the quick run and another for the full one.
func scale(quick, full int) int {
	if os.Getenv("ASB_STRESS") == "full" {
		return full
	}
	return quick
}

func seeded() *rand.Rand {
	seed, _ := strconv.ParseUint(os.Getenv("ASB_STRESS_SEED"), 10, 64)
	return rand.New(rand.NewPCG(max(seed, 1), 0))
}

// newWorld returns a git project with a hidden file. Tests here run one at a time, and adopt every
// orphan, so the processes under the test are exactly those that asb has started.
func newWorld(t *testing.T) *harness.World {
	harness.Need(t, "git")
	harness.Must(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	w := harness.New(t)
	t.Cleanup(func() { killAll(descendants(os.Getpid())) })
	w.Write("notes", "committed\n")
	w.Host(`git init -q && git add notes && ` +
		`git -c user.name=Tester -c user.email=tester@example.com -c maintenance.auto=0 commit -qm first`).
		OK()
	w.Write("notes", uncommitted)
	w.Write(".env", dotenv)
	return w
}

const (
	uncommitted = "the user's uncommitted edit\n"
	dotenv      = "TOKEN=private\n"
)
