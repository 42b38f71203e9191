package host

import (
	"io/fs"
	"path/filepath"
	"strings"

	"asb/internal/agent"
	"asb/internal/lend/sight"
	"asb/internal/store"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// maxInBrought bounds the entries that are searched for secrets in one directory of an agent's.
const maxInBrought = 50_000

func (g *gatherer) agent() error {
	s := agent.Search{
		Agents: g.Agents, Command: g.Command, Settings: g.settings, State: g.State,
		ByName:    g.Command.At == 0 && len(g.command) > 0 && g.command[0] == g.Command.Agent,
		NamedHome: g.Home.Path != "",
		Tools:     tool.Found{Dirs: g.Tools, Packages: g.Packages},

		HideLogins: g.hideLogins, LooksSecret: looksSecret, Suspects: g.suspects, EverCarried: g.everCarried,
	}
	for _, r := range g.Repositories {
		if r.WorkTree == g.Project.Path {
			s.CommonDir = r.CommonDir
		}
	}
	found, err := agent.Find(g.sight(), s)
	g.Agent, g.OtherAgents = found.Agent, found.Others
	return err
}

func (g *gatherer) editor() error {
	if g.Agent != nil {
		g.Editor = agent.FindEditor(g.sight(), g.Agent.Agent, g.settings.Agent.IDE)
	}
	return nil
}

func (g *gatherer) hideLogins(logins []agent.Secret) (all []string) {
	for _, login := range logins {
		g.addSecret(login.Path, login.Agent+"'s login", false)
	}
	for _, secret := range g.Secrets {
		all = append(all, secret.Path)
	}
	return all
}

func looksSecret(path string) bool {
	kind, lookalike := lookalikeOf(filepath.Base(path))
	if lookalike && kind.content {
		lookalike = sight.HoldsCredential(path)
	}
	return lookalike || isEnvFile(filepath.Base(path))
}

func (g *gatherer) suspects(dir string) (paths []string, complete bool) {
	s := &search{
		root: dir, cache: g.State.Project(g.Project.Path).PatternSearch(store.Key("agent " + dir)),
		skip: append(known.DependencyDirs(func(d known.Dependencies) bool { return d.Installed }), ".git"),
		wanted: func(_ string, e fs.DirEntry) bool {
			_, lookalike := lookalikeOf(e.Name())
			byName := !e.IsDir() && (lookalike || isEnvFile(e.Name()))
			return byName || e.Type() == fs.ModeSymlink
		},
	}
	s.run(bound{maxInBrought, maxInBrought})
	g.caches = append(g.caches, s)
	return s.found, s.complete
}

func (g *gatherer) everCarried(present []string) (all []string) {
	const topic = "carried "
	for _, path := range present {
		g.learn(&g.memory.Told, topic+path)
	}
	for _, told := range g.memory.Told {
		if path, ok := strings.CutPrefix(told, topic); ok {
			all = append(all, path)
		}
	}
	return all
}
