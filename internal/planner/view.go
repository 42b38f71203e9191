package planner

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/host"
	"asb/internal/plan"
)

// A view is the ledger of the file system as the command will see it.
type view struct {
	home      string // inside
	project   plan.Project
	copies    []string            // the sources that are private copies of the host's
	trackedIn map[string][]string // see host.Facts
	secrecy   secrecy

	mounts  []plan.Mount
	links   []host.Link // those on the way to what is shown
	guards  []plan.Guard
	absent  []string // what would be protected if it existed
	files   []plan.File
	carried []plan.Carried
	points  []plan.Point // in the private home
}

// secrecy says what the user keeps from every sandbox, and what they have chosen to show.
type secrecy interface {
	SecretAt(path string) (host.Secret, bool)
	Shown(path string) bool
	PublicPart(path string) string
}

func newView(f frame, trackedIn map[string][]string, s secrecy) *view {
	copies := []string{f.Copy, f.GitCopy}
	return &view{home: f.user.Home, project: f.project, copies: copies, trackedIn: trackedIn, secrecy: s}
}

// mount keeps the mounts in order. A later mount at the same path takes the earlier one's place.
func (v *view) mount(m plan.Mount) {
	byPath := func(m plan.Mount, path string) int { return cmp.Compare(m.Path, path) }
	if at, found := slices.BinarySearchFunc(v.mounts, m.Path, byPath); found {
		v.mounts[at] = m
	} else {
		v.mounts = slices.Insert(v.mounts, at, m)
	}
}

// mountPrivate shows a directory of the sandbox's own in place of what the host has at path.
func (v *view) mountPrivate(source, path, reason string) {
	v.mount(plan.Mount{Kind: plan.Bind, Source: source, Path: path, Writable: true, Private: true, Reason: reason})
}

func (v *view) covering(path string) (plan.Mount, bool) {
	return plan.Plan{Mounts: v.mounts}.Covering(path)
}

// showing returns the mount by which the host's own path, or the copy of it, is in view.
func (v *view) showing(path string) (plan.Mount, bool) {
	m, ok := v.covering(path)
	return m, ok && m.Kind != plan.Tmpfs && !m.Private
}

// writesThrough reports whether the command can change the host's own path.
func (v *view) writesThrough(path string) bool {
	m, ok := v.showing(path)
	return ok && m.Writable && m.Source == m.Path
}

// show mounts a place of the host's at its own path, unless it is in view in that way already.
func (v *view) show(place host.Place, writable bool, reason string) {
	if m, ok := v.showing(place.Path); !ok || m.Writable != writable {
		v.mount(v.bind(place, writable, reason))
	}
	v.link(place.Links...)
}

// reveal is show for what the user did not name: it never takes away what is writable.
func (v *view) reveal(place host.Place, reason string) {
	m, ok := v.showing(place.Path)
	v.show(place, ok && m.Writable, reason)
}

// bind returns the mount of a place. What lies in the project comes from its copy, if there is one.
func (v *view) bind(place host.Place, writable bool, reason string) plan.Mount {
	source := place.Path
	if fspath.Within(source, v.project.Path) {
		source = v.project.Source + strings.TrimPrefix(source, v.project.Path)
	}
	return plan.Mount{
		Kind: plan.Bind, Source: source, Path: place.Path, Writable: writable, File: !place.Mode.IsDir(),
		Reason: reason,
	}
}

func (v *view) link(links ...host.Link) { v.links = append(v.links, links...) }

// resolved returns where a path leads inside, through the links to what is shown.
func (v *view) resolved(path string) string {
	path = filepath.Clean(path)
	leads := func(l host.Link) bool { return fspath.Within(path, filepath.Join(l.Path, l.Rest)) }
	for range len(v.links) {
		i := slices.IndexFunc(v.links, leads)
		if i < 0 {
			break
		}
		link := v.links[i]
		path = filepath.Join(fspath.From(filepath.Dir(link.Path), link.Target), strings.TrimPrefix(path, link.Path))
	}
	return path
}

// generate adds a read-only file of asb's making.
func (v *view) generate(path, content string, mode fs.FileMode, reason string) {
	v.files = append(v.files, plan.File{Path: path, Content: content, Mode: mode, Reason: reason})
}

// generateFrom is generate for a file that the host writes at source when the sandbox starts.
func (v *view) generateFrom(source, path, reason string) {
	v.files = append(v.files, plan.File{Path: path, Source: source, Mode: 0o644, Reason: reason})
}

// program puts a script first on PATH.
func (v *view) program(name, script, reason string) {
	v.generate(filepath.Join(plan.Bin, name), script, 0o755, reason)
}

func (v *view) inHome(path string) string { return filepath.Join(v.home, path) }

// private returns path relative to the home, if it lies in a private part of it.
func (v *view) private(path string) (string, bool) {
	m, ok := v.covering(filepath.Dir(path))
	return strings.TrimPrefix(path, v.home+"/"), ok && m.Private && fspath.Within(m.Path, v.home)
}

// privateInHome is private for a path that is relative to the home.
func (v *view) privateInHome(path string) bool {
	_, private := v.private(v.inHome(path))
	return private
}

// carry puts a file in the private home. The path is relative to it.
func (v *view) carry(path, content, reason string) {
	v.carryFile(plan.Carried{Path: path, Content: content, Reason: reason})
}

func (v *view) carryFile(file plan.Carried) { v.carried = append(v.carried, file) }

// carriedAt returns the index of a carried file, or -1.
func (v *view) carriedAt(path string) int {
	return slices.IndexFunc(v.carried, func(c plan.Carried) bool { return c.Path == path })
}

func (v *view) point(p plan.Point) { v.points = append(v.points, p) }

// finishLinks makes the links that lead to what is shown, where no mount brings them along. It
// returns those on the root: the others are points of the home.
func (v *view) finishLinks() (onRoot []plan.Link) {
	slices.SortStableFunc(v.links, func(x, y host.Link) int {
		return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Rest, y.Rest))
	})
	var made []string
	for _, link := range v.links {
		_, private := v.private(link.Path)
		// A link at ~/.local would take all that lies under it out of the private home.
		if private && link.Rest != "" {
			target := fspath.From(filepath.Dir(link.Path), link.Target)
			link = host.Link{Path: filepath.Join(link.Path, link.Rest), Target: filepath.Join(target, link.Rest)}
		}
		_, inView := v.showing(link.Path)
		holdsMount := slices.ContainsFunc(v.mounts, func(m plan.Mount) bool { return fspath.Within(m.Path, link.Path) })
		switch {
		case inView || holdsMount || fspath.WithinAny(link.Path, made):
			continue
		case private:
			path, _ := v.private(link.Path)
			v.point(plan.Point{Path: path, Target: link.Target})
		default:
			onRoot = append(onRoot, plan.Link{Path: link.Path, Target: link.Target})
		}
		made = append(made, link.Path)
	}
	return onRoot
}

func (v *view) sortedFiles() []plan.File {
	slices.SortStableFunc(v.files, func(x, y plan.File) int { return cmp.Compare(x.Path, y.Path) })
	return v.files
}

// lent returns the host's directories that the command can write, but for those under asb's own.
func (v *view) lent(own ...string) (roots []string) {
	for _, m := range v.mounts {
		if m.Kind == plan.Bind && m.Writable && !m.File && !fspath.WithinAny(m.Source, own) {
			roots = append(roots, m.Source)
		}
	}
	return roots
}
