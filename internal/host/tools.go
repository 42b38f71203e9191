package host

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/tool"
)

// A Tool is an installation outside the system, shown read-only.
type Tool struct {
	Place
	Name   string
	Env    string   // the variable that says where it is, if it is shown whole
	Hidden []string // credentials and caches in it
	Shims  bool     // its version manager has to write it
}

func (g *gatherer) tools() error {
	g.Packages.PnpmStore = g.pnpmStore()
	g.Packages.PlugAndPlay = g.plugAndPlay()
	if g.settings.Image.Base != "" {
		return nil
	}
	for _, t := range tool.All() {
		for _, root := range t.Roots {
			g.addToolRoot(root)
		}
	}
	for _, a := range g.Agents {
		g.addToolRoot(tool.Root{Name: a.Name, Paths: a.Installed})
	}
	g.addYarnCache()
	g.PythonSites = g.globs(g.read.Place(g.read.InHome(".local/lib")).Path, "*/site-packages")
	for _, dir := range filepath.SplitList(g.Env["PATH"]) {
		g.addPathEntry(dir)
	}
	for _, variable := range tool.CAVariables() {
		if place, ok := g.read.Genuine(g.Env[variable]); ok {
			g.addTool(Tool{Place: place, Name: "$" + variable})
		}
	}
	g.toolSecrets()
	return nil
}

func (g *gatherer) addToolRoot(root tool.Root) {
	paths := strings.Fields(root.Paths)
	if named, _, _ := strings.Cut(g.Env[root.Env], ":"); filepath.IsAbs(named) {
		paths = []string{named}
	}
	for _, path := range paths {
		place, ok := g.read.Genuine(g.read.InHome(path))
		switch {
		case !ok:
		case g.splits(root, place):
			g.addSplitRoot(root, place)
		case root.Cache:
		case root.Parts == "":
			g.addTool(Tool{Place: place, Name: root.Name, Env: root.Env, Hidden: g.globs(place.Path, root.Hide)})
		default:
			for part := range strings.FieldsSeq(root.Parts) {
				if place, ok := g.read.Genuine(filepath.Join(g.read.InHome(path), part)); ok {
					g.addTool(Tool{Place: place, Name: root.Name})
				}
			}
		}
	}
}

// globs lists what fits any of the patterns in dir, and is reached through no link.
func (g *gatherer) globs(dir, patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		paths = append(paths, g.entries(dir, pattern)...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return len(g.read.Place(path).Links) > 0 })
}

// addTool reports whether the tool brings something new into view. One that is in view already
// may still need its links.
func (g *gatherer) addTool(tool Tool) bool {
	path := tool.Path
	tooWide := fspath.Within(g.User.RealHome.Path, path) || path == "/tmp" || path == "/run" || path == "/var"
	if onWindows(path) || tooWide || g.isSecret(path) || fspath.WithinAny(path, g.Writable) ||
		fspath.WithinAny(path, []string{"/proc", "/dev", "/run/asb"}) {
		return false
	}
	fresh := !g.inSystem(path) && !g.inTool(path)
	if fresh || len(tool.Links) > 0 || tool.Env != "" {
		g.Tools = append(g.Tools, tool)
	}
	return fresh
}

// onWindows tells the directories that WSL puts on PATH, none of whose programs can run inside.
func onWindows(path string) bool {
	return len(path) > 7 && strings.HasPrefix(path, "/mnt/") && path[6] == '/'
}

func (g *gatherer) inTool(path string) bool {
	return slices.ContainsFunc(g.Tools, func(t Tool) bool { return fspath.Within(path, t.Path) })
}
