package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/rule"
)

// maxSettings is large because .claude.json also holds history.
const maxSettings = 64 << 20

// settingsToCarry returns the row's, with the user's files in place of a pattern, and those above the project.
func (f *finder) settingsToCarry() (settings []known.Setting) {
	add := func(s known.Setting) {
		if !slices.ContainsFunc(settings, func(other known.Setting) bool { return other.Path == s.Path }) {
			settings = append(settings, s)
		}
	}
	for _, setting := range slices.Concat(f.agent.Settings, f.memory()) {
		dir, pattern := filepath.Split(setting.Path)
		if !strings.Contains(pattern, "*") {
			add(setting)
			continue
		}
		var present []string
		for _, path := range f.Entries(f.real(filepath.Clean(dir)), pattern) {
			present = append(present, dir+filepath.Base(path))
		}
		for _, path := range f.EverCarried(present) { // with those that are gone, so that their copies go too
			if rule.MatchesName([]string{setting.Path}, path) {
				add(known.Setting{Path: path, Memory: setting.Memory})
			}
		}
	}
	for _, path := range f.above() {
		rest, inHome := strings.CutPrefix(path, f.RealHome+"/")
		if inHome && document.Structured(path) {
			add(known.Setting{Path: rest})
		}
	}
	return settings
}

func (f *finder) readSetting(setting known.Setting) {
	a, path := f.agent, f.real(setting.Path)
	content, ok := f.ReadUnlessWithheld(path, maxSettings)
	if !ok {
		return
	}
	if !document.Structured(setting.Path) {
		a.Texts[setting.Path] = content
		if filepath.Ext(path) == ".yml" {
			a.Texts[setting.Path] = ScrubYAML(content)
		}
		if a.Texts[setting.Path] != content {
			f.Once("credentials "+path, "what looks like a credential in "+path+" is left out",
				"export it in its provider's variable, such as OPENAI_API_KEY, and "+a.Name+" gets a stand-in")
		}
		return
	}
	doc, err := document.Parse(setting.Path, content)
	if err != nil {
		f.Warn(fmt.Sprintf("%s is not carried in: %v", path, err), "")
		return
	}
	projects := f.ownProjects(doc.Table("projects"), setting.PerProject)
	doc = doc.Only(setting.Keys)
	if len(projects) > 0 {
		doc["projects"] = projects
	}
	if !setting.Env || a.takeVariables(setting.Path, doc) {
		a.Documents[setting.Path] = doc
	}
}

// ownProjects returns those keys of this project's entries. A linked work tree goes by its main one.
func (f *finder) ownProjects(all document.Document, keys []string) map[string]any {
	own := map[string]any{}
	for path := range all {
		ours := fspath.Within(path, f.Project) || path+"/.git" == f.CommonDir
		if ours && keys != nil && all.Table(path) != nil {
			own[path] = map[string]any(all.Table(path).Only(keys))
		}
	}
	return own
}

// takeVariables reports whether the file holds anything else.
func (a *Started) takeVariables(path string, doc document.Document) bool {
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

func (f *finder) projectSetting(setting known.Setting) document.Document {
	path := filepath.Join(f.Project, setting.Path)
	if f.Withheld(path) {
		return nil
	}
	data, _ := nofollow.ReadFile(path, sight.MaxSettings)
	doc, _ := document.Parse(setting.Path, string(data))
	return doc
}

// findInnerSandbox says whether the agent would start a sandbox of its own, and whether asb can prevent that.
func (f *finder) findInnerSandbox() {
	a := f.agent
	for _, setting := range a.Settings {
		if a.Sandbox.TurnedOn(a.Documents[setting.Path], setting.Path == a.Sandbox.File) {
			a.Sandboxed = true
			if f.Settings.Agent.Shared {
				a.SandboxedBy = f.real(setting.Path)
			}
		}
	}
	for _, setting := range a.Project {
		if a.Sandbox.TurnedOn(f.projectSetting(setting), false) {
			a.Sandboxed, a.SandboxedBy = true, "the project's "+setting.Path
		}
	}
	a.Sandboxed = a.Sandboxed || a.Sandbox.Default || known.IsOn(f.Env[a.Sandbox.Env]) ||
		known.IsOn(a.Variables[a.Sandbox.Env])
	overridden := a.At >= 0 && a.Sandbox.Args != nil
	if a.Sandboxed && (a.SandboxedBy == "" || overridden) {
		f.Once("sandbox "+a.Name, a.Name+"'s own sandbox is turned off: it cannot start inside asb's", "")
	}
}
