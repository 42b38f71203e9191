package planner

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
)

// ErrNotLive means that only a new sandbox can have what was asked for.
var ErrNotLive = errors.New("cannot be added to a running sandbox")

// NotLive returns ErrNotLive with its subject and its cause.
func NotLive(what, why string) error { return fmt.Errorf("%s %w: %s", what, ErrNotLive, why) }

// Difference returns what a grant of paths adds to the sandbox that is as now says. The Plans before
// and after it are both made of today's host, and with a scratch directory of the grant's own.
// It guarantees that a new mount has every guard that a start would give it, and buries none.
func Difference(now, before, after plan.Plan, scratch string) (plan.Change, error) {
	c := plan.Change{
		Mounts: added(before.Mounts, after.Mounts, mountKey),
		Lifted: added(after.Guards, before.Guards, guardKey),
		Git:    addedGit(before.Git, after.Git),
		Lent:   plan.Lent{State: after.Lent.State, Roots: added(before.Lent.Roots, after.Lent.Roots, itself)},

		Notices: added(now.Notices, after.Notices, itself),
	}
	c.Lifted = slices.DeleteFunc(c.Lifted, func(g plan.Guard) bool { return g.Kind != plan.Hide })
	c.Mounts = slices.DeleteFunc(c.Mounts, func(m plan.Mount) bool { return m.Path == gitInside })
	fresh := added(before.Guards, after.Guards, guardKey)
	for _, g := range after.Guards {
		isFresh := slices.ContainsFunc(fresh, func(f plan.Guard) bool { return f.Path == g.Path })
		if c.Shows(g.Path) {
			c.Guards = append(c.Guards, g)
		} else if g.Kind != plan.Pin && isFresh {
			return c, NotLive("the protection of "+g.Path, "commands may have it open")
		}
	}
	moveGitConfigs(&c, scratch)
	for _, point := range added(before.Home.Points, after.Home.Points, itself) {
		point.Path = filepath.Join(after.User.Home, point.Path)
		c.Points = append(c.Points, point)
	}
	for _, link := range added(before.Links, after.Links, itself) {
		c.Points = append(c.Points, plan.Point{Path: link.Path, Target: link.Target})
	}
	for _, file := range added(before.Files, after.Files, func(f plan.File) string { return f.Path }) {
		c.Points = append(c.Points, plan.Point{Path: file.Path, File: true}) // another worktree's .git
	}
	for _, m := range c.Outermost() {
		if err := checkRoom(now, m); err != nil {
			return c, err
		}
		c.Points = append(c.Points, plan.Point{Path: m.Path, File: m.File})
	}
	return c, checkPoints(now, c.Points)
}

func mountKey(m plan.Mount) string { return fmt.Sprint(m.Writable, m.Private, m.Path) }

func guardKey(g plan.Guard) string { return string(g.Kind) + g.Path }

func itself[T comparable](value T) T { return value }

// added returns what after has and before lacks.
func added[T any, K comparable](before, after []T, key func(T) K) []T {
	had := map[K]bool{}
	for _, value := range before {
		had[key(value)] = true
	}
	return slices.DeleteFunc(slices.Clone(after), func(value T) bool { return had[key(value)] })
}

func addedGit(before, after plan.Git) plan.Git {
	commonDir := func(r plan.Repository) string { return r.CommonDir }
	after.Repositories = added(before.Repositories, after.Repositories, commonDir)
	after.Hooks = added(before.Hooks, after.Hooks, func(h plan.Hooks) string { return h.Path })
	after.Watched = added(before.Watched, after.Watched, itself)
	after.Absent = added(before.Absent, after.Absent, itself)
	after.Announced = added(before.Announced, after.Announced, itself)
	after.UserFiles = added(before.UserFiles, after.UserFiles, itself)
	return after
}

// moveGitConfigs gives the new private configs a mount of their own. asb could not safely write
// them beside the old ones, where commands are at work.
func moveGitConfigs(c *plan.Change, scratch string) {
	if len(c.Git.Repositories) == 0 {
		return
	}
	dir := "/var/tmp/.asb-" + filepath.Base(scratch)
	c.Mounts = append(c.Mounts, gitConfigMount(scratch, dir))
	for i, g := range c.Guards {
		c.Guards[i].Target = strings.Replace(g.Target, gitInside, dir, 1)
	}
	for i, r := range c.Git.Repositories {
		c.Git.Repositories[i].Inside = strings.Replace(r.Inside, gitInside, dir, 1)
		r.Files["config"] = strings.ReplaceAll(r.Files["config"], gitInside, dir)
	}
}

// checkRoom refuses a mount over anything that would then be out of the backend's care, or over
// what commands can write already: those that are at work there would keep the old view.
func checkRoom(now plan.Plan, m plan.Mount) error {
	under, _ := now.Covering(m.Path)
	own := under.Private || under.Kind == plan.Tmpfs
	replacesOwn, replacesWritable := own && under.Path == m.Path, !own && under.Writable
	if replacesOwn || replacesWritable {
		return NotLive(m.Path, "it would replace "+under.Path+" ("+under.Reason+")")
	}
	for _, inner := range now.Mounts {
		if inner.Path != m.Path && fspath.Within(inner.Path, m.Path) {
			return NotLive(m.Path, "it holds "+inner.Path+" ("+inner.Reason+")")
		}
	}
	for _, g := range now.Guards {
		underGuard := g.Kind != plan.Pin && fspath.Within(m.Path, g.Path)
		if underGuard || fspath.Within(g.Path, m.Path) {
			return NotLive(m.Path, "it would cover the protection of "+g.Path)
		}
	}
	for _, f := range now.Files {
		if fspath.Within(f.Path, m.Path) {
			return NotLive(m.Path, "it would cover "+f.Path)
		}
	}
	return nil
}

// checkPoints refuses what lies under no writable mount. Landlock's rules cannot be widened, so a
// new mount has only the rights of a directory above it.
func checkPoints(now plan.Plan, points []plan.Point) error {
	for _, point := range points {
		holds := func(m plan.Mount) bool { return m.Writable && fspath.Within(point.Path, m.Path) }
		if !slices.ContainsFunc(now.Mounts, holds) {
			return NotLive(point.Path, "it lies outside the home and /tmp")
		}
	}
	return nil
}
