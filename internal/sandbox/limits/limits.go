// Package limits caps a sandbox's CPUs, memory and processes: with cgroup v2 where one is
// delegated, and otherwise with the best that an ordinary user has.
package limits

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"asb/internal/hint"
	"asb/internal/plan"
)

// A Kind is what a cap limits. It is also the name of the flag.
type Kind string

// The kinds of cap.
const (
	CPUs   Kind = "cpus"
	Memory Kind = "memory"
	Pids   Kind = "pids"
)

// A Mechanism is how a cap is enforced.
type Mechanism string

// The mechanisms.
const (
	Cgroup   Mechanism = "cgroup"
	Affinity Mechanism = "affinity"
	Hardware Mechanism = "hardware" // the machine has no more CPUs than the cap
	Watchdog Mechanism = "watchdog"
	Rlimit   Mechanism = "rlimit"
)

// A Status describes one cap. It has either a Mechanism or the reason why it was skipped.
type Status struct {
	Kind      Kind      `json:"kind"`
	Limit     float64   `json:"limit"` // CPUs, bytes or tasks
	Used      float64   `json:"used"`  // for CPUs, the average since the start
	Mechanism Mechanism `json:"mechanism,omitempty"`
	Slack     string    `json:"slack,omitempty"` // how use can exceed Limit
	Skipped   string    `json:"skipped,omitempty"`
	LastKill  *Kill     `json:"lastKill,omitempty"` // for Memory

	required bool
}

// A Kill is what was done to stay under the memory cap.
type Kill struct {
	At     time.Time   `json:"at"`
	Notice hint.Notice `json:"notice"`
}

// String describes a cap that is in force, such as "1.5g of 16g, by cgroup".
func (s Status) String() string {
	line := fmt.Sprintf("%s of %s, by %s", s.Kind.format(s.Used), s.Kind.format(s.Limit), s.Mechanism)
	if s.Slack != "" {
		line += " (" + s.Slack + ")"
	}
	return line
}

// format writes an amount as the flag takes it.
func (k Kind) format(amount float64) string {
	unit := ""
	for _, larger := range []string{"k", "m", "g"} {
		if k == Memory && amount >= 1024 {
			amount, unit = amount/1024, larger
		}
	}
	return strconv.FormatFloat(math.Round(amount*100)/100, 'f', -1, 64) + unit
}

// wanted lists the caps that are set, with no mechanism yet.
func wanted(r plan.Resources) []Status {
	var caps []Status
	for _, s := range []Status{
		{Kind: CPUs, Limit: r.CPUs.Value, required: r.CPUs.Required},
		{Kind: Memory, Limit: float64(r.Memory.Value), required: r.Memory.Required},
		{Kind: Pids, Limit: float64(r.Pids.Value), required: r.Pids.Required},
	} {
		if s.Limit > 0 {
			caps = append(caps, s)
		}
	}
	return caps
}

// refusal is the error for the first cap that the user set and that was skipped.
func refusal(caps []Status) error {
	for _, s := range caps {
		if s.required && s.Skipped != "" {
			return hint.With(fmt.Errorf("cannot enforce resources.%s: %s", s.Kind, s.Skipped),
				"run without --%s, or remove the cap from your settings: asb config shows where it is set", s.Kind)
		}
	}
	return nil
}

// killNotice tells the user that victim was killed to stay under limit.
func killNotice(victim string, limit float64) hint.Notice {
	return hint.Notice{
		Text:    fmt.Sprintf("out of memory: killed %s to stay under the cap of %s", victim, Memory.format(limit)),
		Hint:    "to raise it: --memory " + Memory.format(2*limit),
		Warning: true,
	}
}
