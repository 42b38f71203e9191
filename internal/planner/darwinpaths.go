package planner

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
)

// A mountView says where the things that Linux would mount really are.
type mountView struct {
	scratch string
	mounts  []plan.Mount
}

func (v mountView) covering(path string) (plan.Mount, bool) {
	return plan.Plan{Mounts: v.mounts}.Covering(path)
}

// source returns the host's path for a mount. A tmpfs is a directory that goes with the sandbox.
func (v mountView) source(m plan.Mount) string {
	if m.Kind == plan.Tmpfs {
		return plan.OnDarwin(v.scratch, m.Path)
	}
	return m.Source
}

func (v mountView) locate(path string) string {
	m, found := v.covering(path)
	if !found || fspath.WithinAny(path, []string{v.scratch, plan.OnDarwin(v.scratch, "/")}) {
		return path
	}
	return filepath.Join(v.source(m), strings.TrimPrefix(path, m.Path))
}

// variable moves the paths in NAME=value, which may be a list like PATH.
func (v mountView) variable(pair string) string {
	name, value, _ := strings.Cut(pair, "=")
	parts := strings.Split(value, ":")
	for i, part := range parts {
		if filepath.Clean(part) == strings.TrimSuffix(part, "/") {
			parts[i] = v.locate(part)
		}
	}
	return name + "=" + strings.Join(parts, ":")
}

// unmounted returns the mounts at their sources, less what the guards above them take back.
func (v mountView) unmounted(guards []plan.Guard) []plan.Mount {
	var mounts []plan.Mount
	for _, m := range v.mounts {
		guarded := func(kind plan.GuardKind) bool {
			above := func(g plan.Guard) bool { return g.Kind == kind && fspath.Within(m.Path, g.Path) }
			return slices.ContainsFunc(guards, above)
		}
		if guarded(plan.Hide) {
			continue
		}
		m.Writable = m.Writable && !guarded(plan.ReadOnly)
		m.Socket = m.Socket || m.Kind == plan.Tmpfs
		m.Source = v.source(m)
		m.Path = m.Source
		mounts = append(mounts, m)
	}
	return mounts
}

// guards moves the guards. Nothing can take a file's place, so a redirected one is read-only.
func (v mountView) guards(guards []plan.Guard) []plan.Guard {
	var moved []plan.Guard
	for _, g := range guards {
		if g.Kind == plan.Redirect {
			g.Kind, g.Target = plan.ReadOnly, ""
		}
		g.Path = v.locate(g.Path)
		moved = append(moved, g)
	}
	return moved
}

// uncovered hides what a mount would have covered, such as the real project beside its copy when
// a share holds both.
func (v mountView) uncovered() []plan.Guard {
	var guards []plan.Guard
	for _, m := range v.mounts {
		parent, _ := v.covering(filepath.Dir(m.Path))
		if v.source(m) != m.Path && parent.Kind == plan.Bind && parent.Source == parent.Path {
			guards = append(guards, plan.Guard{Kind: plan.Hide, Path: m.Path, Reason: "the sandbox has its own"})
		}
	}
	return guards
}

// files keeps the generated files that are in asb's own directories. One that would cover a file of
// the host's hides it instead, unless that is the system's.
func (v mountView) files(files []plan.File, guards []plan.Guard) ([]plan.File, []plan.Guard) {
	var kept []plan.File
	for _, f := range files {
		_, covers := v.covering(f.Path)
		switch {
		case fspath.Within(f.Path, plan.Inside), fspath.Within(f.Path, v.scratch):
			f.Path = v.locate(f.Path)
			kept = append(kept, f)
		case covers && !fspath.Within(f.Path, "/etc"):
			guards = append(guards, plan.Guard{Kind: plan.Hide, Path: f.Path, Reason: f.Reason})
		}
	}
	return kept, guards
}

// links stands a link where Linux has a mount in the private home or in asb's own directory, so
// that ~/.rustup leads to the real one.
func (v mountView) links(p plan.Plan) []plan.Link {
	var links []plan.Link
	for _, m := range v.mounts {
		parent, _ := v.covering(filepath.Dir(m.Path))
		private := parent.Path == plan.Inside || parent.Private
		// Sandboxes share a home, so a link to one sandbox's copy would mislead the others.
		isCopy := m.Path == p.Project.Path && m.Source != m.Path
		if !private || isCopy {
			continue
		}
		if at := filepath.Join(v.source(parent), strings.TrimPrefix(m.Path, parent.Path)); at != v.source(m) {
			links = append(links, plan.Link{Path: at, Target: v.source(m)})
		}
	}
	return links
}
