package agent

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/document"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/rule"
)

// Limits are the restrictions of an agent's own sandbox, as its settings give them. They only take away,
// so a file counts whoever wrote it.
type Limits struct {
	ReadOnly            bool
	DenyRead, DenyWrite []string // absolute patterns
	DenyHosts           []string
}

// A layer is one file of an agent's settings.
type layer struct {
	document.Document
	root string // where its relative paths start
}

type limitReader struct {
	exposure.Reader
	Sandbox known.Sandbox
	project string
	Limits
}

// ReadLimits returns what the agent's own sandbox would forbid outside. args follow the agent's name.
func ReadLimits(read exposure.Reader, a known.Agent, project string, args []string) Limits {
	r := &limitReader{Reader: read, Sandbox: a.Sandbox, project: project}
	lifts := func(arg string) bool { return rule.MatchesName(strings.Fields(a.Sandbox.Limits.Lifted), arg) }
	if a.Sandbox.File == "" || slices.ContainsFunc(args, lifts) {
		return Limits{}
	}
	users, projects := r.usersLayer(RealPath(read, a, a.Sandbox.File), args), []layer(nil)
	for _, setting := range a.Project {
		projects = append(projects, layer{r.parse(filepath.Join(project, setting.Path)), project})
	}
	layers := append(projects, users)
	turnsOn := func(l layer) bool { return a.Sandbox.TurnedOn(l.Document, false) }
	if !a.Sandbox.Default && !slices.ContainsFunc(layers, turnsOn) {
		return Limits{}
	}
	for _, l := range layers {
		r.readLists(l)
		r.readRules(l)
		hasMode := slices.ContainsFunc(a.Sandbox.Keys, func(key string) bool { return l.Get(key) != nil })
		if name := l.Text(a.Sandbox.Limits.Profile); name != "" && !hasMode {
			r.readProfile(name, layers)
		}
	}
	return r.Limits
}

func (r *limitReader) parse(path string) document.Document {
	data, _ := nofollow.ReadFile(r.Place(path).Path, maxSettings)
	doc, _ := document.Parse(path, string(data)) // the agent does not start with a file that it cannot parse
	return doc
}

// usersLayer returns the user's settings, under those of the profile that is chosen.
func (r *limitReader) usersLayer(path string, args []string) layer {
	l := layer{document.Document{}, filepath.Dir(path)}
	l.Merge(nil, r.parse(path))
	chosen := l.Text("profile")
	for option := range strings.FieldsSeq(r.Sandbox.Limits.Choose) {
		for i, arg := range args {
			if name, ok := strings.CutPrefix(arg, option+"="); ok {
				chosen = name
			} else if i > 0 && args[i-1] == option {
				chosen = arg
			}
		}
	}
	if chosen != "" {
		l.Merge(nil, l.Table("profiles").Table(chosen))
		l.Merge(nil, r.parse(filepath.Join(l.root, chosen+".config.toml")))
	}
	return l
}

func (l layer) texts(keys string) (texts []string) {
	for key := range strings.FieldsSeq(keys) {
		texts = append(texts, document.Document{"": l.Get(key)}.Texts("")...)
	}
	return texts
}

// pattern makes a path of the settings absolute.
func (r *limitReader) pattern(root, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		root, path = r.Place(r.Home).Path, "."+path[1:]
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(rule.QuotePath(root), path)
}

func (r *limitReader) readLists(l layer) {
	keys := r.Sandbox.Limits
	for pair := range strings.FieldsSeq(keys.ReadOnly) {
		key, value, _ := strings.Cut(pair, "=")
		r.ReadOnly = r.ReadOnly || fmt.Sprint(l.Get(key)) == value
	}
	for _, path := range l.texts(keys.DenyRead) {
		r.DenyRead = append(r.DenyRead, r.pattern(l.root, path))
	}
	for _, path := range l.texts(keys.DenyWrite) {
		r.DenyWrite = append(r.DenyWrite, r.pattern(l.root, path))
	}
	r.DenyHosts = append(r.DenyHosts, l.texts(keys.DenyHosts)...)
}

// readRules reads paths as Claude Code's permissions have them: // is the root, / is where the settings
// are, and a bare name is at any depth in the project.
func (r *limitReader) readRules(l layer) {
	for _, text := range l.texts(r.Sandbox.Limits.Rules) {
		tool, path, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		host, isHost := strings.CutPrefix(path, "domain:")
		switch {
		case path == "":
			continue
		case strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//"):
			path = r.pattern(l.root, "."+path)
		case !strings.Contains(strings.TrimSuffix(path, "/"), "/") && path != "~/":
			path = r.pattern(r.project, "**/"+path)
		default:
			path = r.pattern(r.project, path)
		}
		switch {
		case tool == "Read":
			r.DenyRead = append(r.DenyRead, path)
		case tool == "Edit":
			r.DenyWrite = append(r.DenyWrite, path)
		case tool == "WebFetch" && isHost:
			r.DenyHosts = append(r.DenyHosts, host)
		}
	}
}

// readProfile reads one of Codex's profiles of permissions, with those that it extends.
func (r *limitReader) readProfile(name string, layers []layer) {
	access := map[string]string{} // by pattern; the profile's own entry wins over one that it extends
	note := func(pattern, mode string) { access[pattern] = cmp.Or(access[pattern], mode) }
	for seen := []string{""}; !slices.Contains(seen, name) && name[0] != ':'; {
		seen = append(seen, name)
		extends := ""
		for _, l := range layers {
			profile := l.Table("permissions").Table(name)
			r.readAccess(profile.Table("filesystem"), note)
			for host, action := range profile.Table("network").Table("domains") {
				if action == "deny" {
					r.DenyHosts = append(r.DenyHosts, host)
				}
			}
			extends = cmp.Or(extends, profile.Text("extends"))
		}
		name = extends
	}
	project := rule.QuotePath(r.project)
	writes := name == ":workspace" || name == ":danger-full-access"
	for _, pattern := range slices.Sorted(maps.Keys(access)) {
		switch mode := access[pattern]; {
		case strings.HasPrefix(project+"/", strings.TrimSuffix(pattern, "/")+"/"):
			writes = mode == "write" || (writes && pattern != project) // the project's own entry comes last
		case mode == "deny" || mode == "none":
			r.DenyRead = append(r.DenyRead, pattern)
		case mode == "read":
			r.DenyWrite = append(r.DenyWrite, pattern)
		}
	}
	r.ReadOnly = r.ReadOnly || !writes
}

func (r *limitReader) readAccess(filesystem document.Document, note func(pattern, mode string)) {
	for path := range filesystem {
		root := r.pattern(r.project, path)
		if path == ":workspace_roots" || path == ":project_roots" {
			root = rule.QuotePath(r.project)
		} else if strings.HasPrefix(path, ":") {
			continue
		}
		if mode := filesystem.Text(path); mode != "" {
			note(root, mode)
		}
		for below := range filesystem.Table(path) {
			note(filepath.Join(root, below), filesystem.Table(path).Text(below))
		}
	}
}
