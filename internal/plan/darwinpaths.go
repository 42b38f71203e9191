package plan

import (
	"path/filepath"
	"slices"
	"strings"
)

// A mountView says where the things that Linux would mount really are.
type mountView struct {
	scratch string
	mounts  []Mount
}

// covering returns the deepest mount that holds path.
func (v mountView) covering(path string) (deepest Mount, found bool) {
	for _, m := range v.mounts {
		if atOrUnder(path, m.Path) && len(m.Path) >= len(deepest.Path) {
			deepest, found = m, true
		}
	}
	return deepest, found
}

// source returns the host's path for a mount. A tmpfs is a directory that goes with the sandbox.
func (v mountView) source(m Mount) string {
	if m.Kind == Tmpfs {
		return OnDarwin(v.scratch, m.Path)
	}
	return m.Source
}

func (v mountView) locate(path string) string {
	m, found := v.covering(path)
	if !found || atOrUnder(path, v.scratch) {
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
func (v mountView) unmounted(guards []Guard) []Mount {
	var mounts []Mount
	for _, m := range v.mounts {
		guarded := func(kind GuardKind) bool {
			return slices.ContainsFunc(guards, func(g Guard) bool { return g.Kind == kind && atOrUnder(m.Path, g.Path) })
		}
		if guarded(Hide) {
			continue
		}
		m.Writable = m.Writable && !guarded(ReadOnly)
		m.Socket = m.Socket || m.Kind == Tmpfs
		m.Source = v.source(m)
		m.Path = m.Source
		mounts = append(mounts, m)
	}
	return mounts
}

// guards moves the guards. Nothing can take a file's place, so a redirected one is read-only.
func (v mountView) guards(guards []Guard) []Guard {
	var moved []Guard
	for _, g := range guards {
		if g.Kind == Redirect {
			g.Kind, g.Target = ReadOnly, ""
		}
		g.Path = v.locate(g.Path)
		moved = append(moved, g)
	}
	return moved
}

// files keeps the generated files that are in asb's own directories. One that would cover a file of
// the host's hides it instead, unless that is the system's.
func (v mountView) files(files []File, guards []Guard) ([]File, []Guard) {
	var kept []File
	for _, f := range files {
		_, covers := v.covering(f.Path)
		switch {
		case atOrUnder(f.Path, Inside), atOrUnder(f.Path, v.scratch):
			f.Path = v.locate(f.Path)
			kept = append(kept, f)
		case covers && !atOrUnder(f.Path, "/etc"):
			guards = append(guards, Guard{Kind: Hide, Path: f.Path, Reason: f.Reason})
		}
	}
	return kept, guards
}

// links stands a link where Linux has a mount in the private home or in asb's own directory, so
// that ~/.rustup leads to the real one.
func (v mountView) links(p Plan) []Link {
	var links []Link
	for _, l := range p.Links {
		if atOrUnder(l.Path, Inside) {
			links = append(links, Link{Path: v.locate(l.Path), Target: v.locate(l.Target)})
		}
	}
	for _, m := range v.mounts {
		parent, _ := v.covering(filepath.Dir(m.Path))
		private := parent.Path == Inside || parent.Path == p.User.Home && v.source(parent) != parent.Path
		// Sandboxes share a home, so a link to one sandbox's copy would mislead the others.
		if !private || m.Path == p.Project.Path && m.Source != m.Path {
			continue
		}
		if at := filepath.Join(v.source(parent), strings.TrimPrefix(m.Path, parent.Path)); at != v.source(m) {
			links = append(links, Link{Path: at, Target: v.source(m)})
		}
	}
	return links
}

func atOrUnder(path, dir string) bool {
	return dir != "" && strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}
