package planner

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/rule"
	"asb/internal/text"
)

func (b *builder) guard(g plan.Guard) { b.Guards = append(b.Guards, g) }

// appearances returns each path inside at which a path of the host's can be seen, with its mount.
func (b *builder) appearances(source string) map[string]plan.Mount {
	seen := map[string]plan.Mount{}
	if m, ok := b.showing(source); ok {
		seen[source] = m
	}
	for _, m := range b.Mounts {
		if m.Kind != plan.Bind || !fspath.Within(source, m.Source) {
			continue
		}
		path := m.Path + strings.TrimPrefix(source, m.Source)
		if top, _ := b.Covering(path); top.Path == m.Path {
			seen[path] = m
		}
	}
	return seen
}

func (b *builder) hide(source, reason, fix string) {
	for path := range b.appearances(source) {
		b.guard(plan.Guard{Kind: plan.Hide, Path: path, Reason: reason, Fix: fix, Names: b.facts.TrackedIn[source]})
	}
}

// protect makes a place read-only wherever it would be writable, along with the links that lead
// to it. One that is missing cannot be mounted on, so it is watched.
func (b *builder) protect(place host.Place, reason string) {
	b.fixLinks(place, reason)
	for path, m := range b.appearances(place.Path) {
		switch {
		case !m.Writable:
		case place.Exists:
			b.guard(plan.Guard{Kind: plan.ReadOnly, Path: path, Reason: reason})
		case m.Source != b.req.Copy && m.Source != b.req.GitCopy:
			b.Git.Absent = append(b.Git.Absent, place.Path)
		}
	}
}

func (b *builder) fixLinks(place host.Place, reason string) {
	for _, link := range place.Links {
		for path, m := range b.appearances(link.Path) {
			if m.Writable {
				b.guard(plan.Guard{Kind: plan.Redirect, Path: path, Target: link.Target, Reason: "leads to " + reason})
			}
		}
	}
}

func showFlag(path string) string { return "--show " + text.Quote(rule.QuotePath(path)) }

func (b *builder) hidings() error {
	for _, path := range b.facts.Hidden {
		pattern := b.facts.HiddenBy[path]
		if pattern == "" {
			b.hide(path, "a .env file", showFlag(strings.TrimPrefix(path, b.Project.Path+"/")))
			continue
		}
		if fspath.Within(b.Dir, path) {
			return hint.With(
				fmt.Errorf("deny_read's %s hides the current directory", pattern),
				"change to another, or: asb block-path --remove %s",
				text.Quote(pattern),
			)
		}
		b.hide(path, "deny_read: "+pattern, "asb block-path --remove "+text.Quote(pattern))
		// What is mounted under a path that is not itself in view would not be covered.
		b.Mounts = slices.DeleteFunc(b.Mounts, func(m plan.Mount) bool {
			return !m.Private && m.Kind != plan.Tmpfs && m.Path != path && fspath.Within(m.Path, path)
		})
	}
	for _, secret := range b.facts.Secrets {
		if err := b.hideSecret(secret); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) hideSecret(secret host.Secret) error {
	named := slices.ContainsFunc(b.facts.Shares, func(s host.Share) bool { return s.Path == secret.Path })
	if !secret.Own && (named || b.facts.Shown(secret.Path) || fspath.Within(b.Project.Path, secret.Path)) {
		return nil
	}
	if secret.Own && fspath.Within(b.Project.Path, secret.Path) {
		return nil // the user keeps their settings in a repository; ownFiles protects the file
	}
	fix := showFlag(secret.Path)
	if secret.Own {
		fix = ""
	}
	for path, m := range b.appearances(secret.Path) {
		inner := slices.IndexFunc(
			b.Mounts,
			func(m plan.Mount) bool { return m.Path != path && fspath.Within(m.Path, path) },
		)
		if inner >= 0 {
			return hint.With(
				fmt.Errorf("cannot hide %s under %s while %s is in view", secret.Path, m.Path, b.Mounts[inner].Path),
				"share less than %s",
				text.Quote(m.Path),
			)
		}
	}
	b.hide(secret.Path, secret.What, fix)
	b.fixLinks(secret.Place, secret.What)
	return nil
}

// ownFiles keeps a command from changing what the next run of asb does.
func (b *builder) ownFiles() error {
	b.protect(host.Place{Path: b.facts.Self, Exists: true}, "asb's own binary")
	for _, file := range b.facts.Configs {
		if b.facts.TeamConfig && file.Path == filepath.Join(b.Project.Path, config.ProjectFile) {
			continue // config holds a change back until the user approves it
		}
		if fspath.Within(file.Path, b.Project.Path) && (file.Exists || filepath.Base(file.Path) == config.ProjectFile) {
			file.Exists = true // what appears has to be approved, and is covered from then on
			b.protect(file, "asb's settings")
			continue
		}
		for _, m := range b.appearances(file.Path) {
			if m.Writable && !file.Exists {
				return hint.With(
					fmt.Errorf("%s is writable, so the command could create asb's settings at %s", m.Path, file.Path),
					"create them first, so that they can be hidden: asb init",
				)
			}
		}
		b.hide(file.Path, "asb's settings", "")
		b.fixLinks(file, "asb's settings")
	}
	return nil
}

// finishGuards sorts them, and drops those that another makes needless.
func (b *builder) finishGuards() error {
	strength := []plan.GuardKind{plan.Hide, plan.Redirect, plan.ReadOnly, plan.Pin}
	slices.SortStableFunc(b.Guards, func(x, y plan.Guard) int {
		return cmp.Or(cmp.Compare(x.Path, y.Path), slices.Index(strength, x.Kind)-slices.Index(strength, y.Kind))
	})
	b.Guards = slices.CompactFunc(b.Guards, func(x, y plan.Guard) bool { return x.Path == y.Path })
	hidden := map[string]bool{}
	for _, g := range b.Guards {
		hidden[g.Path] = g.Kind == plan.Hide
	}
	b.Guards = slices.DeleteFunc(b.Guards, func(g plan.Guard) bool {
		for dir := filepath.Dir(g.Path); len(dir) > 1; dir = filepath.Dir(dir) {
			if hidden[dir] {
				return true
			}
		}
		return false
	})
	slices.Sort(b.Git.Absent)
	b.Git.Absent = slices.Compact(b.Git.Absent)
	return nil
}
