package host

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
	"asb/internal/tool"
	"asb/internal/tool/tokens"
)

// A TokenFile is one that a tool needs, and that holds credentials. A sandbox gets a copy with stand-ins.
type TokenFile struct {
	Path    string
	Name    string // from the project's directory that holds it, or from the home
	InHome  bool   // the private one
	Carried string // with InHome: what asb had last carried there
	Foreign bool   // a sandbox may have written it, so its tokens may be anyone's

	text   string
	syntax syntax
}

// A syntax says whose file it is.
type syntax int

const (
	ofTool syntax = iota
	ofAgent
	ofGit
)

// Masked returns the file with stand-ins, and its tokens.
func (f TokenFile) Masked(standIn func(string) string) (masked string, found []tokens.Token) {
	switch f.syntax {
	case ofAgent:
		return maskAgentSettings(f.Name, f.text, standIn)
	case ofGit:
		return maskGitConfig(f.text, standIn)
	}
	placed := tokens.Placed(f.Name, f.text)
	if f.InHome { // what was carried in is a stand-in already, and one with no host is left to work
		carried := tokens.Placed(f.Name, f.Carried)
		placed = slices.DeleteFunc(placed, func(t tokens.Token) bool {
			return slices.ContainsFunc(carried, func(c tokens.Token) bool { return c.Value == t.Value })
		})
	}
	if len(placed) == 0 && f.Name == "auth.json" {
		return f.text, nil // some other program's
	}
	return tokens.Mask(f.text, placed, !f.InHome, standIn)
}

func (f TokenFile) tokens() []tokens.Token {
	_, found := f.Masked(func(string) string { return "stand-in" })
	return found
}

func maskGitConfig(content string, standIn func(string) string) (masked string, found []tokens.Token) {
	config, _ := git.ParseConfig(content)
	for _, c := range config.Credentials() {
		found = append(found, tokens.Token{Value: c.Value, Hosts: c.Hosts()})
	}
	return config.Masked(standIn).String(), found
}

func maskAgentSettings(name, content string, standIn func(string) string) (masked string, found []tokens.Token) {
	doc, err := document.Parse(name, content)
	if err != nil {
		return tokens.Mask(content, nil, true, standIn)
	}
	variables := doc.Table("env")
	agent.Scrub(doc, func(c agent.Found) string {
		hosts := c.Hosts()
		if c.Name == c.Variable {
			hosts = agent.ProviderHosts(c.Variable, variables)
		}
		found = append(found, tokens.Token{Value: c.Value, Hosts: hosts})
		return standIn(c.Value)
	})
	masked, _ = doc.Format(name)
	return masked, found
}

// A tokenSearch finds the TokenFiles, once all that is hidden is known.
type tokenSearch struct{ *gatherer }

// run looks in the project's settings that git does not track, and in the private home.
func (g tokenSearch) run() error {
	var ofAgents []string
	for _, a := range g.Agents {
		for _, setting := range a.Project {
			ofAgents = append(ofAgents, setting.Path)
		}
	}
	ofAgents = slices.Compact(slices.Sorted(slices.Values(append(ofAgents, ".cursor/mcp.json", ".vscode/mcp.json"))))
	dirs := []string{g.Project.Path, g.Project.Cwd}
	for _, share := range g.Shares {
		dirs = append(dirs, share.Path)
	}
	for _, path := range g.Survey.FindIn(g.shared(), survey.Lookalike) {
		if slices.Contains(tokens.InProject(), filepath.Base(path)) {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	syntaxOf := func(name string) syntax {
		if name == gitConfigName {
			return ofGit
		} else if slices.Contains(ofAgents, name) {
			return ofAgent
		}
		return ofTool
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, name := range slices.Concat(tokens.InProject(), ofAgents) {
			g.projectTokenFile(filepath.Join(dir, name), name, syntaxOf(name))
		}
	}
	for _, path := range g.otherGitConfigs() {
		g.projectTokenFile(path, gitConfigName, ofGit)
	}
	for _, entry := range slices.Clone(g.memory.Covered) { // a sandbox may have removed the link that led to it
		name, path, _ := strings.Cut(entry, ":")
		g.projectTokenFile(path, name, syntaxOf(name))
	}
	if g.Command.Kind != tool.Account {
		g.homeTokenFiles()
	}
	return nil
}

const gitConfigName = ".git/config"

// otherGitConfigs returns the files in view that may be a config of git's, and that have no private copy.
func (g tokenSearch) otherGitConfigs() (paths []string) {
	for _, dir := range slices.Concat(g.Nested, g.shared()) {
		paths = append(paths, filepath.Join(dir, gitConfigName))
	}
	for _, r := range g.Repositories {
		for _, control := range r.Controls {
			paths = append(paths, control.Path)
		}
	}
	return paths
}

func (g tokenSearch) projectTokenFile(at, name string, as syntax) {
	place := g.read.Place(at)
	path := place.Path
	if !place.Exists || !place.Mode.IsRegular() {
		return
	}
	inGitDir := func(r Repository) bool { return fspath.Within(path, r.CommonDir) }
	private := func(r Repository) bool { return path == filepath.Join(r.CommonDir, "config") }
	inView := fspath.WithinAny(path, g.shared()) || slices.ContainsFunc(g.Repositories, inGitDir)
	asked := g.Shown(path) || slices.ContainsFunc(g.Shares, func(s Share) bool { return s.Path == path })
	if !inView || asked || g.withheld(path) || g.hasStandIns(path) || slices.ContainsFunc(g.Repositories, private) {
		return
	}
	data, _ := nofollow.ReadFile(path, tokens.MaxSize)
	f := TokenFile{Path: path, Name: name, Foreign: g.read.MayHaveChanged(path), text: string(data), syntax: as}
	found := f.tokens()
	// A sandbox can make git track a file, but not with a content that it does not know.
	if len(found) == 0 || g.tracker.Has(path, data) {
		return
	}
	if g.tracker.Tracks(path) && !slices.Contains(g.memory.Covered, name+":"+path) {
		return
	}
	if g.addTokenFile(f, found) {
		g.learn(&g.memory.Covered, name+":"+path)
	}
}

func (g tokenSearch) homeTokenFiles() {
	home := filepath.Join(g.State.Home(g.HomeKey()), "home")
	if g.Agent != nil {
		home = filepath.Join(filepath.Dir(home), "agents", g.Agent.Account())
	}
	for _, name := range tokens.InHome() {
		data, _ := nofollow.ReadFile(filepath.Join(home, name), tokens.MaxSize)
		if len(data) == 0 || g.Shown(filepath.Join(g.User.Home, name)) {
			continue
		}
		carried, _ := nofollow.ReadFile(filepath.Join(home, ".asb", "carried", name), tokens.MaxSize)
		f := TokenFile{
			Path: filepath.Join(home, name), Name: name, InHome: true, Carried: string(carried), Foreign: true,
			text: string(data),
		}
		if f.text == f.Carried {
			continue
		}
		if found := f.tokens(); len(found) > 0 {
			g.addTokenFile(f, found)
		}
	}
}

// addTokenFile says once what becomes of the file. It reports whether the sandbox gets stand-ins.
func (g tokenSearch) addTokenFile(f TokenFile, found []tokens.Token) bool {
	name, show := g.relative(f.Path), g.ShowFlag(f.Path)
	if f.InHome {
		name, show = "~/"+f.Name, g.ShowFlag(filepath.Join(g.User.Home, f.Name))
	}
	if g.Platform == plan.Darwin {
		g.Once("tokens "+f.Path, "commands can read the tokens in "+name+": on macOS asb cannot put stand-ins there",
			"to hide the file: asb block-path "+text.Quote(name))
		g.readable = append(g.readable, f.Path)
		return false
	}
	g.TokenFiles = append(g.TokenFiles, f)
	if slices.ContainsFunc(found, func(t tokens.Token) bool { return len(t.Hosts) == 0 }) {
		g.Once("tokens "+f.Path, name+" is read-only inside, and has a stand-in for a credential whose host "+
			"asb cannot tell", "name it, with the same value in a variable: --secret NAME@HOST; or: "+show)
	}
	return true
}

// HomeKey returns the path by which the project's homes are kept. The worktrees of a repository share them.
func (f Facts) HomeKey() string {
	for _, r := range f.Repositories {
		if r.WorkTree == f.Project.Path && r.Outside {
			return strings.TrimSuffix(r.CommonDir, "/.git")
		}
	}
	return f.Project.Path
}
