package planner

import (
	"cmp"
	"path/filepath"
	"strings"

	"asb/internal/host"
	"asb/internal/plan"
)

// ownStore is pnpm's store in the private home when it cannot be there under the host's name for it.
const ownStore = ".pnpm-store"

// pnpmStore returns the path of pnpm's private store, given the user's setting. pnpm records it in
// node_modules and refuses another, so it is the host's wherever that can be. Left to itself, pnpm
// would choose differently inside, where the home and the project are two mounts.
func (t toolSettings) pnpmStore(setting string) string {
	v := t.view
	store := cmp.Or(setting, t.packages.PnpmStore)
	if rest, ok := strings.CutPrefix(store, "~/"); ok {
		store = filepath.Join(t.user.Home, rest)
	}
	if store == "" || t.frame.onDarwin() || t.frame.Root.Building {
		return "~/" + ownStore
	}
	m, covered := v.covering(v.resolved(store))
	switch {
	case !filepath.IsAbs(store), m.Writable && m.Kind == plan.Bind:
	case covered && m.Kind != plan.Tmpfs:
		return v.inHome(ownStore)
	default:
		v.link(host.Link{Path: v.resolved(store), Target: v.inHome(ownStore)})
		v.point(plan.Point{Path: ownStore})
	}
	return store
}

// plugAndPlay has Yarn keep the packages that it installs in the project. Its map then leads to them
// on both sides, which a path in the private home would not.
func (t toolSettings) plugAndPlay(yarnrc string) {
	if !t.packages.PlugAndPlay || strings.Contains(yarnrc, "nodeLinker: node-modules") {
		return
	}
	const reason = "asb sets it, so that a Plug'n'Play install works outside too"
	t.env.pass("YARN_ENABLE_GLOBAL_CACHE", "false", reason)
	t.env.pass("YARN_ENABLE_MIRROR", "false", reason) // the host's cache may be in view, read-only
}
