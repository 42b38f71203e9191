package limits

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// fallBack names the mechanism for a cap that no cgroup enforces.
func (s *Status) fallBack() {
	switch {
	case s.Kind == Memory:
		s.Mechanism, s.Slack = Watchdog, "sampled, and files in /tmp do not count"
	case s.Kind == CPUs && coversMachine(s.Limit):
		s.Mechanism = Hardware
	case s.Kind == CPUs:
		s.Mechanism, s.Slack = Affinity, "rounded up to whole CPUs"
	case isHostRoot():
		s.skip(errors.New("RLIMIT_NPROC does not bind root, and no cgroup is delegated"))
	default:
		s.Mechanism = Rlimit
	}
}

func (s *Status) skip(reason error) { s.Mechanism, s.Slack, s.Skipped = "", "", reason.Error() }

func coversMachine(cpus float64) bool {
	present, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*")
	return len(present) > 0 && cpus >= float64(len(present))
}

// isHostRoot sees through user namespaces: /proc belongs to the real root, or shows as nobody's.
func isHostRoot() bool {
	const nobody = 65534
	var st unix.Stat_t
	return unix.Stat("/proc", &st) == nil && int(st.Uid) == os.Getuid() && st.Uid != nobody
}

// nprocFor keeps a cap under the hard limit, which cannot be raised.
func nprocFor(limit float64) uint64 {
	current := unix.Rlimit{Max: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &current)
	return min(uint64(limit), current.Max)
}

// chooseCPUs returns at most n of the CPUs that we may use.
func chooseCPUs(n, seed int) ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil, fmt.Errorf("read the CPU affinity: %w", err)
	}
	var allowed []int
	for cpu := range 8 * int(unsafe.Sizeof(set)) {
		if set.IsSet(cpu) {
			allowed = append(allowed, cpu)
		}
	}
	return spread(allowed, n, seed), nil
}

// spread picks n neighbours from a place that depends on seed, so that sandboxes do not all
// crowd onto the first CPUs.
func spread(allowed []int, n, seed int) []int {
	start := seed % len(allowed)
	chosen := slices.Concat(allowed[start:], allowed[:start])[:min(n, len(allowed))]
	slices.Sort(chosen)
	return chosen
}
