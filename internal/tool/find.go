package tool

import (
	"path/filepath"
	"slices"
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// Found is what the user has of tools outside the system.
type Found struct {
	Dirs        []Dir
	PythonSites []string // what pip install --user has filled
	Packages    Packages
}

// A Dir is an installation, or a single file of one, that is shown read-only.
type Dir struct {
	fspath.Place
	Name   string
	Env    string   // the variable that says where it is, if it is shown whole
	Hidden []string // credentials and caches in it
	Shims  bool     // its version manager has to write it
	Whole  bool     // the user asked for it with any key in it
}

// Holds reports whether path comes into view with a tool.
func (f Found) Holds(path string) bool {
	return slices.ContainsFunc(f.Dirs, func(d Dir) bool { return fspath.Within(path, d.Path) })
}

// A Search says what to look for.
type Search struct {
	Agents agents.Set
	Named  []registry.Named // by the user's own settings
	Image  bool             // an image brings its own tools
	Split  bool             // the sandbox can have roots of its own, with the host's versions mounted in them
}

type finder struct {
	sight.Host
	Found
	split bool
}

// Find looks for the user's tools: in the places that the table names, and behind PATH. It guarantees
// that none is the home, a secret, or a place to which a sandbox could have laid a link.
func Find(h sight.Host, s Search) Found {
	f := &finder{Host: h, split: s.Split}
	f.Packages.PnpmStore, f.Packages.PlugAndPlay = f.pnpmStore(), f.plugAndPlay()
	if s.Image {
		return f.Found
	}
	for _, t := range known.All() {
		for _, root := range t.Roots {
			f.addRoot(root)
		}
	}
	for _, a := range s.Agents {
		f.addRoot(known.Root{Name: a.Name, Paths: a.Installed})
	}
	f.addYarnCache()
	f.addPoetry()
	f.PythonSites = f.Globs(f.Place(f.InHome(".local/lib")).Path, "*/site-packages")
	for _, dir := range filepath.SplitList(f.Env["PATH"]) {
		f.addPathEntry(dir)
	}
	for _, variable := range append(known.CAVariables(), "GIT_INDEX_FILE") { // a hook may be given one anywhere
		if place, ok := f.Genuine(f.Env[variable]); ok {
			f.add(Dir{Place: place, Name: "$" + variable})
		}
	}
	f.addNamed(s.Named)
	f.secretsBesideTools()
	return f.Found
}

func (f *finder) addRoot(root known.Root) {
	paths := strings.Fields(root.Paths)
	if named, _, _ := strings.Cut(f.Env[root.Env], ":"); filepath.IsAbs(named) {
		paths = []string{named}
	}
	for _, path := range paths {
		place, ok := f.Genuine(f.InHome(path))
		switch {
		case !ok:
		case f.splits(root, place):
			f.addSplitRoot(root, place)
		case root.Cache:
		case root.Parts == "":
			f.add(Dir{Place: place, Name: root.Name, Env: root.Env, Hidden: f.Globs(place.Path, root.Hide)})
		default:
			for part := range strings.FieldsSeq(root.Parts) {
				if place, ok := f.Genuine(filepath.Join(f.InHome(path), part)); ok {
					f.add(Dir{Place: place, Name: root.Name})
				}
			}
		}
	}
}

// add reports whether dir brings something new into view. One that is in view already may still need its links.
func (f *finder) add(dir Dir) bool {
	path := dir.Path
	tooWide := fspath.Within(f.RealHome, path) || slices.Contains([]string{"/tmp", "/run", "/var"}, path)
	sandboxesOwn := fspath.WithinAny(path, []string{"/proc", "/dev", "/run/asb"})
	if tooWide || sandboxesOwn || onWindows(path) || f.IsSecret(path) || f.IsWritable(path) {
		return false
	}
	fresh := !f.InSystem(path) && !f.Holds(path)
	if fresh || len(dir.Links) > 0 || dir.Env != "" {
		f.Dirs = append(f.Dirs, dir)
	}
	return fresh
}

// onWindows tells the directories that WSL puts on PATH, none of whose programs can run inside.
func onWindows(path string) bool {
	return len(path) > 7 && strings.HasPrefix(path, "/mnt/") && path[6] == '/'
}
