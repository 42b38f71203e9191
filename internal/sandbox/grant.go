package sandbox

import (
	"slices"
	"sync"

	"asb/internal/config"
	"asb/internal/hint"
	"asb/internal/lend"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/sandbox/inside"
)

// A Decider knows the settings and the host, as a running sandbox does not.
type Decider interface {
	// Widen plans a grant. Once keep is called, the settings include it.
	Widen(now plan.Plan, r GrantRequest) (c plan.Change, keep func(), err error)
	// Seal returns the guards that an agent or a package manager is to have besides, and their notices.
	Seal(now plan.Plan) ([]plan.Guard, []hint.Notice, error)
	// Environment returns a Plan with the variables of a command that joins.
	Environment(now plan.Plan, v Variables) (plan.Plan, error)
	inside.Knower
}

// An Explanation is what `asb why` reports.
type Explanation = inside.Explanation

// A GrantRequest asks for more.
type GrantRequest struct {
	Grants config.Grants
	DryRun bool
	Exact  bool // the user saw only these words, so no other path may come into view
}

// reach is what a sandbox can reach now: its Plan, with every grant and reload since.
type reach struct {
	sync.Mutex
	plan    plan.Plan
	granted config.Grants
	leases  exposure.Lease
	ended   bool
}

// Grant widens the sandbox for the rest of its life.
func (r Remote) Grant(g GrantRequest) (plan.Change, error) {
	conn, resp, _, err := r.open(request{Verb: verbGrant, Grant: g})
	if err != nil {
		return plan.Change{}, err
	}
	return resp.Change, conn.Close()
}

func (s *Sandbox) current() (plan.Plan, config.Grants) {
	s.reach.Lock()
	defer s.reach.Unlock()
	return s.reach.plan, s.reach.granted
}

func (s *Sandbox) reload() error {
	s.reach.Lock()
	defer s.reach.Unlock()
	rules, err := s.options.Reload()
	if err == nil {
		rules.HostPorts = s.reach.plan.Network.HostPorts
		s.reach.plan.Network.Policy = rules
		s.network.setRules(rules)
	}
	return err
}

// grant returns the part of the change that is for the user to read.
func (s *Sandbox) grant(r GrantRequest) (plan.Change, error) {
	s.reach.Lock()
	defer s.reach.Unlock()
	if s.reach.ended {
		return plan.Change{}, errEnded
	}
	c, keep, err := s.options.Decider.Widen(s.reach.plan, r)
	if err == nil && !r.DryRun {
		if err = s.apply(c); err == nil {
			keep()
			s.reach.plan, s.reach.granted = s.reach.plan.With(c), slices.Concat(s.reach.granted, r.Grants)
		}
	}
	return plan.Change{
		Mounts:      c.Mounts,
		Guards:      c.Guards,
		Lifted:      c.Lifted,
		Publish:     c.Publish,
		PublishAuto: c.PublishAuto,
		HostPorts:   c.HostPorts,
		Notices:     c.Notices,
	}, err
}

// apply begins with the steps that the host or a command can make fail.
func (s *Sandbox) apply(c plan.Change) error {
	paths := len(c.Mounts)+len(c.Lifted)+len(c.Points) > 0
	for _, step := range []struct {
		needed bool
		do     func() error
	}{
		{paths, func() error { return s.backend.Change(plan.Change{Points: c.Points}) }},
		{len(c.Publish) > 0, func() error { return s.network.ports.Publish(c.Publish) }},
		{c.PublishAuto, s.network.ports.PublishAuto},
		{len(c.HostPorts) > 0, func() error { return s.network.ports.OpenHostPorts(c.HostPorts) }},
		{paths, func() error { return s.watchMore(c) }},
		{paths, func() error {
			return s.backend.Change(plan.Change{Mounts: c.Mounts, Guards: c.Guards, Lifted: c.Lifted})
		}},
	} {
		if !step.needed {
			continue
		}
		if err := step.do(); err != nil {
			return err
		}
	}
	s.network.setRules(c.Policy)
	return nil
}

// watchMore comes before a command can write the new directories.
func (s *Sandbox) watchMore(c plan.Change) error {
	lease, err := exposure.Lend(s.options.State, c.Lent.Roots)
	if err != nil {
		return err
	}
	s.reach.leases = append(s.reach.leases, lease...)
	return s.lent.Add(c)
}

// endGrants waits for a grant that is under way, so that the last checks cover it.
func (s *Sandbox) endGrants() error {
	s.reach.Lock()
	defer s.reach.Unlock()
	s.reach.ended = true
	return s.reach.leases.Close()
}

// Guard hides files that have appeared since the start.
func (s *Sandbox) Guard(guards []plan.Guard) error {
	s.reach.Lock()
	defer s.reach.Unlock()
	c := plan.Change{Guards: guards, Policy: s.reach.plan.Network.Policy}
	err := s.backend.Change(c)
	select {
	case <-s.backend.done():
		return lend.ErrEnded
	default:
	}
	if err == nil {
		s.reach.plan = s.reach.plan.With(c)
	}
	return err
}

// Change is for what changes no reach.
func (s *Sandbox) Change(c plan.Change) error { return s.backend.Change(c) }
