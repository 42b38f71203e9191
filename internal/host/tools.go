package host

import (
	"slices"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/sight"
	"asb/internal/plan"
	"asb/internal/tool"
	"asb/internal/tool/registry"
)

// maxSettings bounds a file of settings.
const maxSettings = sight.MaxSettings

// sight returns the host as the finders of tools and agents take it. The shares must be known.
func (g *gatherer) sight() sight.Host {
	h := sight.Host{
		Reader: g.read, RealHome: g.User.RealHome.Path, Project: g.Project.Path, Cwd: g.Project.Cwd,
		Writable: g.Writable,
		InSystem: g.inSystem, IsSecret: g.isSecret, Withheld: g.withheld,
		Shown: func(path string) bool { return g.Shown(path) },
		Tell:  func(text, next string) { g.notify(hint.Notice{Text: text, Hint: next}) },
		Warn:  func(text, next string) { g.notify(hint.Notice{Text: text, Hint: next, Warning: true}) },
		Once:  g.Once,
	}
	for _, share := range g.Shares {
		h.Shares = append(h.Shares, share.Path)
	}
	return h
}

// notify says nothing twice, though a file may be read for several reasons.
func (g *gatherer) notify(n hint.Notice) {
	if !slices.Contains(g.Notices, n) {
		g.Notices = append(g.Notices, n)
	}
}

func (g *gatherer) readSettings(path string) (string, bool) {
	return g.sight().ReadOwn(path, maxSettings)
}

func (g *gatherer) withheld(path string) bool {
	_, denied := g.DeniedBy(path)
	return denied || g.isSecret(path) || fspath.WithinAny(path, g.Hidden)
}

func (g *gatherer) tools() error {
	s := g.settings
	g.Settings = tool.ReadSettings(g.sight(), g.Platform)
	named := tool.NamedPaths(g.Settings, g.Env, g.User.Home)
	for _, e := range g.GitConfig {
		paths, dir := e.Paths(g.User.Home)
		for _, path := range paths {
			named = append(named, registry.Named{Path: path, Dir: dir, Runs: e.Runs()})
		}
	}
	found := tool.Find(g.sight(), tool.Search{
		Named:  named,
		Agents: g.Agents, Image: s.Image.Base != "", Split: g.Platform == plan.Linux && s.Identity.User == "",
	})
	g.Tools, g.PythonSites, g.Packages = found.Dirs, found.PythonSites, found.Packages
	return nil
}

func (g *gatherer) settingsFiles() error {
	g.Packages.Repositories = g.repositories(tool.Repositories(g.sight(), g.Settings))
	g.packageManager()
	g.releaseAge()
	return nil
}

func (g *gatherer) shell() error {
	if g.settings.Shell.StartupFiles {
		g.Startup, g.Tools = tool.ReadStartup(g.sight(), g.Tools)
	}
	return nil
}
