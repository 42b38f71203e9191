package hostrun

import (
	"strings"

	agents "asb/internal/agent/known"
	"asb/internal/lend/autoload"
	tools "asb/internal/tool/known"
)

// A Group is the files that one kind of program acts on, at any depth of a project.
type Group struct {
	By string
	// Named lists, as an autoload.Row does, the files that it runs only when asked to, that it asks about
	// itself, or that it obeys as text.
	Named     string
	Autoloads []autoload.Row
}

// Groups returns the table, with what the agents and the toolchains add to it. An agent that the
// user defines names no files of a project.
func Groups() []Group {
	groups := []Group{
		editors(), otherAgents(), hookManagers(),
		{By: "direnv", Named: ".envrc"},
		{By: "CI", Named: `.github/{workflows,actions}/ .gitlab-ci.yml .circleci/ .buildkite/
			.{forgejo,gitea}/workflows/ .woodpecker/ .woodpecker.yml .drone.yml
			.travis.yml Jenkinsfile {azure,bitbucket}-pipelines.yml`},
		{By: "the package manager (package scripts)", Named: Manifest},
		{By: "git, which may take its directory for a repository", Named: "HEAD"},
		{By: "asb", Named: ".asb.yaml"},
	}
	for _, a := range agents.With(nil) {
		groups = append(groups, Group{"an agent", a.Runs, a.Autoloads})
	}
	for _, t := range tools.All() {
		by := "the package manager"
		if t.Name == "mise" || t.Name == "asdf" {
			by = t.Name
		}
		groups = append(groups, Group{by, t.Runs, t.Autoloads})
	}
	return groups
}

func editors() Group {
	// Every extension adds keys of its own, and many of those name a program.
	const looks = `editor files search explorer workbench window diffEditor emmet cSpell todo-tree git.branch* scm
		*].editor *].files *script.preferences *script.format js/ts.preferences js/ts.format eslint.validate
		eslint.probe eslint.rules eslint.workingDirectories stylelint.validate css scss less json.schemas yaml.schemas
		python.analysis python.testing.*Args tailwindCSS.class* tailwindCSS.experimental.classRegex
		tailwindCSS.includeLanguages java.compile.nullAnalysis java.configuration.updateBuildConfiguration`
	const switchesThatRun = "chat task security terminal mcp github.copilot *runOn*"
	var looksOfWorkspace string
	for key := range strings.FieldsSeq(looks) {
		looksOfWorkspace += " settings." + key
	}
	return Group{
		By:    "your editor",
		Named: ".vscode/launch.json .devcontainer/ .nvim.lua .nvimrc .dir-locals{,-2}.el",
		Autoloads: []autoload.Row{
			{Names: ".vscode/tasks.json", Form: autoload.JSON, Runs: "*runOn", Whole: true},
			{
				Names: ".vscode/settings.json", Form: autoload.JSON,
				Runs: switchesThatRun, Harmless: looks, Switches: true,
			},
			{Names: ".vscode/mcp.json", Form: autoload.JSON, Harmless: "$schema"},
			{Names: "*.code-workspace", Form: autoload.JSON, Harmless: "folders extensions launch" + looksOfWorkspace},
			{
				Names: "{.,.devcontainer/,.devcontainer/*/}devcontainer.json", Form: autoload.JSON,
				Runs: "initializeCommand",
			},
			{Names: ".zed/tasks.json", Form: autoload.JSON, Runs: "*hooks", Whole: true},
			{Names: ".zed/settings.json", Form: autoload.JSON, Switches: true, Harmless: `file_types
				file_scan_exclusions
				format_on_save soft_wrap languages.*.format_on_save languages.*.soft_wrap`},
			{Names: ".helix/{languages,config}.toml", Form: autoload.TOML, Harmless: "theme", Switches: true},
			{Names: ".idea/{startup,watcherTasks}.xml {.,_}exrc"},
		},
	}
}

// otherAgents is the files that several agents read, and those of agents that asb has no row for.
func otherAgents() Group {
	return Group{
		By: "an agent",
		Named: `AGENTS.md .agents/ .cursorrules .cursor/{rules,commands,skills}/ .windsurfrules .windsurf/ .roomodes
			.kiro/steering/`,
		Autoloads: []autoload.Row{
			{
				Names: `.mcp.json .lsp.json .cursor/{hooks,mcp,worktrees,cli,sandbox,permissions}.json .roo/mcp.json
					.{windsurf,devin}/hooks{,.v1}.json .devin/config{,.local}.json .kiro/settings/{mcp,lsp}.json`,
				Form: autoload.JSON, Harmless: "$schema version",
			},
			{Names: ".cursor/hooks/ .kiro/{hooks,agents}/ .roo/tools/"},
			agents.FrontMatter(".agents/skills/"),
		},
	}
}

// hookManagers leaves a hooks directory, such as husky's, to git/protect, which knows if git uses it.
func hookManagers() Group {
	const lefthook = "{lefthook,.lefthook,.config/lefthook}{,-local}"
	const lefthookLooks = "$schema min_version output colors no_tty skip_lfs assert_lefthook_installed"
	return Group{
		By:    "a git hook",
		Named: ".husky/ .githooks/ {,.}simple-git-hooks.{cjs,js,mjs,json}",
		Autoloads: []autoload.Row{
			{Names: lefthook + ".{yml,yaml}", Form: autoload.YAML, Harmless: lefthookLooks},
			{Names: lefthook + ".{json,jsonc}", Form: autoload.JSON, Harmless: lefthookLooks},
			{Names: lefthook + ".toml", Form: autoload.TOML, Harmless: lefthookLooks},
			{Names: "{.lefthook,.config/lefthook}{,-local}/"},
			{
				Names: ".pre-commit-config.{yaml,yml}", Form: autoload.YAML,
				Harmless: "ci fail_fast minimum_pre_commit_version files exclude",
			},
			{Names: "prek.toml .lintstagedrc{,.json,.yaml,.yml} {.lintstagedrc,lint-staged.config}.{,m,c}{js,ts}"},
		},
	}
}
