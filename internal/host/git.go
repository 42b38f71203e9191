package host

import (
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git/gather"
	"asb/internal/plan"
)

// What Facts hold of git.
type (
	// A Repository is a git work tree whose config and hooks are protected.
	Repository = gather.Repository
	// UserGit is what git inside needs of the user's own settings.
	UserGit = gather.User
)

func (g *gatherer) git() error {
	g.Nested = slices.DeleteFunc(g.Nested, func(dir string) bool { return dir == g.Project.Path })
	for _, dir := range g.Nested {
		isNew := fspath.Within(dir, g.Project.Path) && !slices.Contains(g.memory.Repositories, dir)
		if isNew && hasGit(dir) && !g.read.MayHaveMade(filepath.Join(dir, ".git")) {
			g.learn(&g.memory.Repositories, dir)
		}
	}
	g.Nested = union(g.Nested, g.memory.Repositories)
	found, err := gather.Git(gather.Host{
		Platform: g.Platform, Read: g.read,
		RealHome: g.User.RealHome.Path, Project: g.Project.Path, Cwd: g.Project.Cwd,
		Writable: g.Writable, Nested: g.Nested, Hidden: g.Hidden,
		WorkTrees: slices.DeleteFunc(slices.Clone(g.Writable), func(dir string) bool { return !hasGit(dir) }),
		SSH:       plan.SSH{Source: g.SSH.Agent, Keys: g.settings.SSH.Keys},
		IsSecret:  g.isSecret, Withheld: g.withheld, ReadOwn: g.readSettings,
	})
	g.Repositories, g.GitConfig, g.GitIgnore, g.UserGit = found.Repositories, found.Config, found.Ignore, found.User
	g.Notices = append(g.Notices, found.Notices...)
	if found.HookManager {
		const topic, why = "hooks", "on macOS git's config and hooks are read-only inside"
		g.Once(topic, why+", so husky, lefthook and pre-commit cannot install theirs",
			"install them outside; inside, set HUSKY=0")
	}
	return err
}
