package guardian

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"asb/guardian/audit"
	"asb/guardian/broker"
	"asb/guardian/policy"
	"asb/internal/rule"
)

const maxTallied = 500 // distinct destinations in each list of a Traffic

// Traffic sums up what a sandbox has done on the network. Each list has the most frequent first.
type Traffic struct {
	Contacted []Count `json:"contacted"`
	Blocked   []Count `json:"blocked"`
	Telemetry []Count `json:"telemetry"` // blocked too, but not worth the user's attention
	Failed    []Count `json:"failed"`    // allowed, but stopped on asb's side, where the command cannot see why
}

// A Count is one destination, with the latest reason.
type Count struct {
	Dest   string `json:"dest"`
	Count  int    `json:"count"`
	Reason string `json:"reason"`
	Needs  string `json:"needs,omitempty"` // the allow rule that lifts a block, if one does
	Fix    string `json:"fix,omitempty"`   // the command that lifts it

	// Doubtful is set for a single failure that may only be a program's end in the middle of a handshake.
	Doubtful bool `json:"-"`
}

type tally struct {
	mu                                    sync.Mutex
	contacted, blocked, telemetry, failed counts
}

type counts map[rule.Dest]Count

// Traffic returns the sums so far.
func (g *Guardian) Traffic() Traffic {
	t := &g.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	return Traffic{t.contacted.list(), t.blocked.list(), t.telemetry.list(), t.failed.list()}
}

func (g *Guardian) recordRefusal(r *refusal) {
	telemetry := g.policy.Load().IsTelemetry(r.dest)
	g.config.Log.Add(
		audit.Entry{Dest: r.dest.String(), Action: policy.Deny, Reason: r.Reason, Needs: r.Needs, Telemetry: telemetry},
	)
	list := &g.tally.blocked
	if telemetry {
		list = &g.tally.telemetry
	}
	g.tally.add(list, r.dest, r.Verdict)
}

// recordContact logs an allowed connection, and err if it could not be made.
func (g *Guardian) recordContact(d rule.Dest, v policy.Verdict, err error) {
	e := audit.Entry{Dest: d.String(), Action: policy.Allow, Reason: v.Reason}
	if err == nil {
		g.tally.add(&g.tally.contacted, d, v)
	} else {
		e.Error = err.Error()
	}
	if errors.As(err, new(unseen)) && !errors.Is(err, context.Canceled) {
		g.tally.put(&g.tally.failed, d, Count{Reason: e.Error, Doubtful: errors.Is(err, broker.ErrNoAlert)})
	}
	g.config.Log.Add(e)
}

// unseen marks a failure whose cause the command cannot tell from what it gets.
type unseen struct{ error }

func (u unseen) Unwrap() error { return u.error }

func (t *tally) add(list *counts, d rule.Dest, v policy.Verdict) {
	t.put(list, d, Count{Reason: v.Reason, Needs: v.Needs, Fix: v.Fix})
}

func (t *tally) put(list *counts, d rule.Dest, c Count) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if *list == nil {
		*list = counts{}
	}
	old, known := (*list)[d]
	if !known && len(*list) >= maxTallied {
		return // the audit log has it
	}
	c.Dest, c.Count, c.Doubtful = d.String(), old.Count+1, c.Doubtful && !known
	(*list)[d] = c
}

func (c counts) list() []Count {
	list := slices.AppendSeq([]Count{}, maps.Values(c))
	slices.SortFunc(list, func(a, b Count) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Dest, b.Dest)) })
	return list
}
