package limits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// fillRate is more bytes per second than one thread can fault in.
	fillRate    = 8 << 30
	minInterval = 20 * time.Millisecond
	maxInterval = time.Second
)

// A watchdog samples a sandbox's memory, and kills the largest processes when it is over the cap.
type watchdog struct {
	procs  procs
	limit  int64
	record func(limit float64, kill func() string)
	dying  []string // the last victims, whose memory is about to be free
}

// A usage is the memory of one process.
type usage struct {
	pid   string
	bytes int64
}

func (p procs) measure(size func(pid string) int64) []usage {
	var all []usage
	for _, pid := range p.List(".") {
		if pid != "1" {
			all = append(all, usage{pid, size(pid)})
		}
	}
	return all
}

func total(all []usage) (bytes int64) {
	for _, u := range all {
		bytes += u.bytes
	}
	return bytes
}

// patrol takes one sample and returns how long the next can wait: the nearer the cap, the sooner.
func (w *watchdog) patrol() time.Duration {
	began := time.Now()
	all := w.procs.measure(w.procs.resident)
	// Twice more, because a child shows all of its parent's memory between vfork and exec.
	for range 2 {
		if total(all) > w.limit {
			time.Sleep(time.Millisecond)
			all = w.procs.measure(w.procs.share)
		}
	}
	w.record(float64(w.limit), func() string { return w.kill(victims(all, w.limit)) })
	filled := time.Duration(float64(w.limit-total(all)) / fillRate * float64(time.Second))
	return min(max(filled, minInterval, 4*time.Since(began)), maxInterval)
}

// victims returns the fewest processes without which the rest fit in limit, largest first.
func victims(all []usage, limit int64) []usage {
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(b.bytes, a.bytes) })
	n := 0
	for excess := total(all) - limit; excess > 0; n++ {
		excess -= all[n].bytes
	}
	return all[:n]
}

// kill describes the new victims, or returns "".
func (w *watchdog) kill(victims []usage) string {
	var dying, killed []string
	for _, u := range victims {
		name := strings.TrimSuffix(w.procs.Read(u.pid+"/comm"), "\n")
		if w.procs.Kill(u.pid) == nil && !slices.Contains(w.dying, u.pid) {
			killed = append(killed, fmt.Sprintf("%s (%s)", name, Memory.format(float64(u.bytes>>20<<20))))
		}
		dying = append(dying, u.pid)
	}
	w.dying = dying
	if len(killed) > 1 {
		return fmt.Sprintf("%s and %d more", killed[0], len(killed)-1)
	}
	return strings.Join(killed, "")
}
