package planner

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/text"
)

const gitRuns = "what git runs, or where it finds it"

// hooks puts a private copy over a hooks directory that the command could otherwise write. macOS
// cannot, so there it is read-only.
func (g *gitPart) hooks(dir host.Place) {
	m, inView := g.view.showing(dir.Path)
	guarded := slices.ContainsFunc(g.view.guards, func(guard plan.Guard) bool {
		return guard.Kind != plan.Pin && fspath.Within(dir.Path, guard.Path)
	})
	writable := m.Writable || (m.Layered && dir.Exists)
	switch {
	case g.hasPrivateHooks(dir.Path):
		g.view.fixLinks(dir, gitRuns)
	case g.frame.onDarwin() || !inView || !writable || guarded || len(g.view.appearances(dir.Path)) > 1:
		g.view.protect(dir, gitRuns)
	default:
		g.view.fixLinks(dir, gitRuns)
		g.view.pin(filepath.Dir(dir.Path), "holds git's hooks")
		point := m.Source + strings.TrimPrefix(dir.Path, m.Path)
		if m.Layered || (g.frame.Layered && m.Source != m.Path) {
			point = "" // the backend makes it, in the layer
		}
		g.privateHooks(dir.Path, point)
	}
}

func (g *gitPart) privateHooks(path, point string) {
	private := filepath.Join(g.frame.Scratch, "hooks", strconv.Itoa(len(g.plan.Hooks)))
	onHost := point == "" || point == path
	inPlace := g.frame.Transaction || (onHost && !g.frame.inRun())
	g.plan.Hooks = append(g.plan.Hooks, plan.Hooks{Path: path, Point: point, Private: private, InPlace: inPlace})
	g.view.mountPrivate(private, path, "a private copy of git's hooks")
}

func (g *gitPart) hasPrivateHooks(path string) bool {
	return slices.ContainsFunc(g.plan.Hooks, func(h plan.Hooks) bool { return h.Path == path })
}

// warnOfMissing names what git needs in a repository, and does not have in view.
func (g *gitPart) warnOfMissing(r host.Repository) {
	if g.hooksOutOfView(r) && (g.frame.onDarwin() || !r.HasConfig) { // elsewhere they are made to fail
		g.notes.warn(fmt.Sprintf("git's hooks in %s are out of view, so they do not run inside", r.HooksDir.Path),
			"to show them: "+hint.Save("--ro "+text.Quote(r.HooksDir.Path)))
	}
	if g.frame.onDarwin() { // which has no private config in which to make them fail
		own, _ := git.ParseConfig(r.Config)
		for _, e := range g.neverSkipped(own).Where(func(e git.Entry) bool { return e.Name == "required" }) {
			g.notes.warn("git's filter "+e.Subsection+" is out of view, so git inside stores files unfiltered",
				"show its program with --ro; or have git stop instead: git config "+text.Quote(e.Key())+" true")
		}
	}
	var flags []string
	for _, dir := range r.Alternates {
		if _, inView := g.view.showing(dir); !inView {
			flags = append(flags, "--ro", dir)
		}
	}
	if len(flags) > 0 {
		list := text.Quote(filepath.Join(r.CommonDir, "objects/info/alternates"))
		g.notes.warn(
			fmt.Sprintf("git will miss objects: %s borrows them from a repository that is out of view", r.WorkTree),
			"show it: "+hint.Save(text.Command(flags))+
				"; or copy them in, outside: git repack -a -d && rm "+list)
	}
}

// lfsWouldSkipObjects reports whether git-lfs lacks its pre-push hook in the project, and cannot
// install it. A push would then succeed without the large files.
func (g *gitPart) lfsWouldSkipObjects() bool {
	return slices.ContainsFunc(g.repositories, func(r host.Repository) bool {
		dir := r.HooksDir.Path
		m, inView := g.view.showing(dir)
		creatable := !r.HooksDir.Exists && inView && m.Writable && !g.frame.onDarwin()
		writable := g.hasPrivateHooks(dir) || slices.Contains(r.Announced, dir) || creatable
		lacksHook := !r.PrePush || !inView
		return r.WorkTree == g.frame.project.Path && !g.frame.project.ReadOnly && dir != "" && lacksHook && !writable
	})
}
