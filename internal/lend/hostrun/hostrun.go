// Package hostrun is the one table of the files in a project that something on the host runs or
// obeys, and whose change is therefore worth a warning. Paths are relative to the project.
package hostrun

import (
	"encoding/json"
	"path"
	"runtime"
	"strings"
	"sync"

	"asb/internal/agent"
	"asb/internal/tool"
)

// A Group is the files that one kind of program acts on, at any depth of a project.
type Group struct {
	By    string
	Names []string // one that ends in a slash stands for everything under it
}

// Groups returns the table.
func Groups() []Group {
	agents := strings.Fields(
		`.mcp.json AGENTS.md .agents/ .cursorrules .cursor/mcp.json .cursor/hooks.json .cursor/rules/
		.cursor/commands/ .cursor/skills/ .windsurfrules .windsurf/`,
	)
	for _, a := range agent.All() {
		agents = append(agents, a.Runs...)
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
		{"an agent", agents},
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
		{"the package manager", tool.Words(func(t tool.Toolchain) string { return t.Runs })},
		{"the package manager (package scripts)", []string{Manifest}},
		{"git, which may take its directory for a repository", []string{"HEAD"}},
		{"asb", []string{".asb.yaml"}},
	}
	for _, t := range tool.All() {
		groups = append(groups, Group{t.Name, strings.Fields(t.RunsUnasked)})
	}
	return groups
}

// Manifest is the file of which only a Part runs.
const Manifest = "package.json"

type row struct{ name, by string }

// index holds the table by the first part of each name, as every file of a project is looked up.
var index = sync.OnceValue(func() map[string][]row {
	rows := map[string][]row{}
	for _, group := range Groups() {
		for _, name := range group.Names {
			first, _, _ := strings.Cut(fold(name), "/")
			rows[first] = append(rows[first], row{fold(name), group.By})
		}
	}
	return rows
})

// fold makes names equal that the system's usual file system takes for the same.
func fold(name string) string {
	if runtime.GOOS == "darwin" {
		return strings.ToLower(name)
	}
	return name
}

// By returns what acts on the file at rel, or "".
func By(rel string) string { return lookUp(rel, false) }

// ByLink is By for a symbolic link: one in place of .vscode decides what .vscode/tasks.json is.
func ByLink(rel string) string { return lookUp(rel, true) }

func lookUp(rel string, link bool) string {
	for rest := fold(rel); rest != ""; {
		first, after, _ := strings.Cut(rest, "/")
		for _, r := range index()[first] {
			under := strings.HasSuffix(r.name, "/") && strings.HasPrefix(rest+"/", r.name)
			if rest == r.name || under || link && strings.HasPrefix(r.name, rest+"/") {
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
	if fold(path.Base(rel)) != Manifest {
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
