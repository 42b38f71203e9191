package limits

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"asb/internal/hint"
	"asb/internal/plan"
)

// A Limiter holds the caps of one sandbox.
type Limiter struct {
	pid     int
	notify  func(hint.Notice)
	started time.Time
	caps    []Status
	cgroup  cgroup // empty if there is none
	nproc   uint64
	cpus    []int

	killsMu  sync.Mutex
	kills    int64 // that the cgroup has counted
	lastKill *Kill

	done     chan struct{}
	watchers sync.WaitGroup
	once     sync.Once
}

// Apply caps the sandbox whose PID 1 is pid, which has its own /proc and no child yet. It fails if
// a cap that the user set cannot be enforced. notify is called from other goroutines too.
func Apply(pid int, name string, r plan.Resources, notify func(hint.Notice)) (*Limiter, error) {
	l := &Limiter{pid: pid, notify: notify, started: time.Now(), caps: wanted(r), done: make(chan struct{})}
	// A cgroup takes tens of milliseconds, and the default process cap needs none.
	if slices.ContainsFunc(l.caps, func(s Status) bool { return s.Kind != Pids || s.required }) {
		l.cgroup = newCgroup(pid, name)
	}
	for i := range l.caps {
		l.enforce(&l.caps[i])
	}
	if err := refusal(l.caps); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Limiter) enforce(s *Status) {
	if l.cgroup == "" || l.cgroup.set(s.Kind, s.Limit) != nil {
		s.fallBack()
	} else {
		s.Mechanism = Cgroup
	}
	switch {
	case s.Kind == Pids: // under a cgroup too, where it keeps the reserve for PID 1
		l.nproc = nprocFor(s.Limit)
	case s.Mechanism == Affinity:
		l.pin(s)
	case s.Mechanism == Watchdog:
		l.startWatchdog(s)
	case s.Kind == Memory:
		l.watchers.Go(func() {
			for open := true; open; l.countKills(s.Limit) {
				open = l.sleep(250 * time.Millisecond)
			}
		})
	}
}

func (l *Limiter) pin(s *Status) {
	var err error
	if l.cpus, err = chooseCPUs(int(math.Ceil(s.Limit)), l.pid); err != nil {
		s.skip(err)
	} else if float64(len(l.cpus)) > s.Limit {
		l.notify(hint.Notice{
			Text: fmt.Sprintf("with no cgroup, a cap of %s CPUs is rounded up to %d", CPUs.format(s.Limit),
				len(l.cpus)),
			Warning: true,
		})
	}
}

func (l *Limiter) startWatchdog(s *Status) {
	procs, err := openProcs(l.pid)
	if err != nil {
		s.skip(err)
		return
	}
	w := &watchdog{procs: procs, limit: int64(s.Limit), record: l.recordKill}
	l.watchers.Go(func() {
		defer procs.Close()
		for l.sleep(w.patrol()) {
		}
	})
}

// recordKill runs kill, which returns what it killed or "". Status waits for it, so whoever has
// seen the victim die finds out why.
func (l *Limiter) recordKill(limit float64, kill func() (victim string)) {
	l.killsMu.Lock()
	defer l.killsMu.Unlock()
	if victim := kill(); victim != "" {
		l.lastKill = &Kill{time.Now(), killNotice(victim, limit)}
		l.notify(l.lastKill.Notice)
	}
}

func (l *Limiter) latestKill(s Status) *Kill {
	if s.Mechanism == Cgroup {
		l.countKills(s.Limit)
	}
	l.killsMu.Lock()
	defer l.killsMu.Unlock()
	return l.lastKill
}

// sleep reports whether the Limiter is still open after d.
func (l *Limiter) sleep(d time.Duration) bool {
	select {
	case <-l.done:
		return false
	case <-time.After(d):
		return true
	}
}

// Fallback returns what the supervisor must set on every command: RLIMIT_NPROC unless nproc is 0,
// and an affinity that the command cannot change unless cpus is empty.
func (l *Limiter) Fallback() (nproc uint64, cpus []int) { return l.nproc, l.cpus }

// Status returns the caps and measures their use, which is 0 once the sandbox has ended.
func (l *Limiter) Status() []Status {
	caps := slices.Clone(l.caps)
	procs, err := openProcs(l.pid)
	if err != nil {
		return caps
	}
	defer procs.Close()
	for i, s := range caps {
		switch {
		case s.Kind == CPUs:
			caps[i].Used = procs.cpuTime().Seconds() / time.Since(l.started).Seconds()
		case s.Kind == Pids:
			caps[i].Used = float64(procs.tasks())
		case s.Mechanism == Cgroup:
			caps[i].Used, caps[i].LastKill = float64(l.cgroup.memory()), l.latestKill(s)
		default:
			caps[i].Used, caps[i].LastKill = float64(total(procs.measure(procs.share))), l.latestKill(s)
		}
	}
	return caps
}

// Close reports the last kills and removes the cgroup. Call it once PID 1 has ended.
func (l *Limiter) Close() {
	l.once.Do(func() {
		close(l.done)
		l.watchers.Wait()
		l.cgroup.remove()
	})
}

// Probe returns the mechanism that each cap would get on this host. It changes nothing.
func Probe() []Status {
	caps, delegated := []Status{{Kind: CPUs}, {Kind: Memory}, {Kind: Pids}}, delegatedControllers()
	for i, s := range caps {
		if slices.Contains(delegated, s.Kind.controller()) {
			caps[i].Mechanism = Cgroup
		} else {
			caps[i].fallBack()
		}
	}
	return caps
}
