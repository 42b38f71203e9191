// Package hostrun is the one table of the files in a project that something on the host runs or
// obeys, and whose change is therefore worth a warning. Paths are relative to the project.
package hostrun

import (
	"encoding/json"
	"path"
	"strings"
	"sync"

	agents "asb/internal/agent/known"
	tools "asb/internal/tool/known"
)

// A Group is the files that one kind of program acts on, at any depth of a project.
type Group struct {
	By    string
	Names []string // one that ends in a slash stands for everything under it
}

// Groups returns the table.
func Groups() []Group {
	ofAgents := strings.Fields(
		`.mcp.json AGENTS.md .agents/ .cursorrules .cursor/mcp.json .cursor/hooks.json .cursor/rules/
		.cursor/commands/ .cursor/skills/ .windsurfrules .windsurf/`,
	)
	for _, a := range agents.With(nil) {
		ofAgents = append(ofAgents, a.Runs...)
	}
	groups := []Group{
		{"direnv", []string{".envrc"}},
		{
			"your editor",
			strings.Fields(
				`.vscode/tasks.json .vscode/settings.json .vscode/launch.json .vscode/mcp.json .devcontainer.json
			.devcontainer/ .zed/tasks.json .zed/settings.json .exrc .nvim.lua .dir-locals.el`,
			),
		},
		{"an agent", ofAgents},
		{
			"a git hook",
			strings.Fields(".husky/ .githooks/ .pre-commit-config.yaml lefthook.yml .lefthook.yml lefthook-local.yml"),
		},
		{
			"CI",
			strings.Fields(
				`.github/workflows/ .github/actions/ .gitlab-ci.yml .circleci/ .buildkite/ .forgejo/workflows/ .gitea/workflows/
			.woodpecker/ .woodpecker.yml .drone.yml .travis.yml Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml`,
			),
		},
		{"the package manager", tools.Words(func(t tools.Toolchain) string { return t.Runs })},
		{"the package manager (package scripts)", []string{Manifest}},
		{"git, which may take its directory for a repository", []string{"HEAD"}},
		{"asb", []string{".asb.yaml"}},
	}
	for _, t := range tools.All() {
		groups = append(groups, Group{t.Name, strings.Fields(t.RunsUnasked)})
	}
	return groups
}

// Manifest is the file of which only a Part runs.
const Manifest = "package.json"

type row struct{ name, by string }

// index holds the table by the first part of each name in lower case, as every file of a project is looked up.
var index = sync.OnceValue(func() map[string][]row {
	rows := map[string][]row{}
	for _, group := range Groups() {
		for _, name := range group.Names {
			first, _, _ := strings.Cut(strings.ToLower(name), "/")
			rows[first] = append(rows[first], row{name, group.By})
		}
	}
	return rows
})

// By returns what acts on the file at rel, or "". With folds, the file system ignores case.
func By(rel string, folds bool) string { return lookUp(rel, false, folds) }

// Leads reports whether the host acts on a file at rel, or would by way of a symbolic link there: one
// in place of .vscode decides what .vscode/tasks.json is.
func Leads(rel string, folds bool) bool { return lookUp(rel, true, folds) != "" }

// ByLink is By for a symbolic link, in any case.
func ByLink(rel string) string { return lookUp(rel, true, true) }

func lookUp(rel string, link, folds bool) string {
	fold := func(name string) string {
		if folds {
			return strings.ToLower(name)
		}
		return name
	}
	for rest := fold(rel); rest != ""; {
		first, after, _ := strings.Cut(rest, "/")
		for _, r := range index()[strings.ToLower(first)] {
			name := fold(r.name)
			under := strings.HasSuffix(name, "/") && strings.HasPrefix(rest+"/", name)
			above := link && strings.HasPrefix(name, rest+"/")
			if rest == name || under || above {
				return r.by
			}
		}
		rest = after
	}
	return ""
}

// Part returns as much of a file's content as the host runs. That is all of it, but for a
// package.json: there it is the scripts, and "" if it has none. A change outside it needs no warning.
func Part(rel string, content []byte) string {
	if !strings.EqualFold(path.Base(rel), Manifest) {
		return string(content)
	}
	var fields map[string]json.RawMessage // a struct would take "Scripts" for "scripts"
	var scripts map[string]string
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &fields)
	if raw, ok := fields["scripts"]; ok {
		err = json.Unmarshal(raw, &scripts)
	}
	if err != nil {
		return string(content)
	}
	if len(scripts) == 0 {
		return ""
	}
	sorted, _ := json.Marshal(scripts)
	return string(sorted)
}
