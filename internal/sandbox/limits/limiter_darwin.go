package limits

import (
	"asb/internal/hint"
	"asb/internal/plan"
)

const unsupported = "macOS cannot cap a group of processes"

// A Limiter holds the caps of one sandbox, all of them skipped.
type Limiter struct{ caps []Status }

// Apply refuses any cap that the user set.
func Apply(_ int, _ string, r plan.Resources, _ func(hint.Notice)) (*Limiter, error) {
	caps := wanted(r)
	for i := range caps {
		caps[i].Skipped = unsupported
	}
	if err := refusal(caps); err != nil {
		return nil, err
	}
	return &Limiter{caps}, nil
}

// Fallback asks nothing of the supervisor.
func (*Limiter) Fallback() (nproc uint64, cpus []int) { return 0, nil }

// Status returns the default caps.
func (l *Limiter) Status() []Status { return l.caps }

// Close does nothing.
func (*Limiter) Close() {}

// Probe reports every cap as skipped.
func Probe() []Status {
	return []Status{
		{Kind: CPUs, Skipped: unsupported},
		{Kind: Memory, Skipped: unsupported},
		{Kind: Pids, Skipped: unsupported},
	}
}
