// Package landlock mirrors a Plan in one Landlock ruleset, so that a mistake in the mounts, or a
// descriptor that leads out of them, still opens nothing else.
//
// A rule covers everything under its path, so the ruleset cannot take back part of a writable
// tree. The Plan's guards rest on mounts alone.
package landlock

import "asb/internal/plan"

// A Rule grants reading and executing at and under Path, and what its fields add.
type Rule struct {
	Path     string
	Write    bool
	Connect  bool // to sockets that were made outside the sandbox
	ListOnly bool // grants nothing but listing directories
	Optional bool // the path may be missing
}

// Rules returns the ruleset for a Plan.
func Rules(p plan.Plan) []Rule {
	rules := []Rule{
		{Path: "/", ListOnly: p.Root.Source == "", Write: p.Root.Writable || p.Root.Building},
		{Path: "/proc", Write: true},
		{Path: "/dev", Write: true},
		{Path: plan.Inside},
		{Path: plan.SocketDir, Connect: true},
	}
	for _, m := range p.Mounts {
		rules = append(rules,
			Rule{Path: m.Path, Write: m.Writable || m.Layered || m.Kind != plan.Bind, Connect: m.Socket})
	}
	for _, f := range p.Files {
		rules = append(rules, Rule{Path: f.Path, Optional: true})
	}
	return rules
}
