package guardian

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"asb/guardian/policy"
	"asb/internal/rule"
)

const (
	maxFlows   = 4096 // open connections
	maxOpening = 3072 // of those, not yet connected to one destination: a silent host leaves room for others
)

// A refusal is a verdict as an error.
type refusal struct {
	dest rule.Dest
	policy.Verdict
}

func (r *refusal) Error() string {
	message := fmt.Sprintf("blocked %s: %s", r.dest, r.Reason)
	if r.Needs != "" {
		message += "\nasb: hint: to ask the user for it, run: " + r.Fix
	} else if r.Fix != "" {
		message += "\nasb: hint: outside the sandbox, run: " + r.Fix
	}
	return message
}

func refuse(d rule.Dest, format string, args ...any) *refusal {
	return &refusal{d, policy.Verdict{Action: policy.Deny, Reason: fmt.Sprintf(format, args...)}}
}

// A flow is one admitted connection. Its context ends when it is closed, or no longer allowed.
type flow struct {
	g      *Guardian
	dest   rule.Dest
	ctx    context.Context
	cancel context.CancelFunc

	verdict policy.Verdict
	proxied bool // it goes through the upstream proxy

	mu     sync.Mutex
	addrs  []netip.Addr // the checked addresses, which are the only ones dialled
	named  []rule.Dest  // other hosts that the client has named on it
	unseen bool         // its bytes are relayed as they are, which no limit allows
}

// open admits d and calls connect, if there is one. It logs the outcome, whatever it is.
func (g *Guardian) open(ctx context.Context, d rule.Dest, connect func(context.Context, *flow) error) (*flow, error) {
	g.config.Refresh()
	g.opening.RLock()
	defer g.opening.RUnlock()
	f := &flow{g: g, dest: d}
	f.ctx, f.cancel = context.WithCancel(g.life)
	// Registered before it is judged, so that no change of policy can fall between the two.
	err := g.flows.add(f)
	if err == nil {
		stop := context.AfterFunc(ctx, f.cancel)
		err = f.admit()
		if err == nil && connect != nil {
			err = connect(f.ctx, f)
		}
		stop()
		g.flows.opened(f)
	}
	if r := (*refusal)(nil); errors.As(err, &r) {
		g.recordRefusal(r)
	} else {
		g.recordContact(d, f.verdict, err)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *flow) admit() error {
	g := f.g
	f.verdict = g.decide(f.ctx, f.dest)
	if f.verdict.Action != policy.Allow {
		return &refusal{f.dest, f.verdict}
	}
	p := g.policy.Load()
	if _, sandbox := policy.Sandbox(f.dest); sandbox {
		return nil
	}
	f.proxied = g.viaUpstream(p, f.dest)
	if f.proxied && f.dest.Name != "" {
		return nil // the proxy resolves it
	}
	addrs, err := g.addresses(f.ctx, p, f.dest)
	if err != nil {
		return err
	}
	return f.keepAllowed(addrs)
}

// keepAllowed keeps the addresses that pass, and refuses the flow if none does.
func (f *flow) keepAllowed(addrs []netip.Addr) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	own, err := f.g.host.ownAddresses()
	if err != nil {
		return err
	}
	var first *refusal
	for _, addr := range addrs {
		if v := f.g.policy.Load().Check(f.dest, f.verdict, addr, own); v.Action == policy.Allow {
			f.addrs = append(f.addrs, addr)
		} else if first == nil {
			first = &refusal{f.dest, v}
		}
	}
	if len(f.addrs) == 0 && first != nil {
		return first
	}
	return nil
}

// recheck ends the flow if p refuses it. What the user let through stays, unless a rule denies it.
func (f *flow) recheck(p *policy.Policy) {
	f.mu.Lock()
	defer f.mu.Unlock()
	own, _ := f.g.host.ownAddresses() // they were readable when the flow was admitted
	v := p.Decide(f.dest)
	verdicts := []policy.Verdict{v}
	for _, addr := range f.addrs {
		verdicts = append(verdicts, p.Check(f.dest, v, addr, own))
	}
	for _, d := range f.named {
		verdicts = append(verdicts, p.Decide(d))
	}
	for _, d := range append([]rule.Dest{f.dest}, f.named...) {
		if limit := p.Limit(d); limit.Any() && (f.unseen || d != f.dest) {
			verdicts = append(verdicts, overLimit(d, limit, "it was opened under other rules").Verdict)
		}
	}
	denies := func(v policy.Verdict) bool { return v.Action == policy.Deny }
	if i := slices.IndexFunc(verdicts, denies); i >= 0 && f.ctx.Err() == nil {
		verdicts[i].Reason = "closed: " + verdicts[i].Reason
		f.g.recordRefusal(&refusal{f.dest, verdicts[i]})
		f.cancel()
	}
}

func (f *flow) close() {
	f.cancel()
	f.g.flows.remove(f)
}

// flows is the set of open flows.
type flows struct {
	mu      sync.Mutex
	open    map[*flow]struct{}
	opening map[rule.Dest]int
}

func (s *flows) add(f *flow) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case len(s.open) >= maxFlows:
		return refuse(f.dest, "the sandbox has %d connections open, which is the limit", maxFlows)
	case s.opening[f.dest] >= maxOpening:
		return refuse(f.dest, "%d connections are waiting for it, which is the limit", maxOpening)
	case s.open == nil:
		s.open, s.opening = map[*flow]struct{}{}, map[rule.Dest]int{}
	}
	s.open[f] = struct{}{}
	s.opening[f.dest]++
	return nil
}

func (s *flows) opened(f *flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opening[f.dest]--
	if s.opening[f.dest] == 0 {
		delete(s.opening, f.dest)
	}
}

func (s *flows) remove(f *flow) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, f)
}

func (s *flows) all() []*flow {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}
