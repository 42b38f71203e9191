package planner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/text"
)

const gitRuns = "what git runs, or where it finds it"

// hooks puts a private copy over a hooks directory that the command could otherwise write. macOS
// cannot, so there it is read-only.
func (b *builder) hooks(dir host.Place) {
	m, inView := b.showing(dir.Path)
	guarded := slices.ContainsFunc(
		b.Guards,
		func(g plan.Guard) bool { return g.Kind != plan.Pin && fspath.Within(dir.Path, g.Path) },
	)
	switch {
	case b.hasPrivateHooks(dir.Path):
		b.fixLinks(dir, gitRuns)
	case b.Platform == plan.Darwin || !inView || !m.Writable || guarded || len(b.appearances(dir.Path)) > 1:
		b.protect(dir, gitRuns)
	default:
		b.fixLinks(dir, gitRuns)
		b.guard(plan.Guard{Kind: plan.Pin, Path: filepath.Dir(dir.Path), Reason: "holds git's hooks"})
		b.privateHooks(dir.Path, m.Source+strings.TrimPrefix(dir.Path, m.Path))
	}
}

func (b *builder) privateHooks(path, point string) {
	private := filepath.Join(b.req.Scratch, "hooks", strconv.Itoa(len(b.Git.Hooks)))
	b.Git.Hooks = append(
		b.Git.Hooks,
		plan.Hooks{
			Path:    path,
			Point:   point,
			Private: private,
			InPlace: b.req.Copy == "" && (point == "" || point == path),
		},
	)
	b.mount(
		plan.Mount{
			Kind:     plan.Bind,
			Source:   private,
			Path:     path,
			Writable: true,
			Private:  true,
			Reason:   "a private copy of git's hooks",
		},
	)
}

func (b *builder) hasPrivateHooks(path string) bool {
	return slices.ContainsFunc(b.Git.Hooks, func(h plan.Hooks) bool { return h.Path == path })
}

// warnOfMissing names what git needs in a repository, and does not have in view.
func (b *builder) warnOfMissing(r host.Repository) {
	_, hooksInView := b.showing(r.HooksDir.Path)
	if r.HooksDir.Mode.IsDir() && !hooksInView && !b.hasPrivateHooks(r.HooksDir.Path) {
		b.warn(
			fmt.Sprintf("git's hooks in %s are out of view, so they do not run inside", r.HooksDir.Path),
			"to show them: --ro "+text.Quote(r.HooksDir.Path),
		)
	}
	var flags []string
	for _, dir := range r.Alternates {
		if _, inView := b.showing(dir); !inView {
			flags = append(flags, "--ro", dir)
		}
	}
	if len(flags) > 0 {
		b.warn(
			fmt.Sprintf("git will miss objects: %s borrows them from a repository that is out of view", r.WorkTree),
			"show it: "+text.Command(
				flags,
			)+"; or copy them in, outside: git repack -a -d && rm "+text.Quote(
				filepath.Join(r.CommonDir, "objects/info/alternates"),
			),
		)
	}
}

// lfsWouldSkipObjects reports whether git-lfs lacks its pre-push hook in the project, and cannot
// install it. A push would then succeed without the large files.
func (b *builder) lfsWouldSkipObjects() bool {
	return slices.ContainsFunc(b.facts.Repositories, func(r host.Repository) bool {
		dir := r.HooksDir.Path
		m, inView := b.showing(dir)
		writable := b.hasPrivateHooks(dir) || slices.Contains(r.Announced, dir) ||
			!r.HooksDir.Exists && inView && m.Writable && b.Platform != plan.Darwin
		return r.WorkTree == b.Project.Path && !b.Project.ReadOnly && dir != "" && !writable && (!r.PrePush || !inView)
	})
}
