package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/config"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/text"
)

// Agent is the agent that the command is, with what the user has of it. Keys are paths in the home.
type Agent struct {
	agent.Agent
	ConfigDir       string                       // where a variable has moved Dirs[0] to, if one has
	At              int                          // the word of the command that names it, or -1
	Texts           map[string]string            // its settings
	Documents       map[string]document.Document // those that could be parsed
	Places          map[string]Place             // its directories, extras and settings, existing or not
	Scripts         []Place                      // what its settings run
	Brought         []Brought
	Unknown         []string          // what is in its real directory, and not in its row
	Variables       map[string]string // those that its settings set
	Found           []string          // those of Variables that stand for credentials in its settings
	Sandboxed       bool              // its own sandbox would be on
	ProjectReplaces bool              // the project sets what Note.Args would override
	SandboxedBy     string            // a file that turns it on, and that asb does not rewrite
}

func (g *gatherer) agent() error {
	known, ok := g.Agents.Named(g.Command.Agent)
	if !ok && g.Command.Agent != "" {
		names := strings.Join(g.Agents.Names(), ", ")
		return hint.With(fmt.Errorf("unknown agent %q", g.Command.Agent), "asb knows %s", names)
	}
	for _, name := range g.Agents.Names() {
		if name != known.Name && g.settings.Image.Base == "" && g.onHostPath(name) {
			g.OtherAgents = append(g.OtherAgents, name)
		}
	}
	if !ok {
		g.agentLogins()
		return nil
	}
	a := &Agent{
		Agent:     known,
		At:        g.Command.At,
		Texts:     map[string]string{},
		Documents: map[string]document.Document{},
		Places:    map[string]Place{},
		Variables: map[string]string{},
	}
	g.Agent = a
	g.noteConfigDir()
	g.noteInstall()
	for _, path := range slices.Concat(a.Dirs, a.Extras) {
		g.placeAgentPath(strings.TrimSuffix(path, "/*"))
	}
	a.Settings = g.agentSettings()
	for _, setting := range a.Settings {
		g.placeAgentPath(setting.Path)
		g.readAgentSetting(setting)
	}
	for _, setting := range a.Settings {
		g.noteCredentials(g.agentPath(a.Agent, setting.Path), a.Documents[setting.Path])
	}
	g.agentLogins() // only now, since some also hold settings to carry in
	g.agentFiles()
	g.findInnerSandbox()
	return nil
}

// agentSettings returns the row's, with the user's files in place of a pattern, and those above the project.
func (g *gatherer) agentSettings() (settings []agent.Setting) {
	add := func(s agent.Setting) {
		if !slices.ContainsFunc(settings, func(other agent.Setting) bool { return other.Path == s.Path }) {
			settings = append(settings, s)
		}
	}
	for _, setting := range g.Agent.Settings {
		dir, pattern := filepath.Split(setting.Path)
		if !strings.Contains(pattern, "*") {
			add(setting)
			continue
		}
		for _, path := range g.entries(g.agentPath(g.Agent.Agent, filepath.Clean(dir)), pattern) {
			g.learn(&g.memory.Told, "carried "+dir+filepath.Base(path))
		}
		for _, topic := range g.memory.Told { // with those that are gone, so that their copies go too
			path, carried := strings.CutPrefix(topic, "carried ")
			if carried && rule.MatchesName([]string{setting.Path}, path) {
				add(agent.Setting{Path: path})
			}
		}
	}
	for _, path := range g.above() {
		rest, inHome := strings.CutPrefix(path, g.User.RealHome.Path+"/")
		if inHome && document.Structured(path) {
			add(agent.Setting{Path: rest})
		}
	}
	return settings
}

func (g *gatherer) onHostPath(name string) bool {
	return slices.ContainsFunc(
		filepath.SplitList(g.Env["PATH"]),
		func(dir string) bool { return fspath.Exists(filepath.Join(dir, name)) },
	)
}

// agentLogins keeps every agent's real login and keys hidden under a shared parent. The exception
// is the agent that is started, if the user shares its very directory with it.
func (g *gatherer) agentLogins() {
	var lent []string
	if a := g.Agent; a != nil {
		for _, dir := range a.Dirs {
			place := a.Places[dir]
			if place.Exists &&
				(g.settings.Agent.Shared || slices.ContainsFunc(g.Shares, func(s Share) bool { return s.Path == place.Path })) {
				lent = append(lent, g.agentPath(a.Agent, dir))
			}
		}
	}
	for _, a := range g.Agents {
		for _, file := range a.Credentials() {
			for _, path := range slices.Compact([]string{filepath.Join(g.User.Home, file), g.agentPath(a, file)}) {
				if !fspath.WithinAny(path, lent) {
					g.addSecret(path, a.Name+"'s login", false)
				}
			}
		}
	}
}

// noteInstall speaks of an agent that the user may have installed with another command, in another home.
func (g *gatherer) noteInstall() {
	a := g.Agent
	if a.At != 0 || g.command[0] != a.Name || g.settings.Image.Base != "" {
		return
	}
	if !g.onHostPath(a.Name) {
		g.once(
			"install "+a.Name,
			a.Name+" is not on the host's PATH, and its home has nothing that other commands installed",
			"install it outside, or in its own home: asb --agent "+a.Name+" INSTALL-COMMAND",
		)
	}
}

// noteConfigDir tells one account of the agent's from another.
func (g *gatherer) noteConfigDir() {
	a := g.Agent
	dir := g.read.Place(g.agentPath(a.Agent, a.Dirs[0])).Path
	if dir == g.read.Place(g.read.InHome(a.Dirs[0])).Path {
		return
	}
	a.ConfigDir = dir
	usual, own := g.State.Login(a.Name, ""), g.State.Login(a.Account(), "")
	if fspath.Exists(usual) && !fspath.Exists(own) &&
		g.Home.Path == "" { // earlier releases kept one login, whichever directory it was made under
		g.Notices = append(g.Notices, hint.Notice{
			Text: fmt.Sprintf("%s has a login of its own for %s, and none yet", a.Name, dir),
			Hint: fmt.Sprintf(
				"log in; or, if the one that asb has is this account's: rm -r %[2]s && mv %[1]s %[2]s",
				text.Quote(usual),
				text.Quote(own),
			),
		})
	}
}

// Account names the agent together with its config directory.
func (a *Agent) Account() string {
	if a.ConfigDir == "" {
		return a.Name
	}
	return a.Name + "-" + store.Key(a.ConfigDir)
}

// agentPath returns where the user has a file of the agent's.
func (g *gatherer) agentPath(a agent.Agent, path string) string {
	return agent.RealPath(g.read, a, path)
}

func (g *gatherer) placeAgentPath(path string) {
	if place, ok := g.read.Genuine(g.agentPath(g.Agent.Agent, path)); !place.Exists || ok && !g.withheld(place.Path) {
		g.Agent.Places[path] = place
	}
}

func (g *gatherer) readAgentSetting(setting agent.Setting) {
	a, path := g.Agent, g.agentPath(g.Agent.Agent, setting.Path)
	if g.withheld(g.read.Place(path).Path) {
		return
	}
	content, ok := g.readOwn(path, maxAgentSettings)
	if !ok {
		return
	}
	if !document.Structured(setting.Path) {
		a.Texts[setting.Path] = content
		if filepath.Ext(path) == ".yml" {
			a.Texts[setting.Path] = agent.ScrubYAML(content)
		}
		if a.Texts[setting.Path] != content {
			g.once(
				"credentials "+path,
				"what looks like a credential in "+path+" is left out",
				"export it in its provider's variable, such as OPENAI_API_KEY, and "+a.Name+" gets a stand-in",
			)
		}
		return
	}
	doc, err := document.Parse(setting.Path, content)
	if err != nil {
		g.warn(fmt.Sprintf("%s is not carried in: %v", path, err), "")
		return
	}
	projects := g.ownProjects(doc.Table("projects"), setting.PerProject)
	doc = doc.Only(setting.Keys)
	if len(projects) > 0 {
		doc["projects"] = projects
	}
	if !setting.Env || a.takeVariables(setting.Path, doc) {
		a.Documents[setting.Path] = doc
	}
}

// ownProjects returns those keys of this project's entries. A linked work tree goes by its main one.
func (g *gatherer) ownProjects(all document.Document, keys []string) map[string]any {
	own := map[string]any{}
	for path := range all {
		main := func(r Repository) bool { return r.WorkTree == g.Project.Path && r.CommonDir == path+"/.git" }
		if keys != nil && (fspath.Within(path, g.Project.Path) || slices.ContainsFunc(g.Repositories, main)) &&
			all.Table(path) != nil {
			own[path] = map[string]any(all.Table(path).Only(keys))
		}
	}
	return own
}

// passed reports whether the user has said what becomes of a variable.
func (g *gatherer) passed(name string) bool {
	_, set := g.settings.Env.Set[name]
	return set || name != "" && rule.MatchesName(g.settings.Env.Allow, name) ||
		slices.ContainsFunc(g.settings.Secrets, func(s config.Secret) bool { return s.Env == name })
}

// brokers reports whether the planner deals with a variable: it is the agent's own, or a provider's key.
func (a *Agent) brokers(name string) bool {
	return rule.MatchesName(a.Env, name) ||
		slices.ContainsFunc(
			slices.Concat(a.Uses(), a.CustomProviders(a.Documents)),
			func(p agent.Provider) bool { return slices.Contains(p.Keys, name) },
		)
}

func letIn(name string) string {
	return fmt.Sprintf(
		"for one that is sent in a header: --secret %s@HOST; or to pass it as it is: asb allow-env %[1]s",
		name,
	)
}

// noteCredentials keeps those in a file of settings by name, and says once which are left out.
func (g *gatherer) noteCredentials(path string, doc document.Document) {
	a := g.Agent
	var names []string
	agent.Scrub(doc, func(f agent.Found) string {
		a.Variables[f.Name] = f.Value // where --secret looks for it
		a.Found = append(a.Found, f.Name)
		own := f.Name == f.Variable // the planner speaks of those that the agent's row names
		if !g.passed(f.Name) && !g.passed(f.Variable) && (own && !a.brokers(f.Name) || !own && len(f.Hosts()) == 0) {
			names = append(names, f.Name)
		}
		return f.Value
	})
	if len(names) > 0 {
		list := strings.Join(names, ", ")
		g.once(
			"credentials "+list,
			fmt.Sprintf("left out of %s, as they look like credentials: %s", path, list),
			letIn(names[0]),
		)
	}
}

// takeVariables reports whether the file holds anything else.
func (a *Agent) takeVariables(path string, doc document.Document) bool {
	dotenv := filepath.Ext(path) == ".env"
	if !dotenv {
		doc = doc.Table("env")
	}
	for name, value := range doc {
		if name != "" && !strings.ContainsAny(name, "=\x00") {
			a.Variables[name] = strings.ReplaceAll(fmt.Sprint(value), "\x00", "")
		}
	}
	return !dotenv
}

func (g *gatherer) projectSetting(setting agent.Setting) document.Document {
	path := filepath.Join(g.Project.Path, setting.Path)
	if g.withheld(path) {
		return nil
	}
	data, _ := nofollow.ReadFile(path, maxSettings)
	doc, _ := document.Parse(setting.Path, string(data))
	return doc
}

func (g *gatherer) findInnerSandbox() {
	a := g.Agent
	for _, setting := range a.Settings {
		if a.Sandbox.TurnedOn(a.Documents[setting.Path], setting.Path == a.Sandbox.File) {
			a.Sandboxed = true
			if g.settings.Agent.Shared {
				a.SandboxedBy = g.agentPath(a.Agent, setting.Path)
			}
		}
	}
	for _, setting := range a.Project {
		if a.Sandbox.TurnedOn(g.projectSetting(setting), false) {
			a.Sandboxed, a.SandboxedBy = true, "the project's "+setting.Path
		}
	}
	a.Sandboxed = a.Sandboxed || a.Sandbox.Default || agent.IsOn(g.Env[a.Sandbox.Env]) ||
		agent.IsOn(a.Variables[a.Sandbox.Env])
	if a.Sandboxed && (a.SandboxedBy == "" || a.At >= 0 && a.Sandbox.Args != nil) {
		g.once("sandbox "+a.Name, a.Name+"'s own sandbox is turned off: it cannot start inside asb's", "")
	}
}
