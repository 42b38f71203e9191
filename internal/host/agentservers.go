package host

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/rule"
	"asb/internal/text"
)

// followSettings finds what the servers and hooks in a file of settings need. Relative paths start
// at dir. project names the file if it is the project's, and then nothing comes into view.
func (g *gatherer) followSettings(doc document.Document, dir, project string) {
	whose := g.Agent.Name + "'s settings"
	if project != "" {
		whose = "the project's " + project
	}
	doc.Walk(func(table document.Document, key string) {
		for _, value := range table.Texts(key) {
			g.notePorts(key, value, whose)
			g.noteReference(key, value, whose)
		}
		words := agent.Words(table, key)
		for i, word := range words {
			path := g.read.Expand(dir, word)
			if cwd := table.Text("cwd"); cwd != "" {
				path = g.read.Expand(g.read.Expand(dir, cwd), word)
			} else if !agent.Loads(key) && !filepath.IsAbs(word) && !strings.HasPrefix(word, "~/") {
				continue
			}
			switch {
			case !fspath.Exists(path) || fspath.WithinAny(path, []string{"/dev", "/proc"}) || path == "/" || path == "/tmp":
			case project != "":
				g.leftOut(path, "named in "+whose, fromProject)
			case agent.Loads(key):
				g.bring(path, g.movedTo(path), "named in "+whose)
			default:
				g.addRun(
					path,
					key == "cwd" || i > 0 && agent.RunsIn(cmp.Or(table.Text("command"), words[0]), words[i-1]),
				)
			}
		}
	})
}

// movedTo returns where a file of the agent's directory appears in the home, or "".
func (g *gatherer) movedTo(path string) string {
	dir := g.Agent.Dirs[0]
	if rest, ok := strings.CutPrefix(path, g.agentPath(g.Agent.Agent, dir)+"/"); ok {
		return filepath.Join(dir, rest)
	}
	return ""
}

// addRun deals with a path in a command of the user's. A program comes with its package. Any other path is
// data, which only the user can decide to show.
func (g *gatherer) addRun(path string, runsIn bool) {
	a, reason := g.Agent, g.Agent.Name+"'s settings run it"
	place, genuine := g.read.Genuine(path)
	script := place.Mode.IsRegular() &&
		(place.Mode&0o111 != 0 || slices.Contains(strings.Fields(".sh .bash .py .js .mjs .cjs .ts .rb .pl .jq .jar .php"), filepath.Ext(path)))
	switch {
	case runsIn && IsPackage(place.Path):
		g.bring(path, "", reason)
	case !script:
		g.leftOut(path, "named in "+a.Name+"'s settings", "it is data, not a program")
	case !genuine || g.withheld(place.Path) || len(a.Scripts) == maxBrought || g.read.MayHaveChanged(place.Path) && !g.agentSees(place.Path):
		// Every time, since a guard hook whose script is missing fails open.
		g.warn(
			fmt.Sprintf("%s's settings run %s, which is not in the sandbox's view", a.Name, path),
			"show it: --ro "+text.Quote(path),
		)
	default:
		a.Scripts = append(a.Scripts, place)
		// A virtual environment's python is a link that leads out of its package.
		for _, dir := range []string{g.read.Place(filepath.Dir(path)).Path, filepath.Dir(place.Path)} {
			if root := g.packageOf(dir); root != "" && !g.agentSees(root) {
				g.bring(root, "", "the package of a program that "+a.Name+"'s settings run")
			}
		}
	}
}

// packageOf returns the directory that holds what a program in dir loads, or "".
func (g *gatherer) packageOf(dir string) (root string) {
	if before, _, ok := strings.Cut(dir+"/", "/node_modules/"); ok {
		return before + "/node_modules"
	}
	for dir := range fspath.Parents(filepath.Join(dir, "program")) {
		switch {
		case g.tooWide(dir):
			return root
		case IsPackage(dir):
			return dir
		case fspath.Exists(filepath.Join(dir, "pyvenv.cfg")):
			root = dir
		}
	}
	return root
}

// notePorts speaks of a server on the host's loopback. The planner does so for a model's endpoint.
func (g *gatherer) notePorts(key, value, whose string) {
	name := strings.ToLower(key)
	if !strings.Contains(value, "://") ||
		slices.ContainsFunc(
			[]string{"base_url", "baseurl", "proxy", "redirect"},
			func(s string) bool { return strings.Contains(name, s) },
		) {
		return
	}
	for _, word := range agent.Split(value) {
		u, err := url.Parse(word)
		if err != nil {
			continue
		}
		h, err := rule.ParseHost(u.Host)
		if err == nil && h.Local() && h.Port != 0 && !slices.Contains(g.settings.Network.HostPorts, h.Port) {
			g.once(
				"port "+u.Port(),
				fmt.Sprintf("%s, named in %s, is on the host, out of the sandbox's reach", u.Host, whose),
				"open it: --host-port "+u.Port(),
			)
		}
	}
}

// noteReference speaks of a credential that settings take from a variable which stays outside.
func (g *gatherer) noteReference(key, value, whose string) {
	name := agent.Reference(value)
	if strings.HasSuffix(strings.TrimSuffix(key, "s"), "env_var") {
		name = value
	}
	if held := g.Env[name]; held != "" && credential.Holds(name, held) && !g.passed(name) && !g.Agent.brokers(name) {
		g.once(
			"credentials "+name,
			fmt.Sprintf("%s, named in %s, is left out: it looks like a credential", name, whose),
			letIn(name),
		)
	}
}
