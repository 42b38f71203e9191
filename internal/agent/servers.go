package agent

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/credential"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
	"asb/internal/tool"
)

// followSettings finds what the servers and hooks in a file of settings need. Relative paths start
// at dir. project names the file if it is the project's, and then nothing comes into view.
func (f *finder) followSettings(doc document.Document, dir, project string) {
	whose := f.agent.Name + "'s settings"
	if project != "" {
		whose = "the project's " + project
	}
	doc.Walk(func(table document.Document, key string) {
		for _, value := range table.Texts(key) {
			f.notePorts(key, value, whose)
			f.noteReference(key, value, whose)
		}
		words := Words(table, key)
		for i, word := range words {
			path := f.Expand(dir, word)
			if cwd := table.Text("cwd"); cwd != "" {
				path = f.Expand(f.Expand(dir, cwd), word)
			} else if !Loads(key) && !filepath.IsAbs(word) && !strings.HasPrefix(word, "~/") {
				continue
			}
			everyones := path == "/" || path == "/tmp" || fspath.WithinAny(path, []string{"/dev", "/proc"})
			switch {
			case everyones || !fspath.Exists(path):
			case project != "":
				f.leftOut(path, "named in "+whose, fromProject)
			case Loads(key):
				f.bring(path, f.movedTo(path), "named in "+whose)
			default:
				namedByOption := i > 0 && RunsIn(cmp.Or(table.Text("command"), words[0]), words[i-1])
				f.addRun(path, key == "cwd" || namedByOption)
			}
		}
	})
}

// movedTo returns where a file of the agent's directory appears in the home, or "".
func (f *finder) movedTo(path string) string {
	dir := f.agent.Dirs[0]
	if rest, ok := strings.CutPrefix(path, f.real(dir)+"/"); ok {
		return filepath.Join(dir, rest)
	}
	return ""
}

// addRun deals with a path in a command of the user's. A program comes with its package. Any other path is
// data, which only the user can decide to show.
func (f *finder) addRun(path string, runsIn bool) {
	a, reason := f.agent, f.agent.Name+"'s settings run it"
	place, genuine := f.Genuine(path)
	planted := f.MayHaveChanged(place.Path) && !f.sees(place.Path)
	switch {
	case runsIn && tool.IsPackage(place.Path):
		f.bring(path, "", reason)
	case !tool.IsScript(place):
		f.leftOut(path, "named in "+a.Name+"'s settings", "it is data, not a program")
	case !genuine || planted || f.Withheld(place.Path) || len(a.Scripts) == maxBrought:
		// Every time, since a guard hook whose script is missing fails open.
		f.Warn(fmt.Sprintf("%s's settings run %s, which is not in the sandbox's view", a.Name, path),
			"show it: "+hint.Save("--ro "+text.Quote(path)))
	default:
		a.Scripts = append(a.Scripts, place)
		// A virtual environment's python is a link that leads out of its package.
		for _, dir := range []string{f.Place(filepath.Dir(path)).Path, filepath.Dir(place.Path)} {
			if root := f.packageOf(dir); root != "" && !f.sees(root) {
				f.bring(root, "", "the package of a program that "+a.Name+"'s settings run")
			}
		}
	}
}

// packageOf returns the directory that holds what a program in dir loads, or "".
func (f *finder) packageOf(dir string) (root string) {
	if modules, ok := tool.ModulesAround(dir); ok {
		return modules
	}
	for dir := range fspath.Parents(filepath.Join(dir, "program")) {
		switch {
		case f.tooWide(dir):
			return root
		case tool.IsPackage(dir):
			return dir
		case fspath.Exists(filepath.Join(dir, "pyvenv.cfg")):
			root = dir
		}
	}
	return root
}

// notePorts speaks of a server on the host's loopback. The planner does so for a model's endpoint.
func (f *finder) notePorts(key, value, whose string) {
	named := func(s string) bool { return strings.Contains(strings.ToLower(key), s) }
	otherUse := slices.ContainsFunc([]string{"base_url", "baseurl", "proxy", "redirect"}, named)
	if otherUse || !strings.Contains(value, "://") {
		return
	}
	for _, word := range Split(value) {
		u, err := url.Parse(word)
		if err != nil {
			continue
		}
		h, err := rule.ParseHost(u.Host)
		if err == nil && h.Local() && h.Port != 0 && !slices.Contains(f.Settings.Network.HostPorts, h.Port) {
			f.Once("port "+u.Port(),
				fmt.Sprintf("%s, named in %s, is on the host, out of the sandbox's reach", u.Host, whose),
				"open it: asb grant --save --host-port "+u.Port())
		}
	}
}

// noteReference speaks of a credential that settings take from a variable which stays outside.
func (f *finder) noteReference(key, value, whose string) {
	name := known.Reference(value)
	if strings.HasSuffix(strings.TrimSuffix(key, "s"), "env_var") {
		name = value
	}
	if held := f.Env[name]; held != "" && credential.Holds(name, held) && !f.passed(name) && !f.agent.brokers(name) {
		f.Once("credentials "+name,
			fmt.Sprintf("%s, named in %s, is left out: it looks like a credential", name, whose), letIn(name))
	}
}
