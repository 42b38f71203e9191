package planner

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
)

func (v *view) guard(g plan.Guard) { v.guards = append(v.guards, g) }

func (v *view) pin(dir, reason string) {
	v.guard(plan.Guard{Kind: plan.Pin, Path: dir, Reason: reason})
}

// appearances returns each path inside at which a path of the host's can be seen, with its mount.
func (v *view) appearances(source string) map[string]plan.Mount {
	seen := map[string]plan.Mount{}
	if m, ok := v.showing(source); ok {
		seen[source] = m
	}
	for _, m := range v.mounts {
		if m.Kind != plan.Bind || !fspath.Within(source, m.Source) {
			continue
		}
		path := m.Path + strings.TrimPrefix(source, m.Source)
		if top, _ := v.covering(path); top.Path == m.Path {
			seen[path] = m
		}
	}
	return seen
}

// hide guarantees that a path of the host's reads as empty wherever a mount so far shows it.
func (v *view) hide(source, reason, fix string) {
	for path := range v.appearances(source) {
		v.guard(plan.Guard{Kind: plan.Hide, Path: path, Reason: reason, Fix: fix, Names: v.trackedIn[source]})
	}
}

// hidesSecret reports whether path is, or lies in, a secret that the user has not chosen to show.
func (v *view) hidesSecret(path string) bool {
	_, secret := v.secrecy.SecretAt(path)
	return secret && !v.secrecy.Shown(path)
}

// protect makes a place read-only wherever it would be writable, along with the links that lead
// to it. One that is missing cannot be mounted on, so it is watched.
func (v *view) protect(place host.Place, reason string) {
	v.fixLinks(place, reason)
	for path, m := range v.appearances(place.Path) {
		switch {
		case !m.Writable:
		case place.Exists:
			v.guard(plan.Guard{Kind: plan.ReadOnly, Path: path, Reason: reason})
		case !slices.Contains(v.copies, m.Source):
			v.absent = append(v.absent, place.Path)
		}
	}
}

// fixLinks guarantees that the command cannot make the links on the way to a place lead elsewhere.
func (v *view) fixLinks(place host.Place, reason string) {
	for _, link := range place.Links {
		for path, m := range v.appearances(link.Path) {
			if m.Writable {
				v.guard(plan.Guard{Kind: plan.Redirect, Path: path, Target: link.Target, Reason: "leads to " + reason})
			}
		}
	}
}

// finishGuards sorts them, and drops those that another makes needless.
func (v *view) finishGuards() []plan.Guard {
	strength := []plan.GuardKind{plan.Hide, plan.Redirect, plan.ReadOnly, plan.Pin}
	slices.SortStableFunc(v.guards, func(x, y plan.Guard) int {
		return cmp.Or(cmp.Compare(x.Path, y.Path), slices.Index(strength, x.Kind)-slices.Index(strength, y.Kind))
	})
	guards := slices.CompactFunc(v.guards, func(x, y plan.Guard) bool { return x.Path == y.Path })
	hidden := map[string]bool{}
	for _, g := range guards {
		hidden[g.Path] = g.Kind == plan.Hide
	}
	return slices.DeleteFunc(guards, func(g plan.Guard) bool {
		for dir := filepath.Dir(g.Path); len(dir) > 1; dir = filepath.Dir(dir) {
			if hidden[dir] {
				return true
			}
		}
		return false
	})
}
