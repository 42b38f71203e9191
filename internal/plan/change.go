package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/guardian/policy"
	"asb/internal/hint"
)

// QuerySocket is where asb inside a sandbox reaches the asb outside.
const QuerySocket = SocketDir + "/asb.sock"

// A Change is what is added to a running sandbox. If it has Mounts, its Guards all lie in them.
type Change struct {
	Mounts      []Mount       `json:"mounts,omitempty"` // parents come before their children
	Points      []Point       `json:"-"`                // by their whole paths
	Files       []File        `json:"-"`                // under Inside
	Guards      []Guard       `json:"guards,omitempty"`
	Lifted      []Guard       `json:"lifted,omitempty"`
	Git         Git           `json:"-"`
	Lent        Lent          `json:"-"`
	Publish     []Port        `json:"publish,omitempty"`
	PublishAuto bool          `json:"publishAuto,omitempty"`
	HostPorts   []uint16      `json:"hostPorts,omitempty"`
	Policy      policy.Policy `json:"-"` // all of the rules, from now on
	Notices     []hint.Notice `json:"notices,omitempty"`
}

// With returns a Plan that says what is in reach after c. It leaves p as it is.
func (p Plan) With(c Change) Plan {
	p.Mounts = slices.Concat(p.Mounts, c.Mounts) // of two at one path, the later counts
	slices.SortStableFunc(p.Mounts, func(x, y Mount) int { return strings.Compare(x.Path, y.Path) })
	p.Guards = slices.DeleteFunc(slices.Concat(p.Guards, c.Guards), func(g Guard) bool {
		return slices.ContainsFunc(c.Lifted, func(lifted Guard) bool { return lifted.Path == g.Path })
	})
	p.Lent.Roots, p.Notices = slices.Concat(p.Lent.Roots, c.Lent.Roots), slices.Concat(p.Notices, c.Notices)
	p.Network.HostPorts = slices.Concat(p.Network.HostPorts, c.HostPorts)
	p.Network.Policy = c.Policy
	return p
}

// Shows reports whether path lies in one of the new mounts.
func (c Change) Shows(path string) bool {
	_, shown := Plan{Mounts: c.Mounts}.Covering(path)
	return shown
}

// Outermost returns the new mounts that lie in no other.
func (c Change) Outermost() []Mount {
	return slices.DeleteFunc(slices.Clone(c.Mounts), func(m Mount) bool { return c.Shows(filepath.Dir(m.Path)) })
}
