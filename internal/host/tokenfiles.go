package host

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/document"
	"asb/internal/fspath"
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

	text    string
	ofAgent bool
}

// Masked returns the file with stand-ins, and its tokens.
func (f TokenFile) Masked(standIn func(string) string) (masked string, found []tokens.Token) {
	if f.ofAgent {
		return maskAgentSettings(f.Name, f.text, standIn)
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

// tokenFiles finds them in the project's settings that git does not track, and in the private home.
func (g *gatherer) tokenFiles() error {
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
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		for _, name := range slices.Concat(tokens.InProject(), ofAgents) {
			g.projectTokenFile(dir, name, slices.Contains(ofAgents, name))
		}
	}
	if g.Command.Kind != tool.Account {
		g.homeTokenFiles()
	}
	return nil
}

func (g *gatherer) projectTokenFile(dir, name string, ofAgent bool) {
	place := g.read.Place(filepath.Join(dir, name))
	path := place.Path
	if !place.Mode.IsRegular() || !place.Exists || !fspath.WithinAny(path, g.shared()) || g.withheld(path) ||
		g.Shown(path) || slices.ContainsFunc(g.Shares, func(s Share) bool { return s.Path == path }) {
		return
	}
	data, _ := nofollow.ReadFile(path, tokens.MaxSize)
	f := TokenFile{Path: path, Name: name, Foreign: g.read.MayHaveChanged(path), text: string(data), ofAgent: ofAgent}
	found := f.tokens()
	// A sandbox can make git track a file, but not with a content that it does not know.
	if len(found) == 0 || g.tracker.Has(path, data) {
		return
	}
	if g.tracker.Tracks(path) && !slices.Contains(g.memory.Sealed, path) {
		return
	}
	if g.addTokenFile(f, found) {
		g.learn(&g.memory.Sealed, path)
	}
}

func (g *gatherer) homeTokenFiles() {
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
func (g *gatherer) addTokenFile(f TokenFile, found []tokens.Token) bool {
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
