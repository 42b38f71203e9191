package host

import (
	"strings"

	"asb/internal/agent"
	"asb/internal/lend/survey"
	"asb/internal/tool"
)

func (g *gatherer) agent() error {
	s := agent.Search{
		Agents: g.Agents, Command: g.Command, Settings: g.settings, State: g.State,
		ByName:    g.Command.At == 0 && len(g.command) > 0 && g.command[0] == g.Command.Agent,
		NamedHome: g.Home.Path != "",
		Tools:     tool.Found{Dirs: g.Tools, Packages: g.Packages},

		HideLogins: g.hideLogins, LooksSecret: survey.HoldsSecret, Suspects: g.suspects, EverCarried: g.everCarried,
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

func (g *gatherer) suspects(dir string) (paths []string, complete bool) {
	const kinds = survey.EnvFile | survey.Lookalike | survey.Symlink
	g.Survey.Add(survey.Root{Path: dir, Wants: kinds | survey.Denied})
	return g.Survey.FindIn([]string{dir}, kinds), len(g.Survey.FindIn([]string{dir}, survey.Unsearched)) == 0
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
