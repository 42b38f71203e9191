package known

import "asb/internal/lend/autoload"

// What each agent loads from a project with no one asking. A rule that lets it run a command without
// a question starts nothing by itself, so a change to one is named, and not held.

// FrontMatter returns the Autoload of skills, commands and subagents, which can bring hooks and servers.
func FrontMatter(names string) autoload.Row {
	const keys = "hooks mcpServers mcp_servers mcp-servers permissionMode executor"
	return autoload.Row{Names: names, Form: autoload.FrontMatter, Runs: keys}
}

func claudeAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".claude/settings{,.local}.json", Form: autoload.JSON,
			Harmless: `$schema model effortLevel outputStyle alwaysThinkingEnabled spinner* prefersReducedMotion
				language includeCoAuthoredBy attribution cleanupPeriodDays respectGitignore disabledMcpjsonServers
				skillOverrides permissions.allow permissions.ask permissions.deny permissions.additionalDirectories`,
		},
		{Names: `.claude/{hooks,plugins}/ .claude/scheduled_tasks.json .claude/skills/*/{hooks,bin,.claude-plugin}/`},
		FrontMatter(".claude/{skills,agents,commands}/"),
	}
}

func codexAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".codex/config.toml .codex/agents/*.toml", Form: autoload.TOML,
			Harmless: "model model_reasoning_* model_verbosity personality name description developer_instructions",
		},
		{Names: ".codex/hooks.json .codex/{hooks,environments}/ .agents/plugins/{,api_}marketplace.json"},
	}
}

func geminiAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".gemini/settings.json", Form: autoload.JSON,
			Harmless: `$schema ui output model ide privacy contextManagement context.fileName context.fileFiltering
				general.vimMode general.checkpointing`,
		},
		{Names: ".gemini/{hooks,extensions}/ .gemini/.env .gemini/sandbox*"},
		FrontMatter(".gemini/{agents,skills}/"),
	}
}

func qwenAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".qwen/settings.json", Form: autoload.JSON, Runs: "ui.statusLine",
			Harmless: `$schema $version ui output review model.name model.reasoningEffort general.language
				general.vimMode permissions.allow permissions.ask permissions.deny`,
			Replaced: true,
		},
		{Names: ".qwen/hooks/ .qwen/.env .qwen/sandbox*"},
		FrontMatter(".qwen/{agents,skills}/"),
	}
}

func aiderAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".aider.conf.yml", Form: autoload.YAML,
			Harmless: `model weak-model editor-model edit-format map-* *-color *-mode auto-commits attribute-*
				cache-prompts`,
		},
		{Names: ".aider.model.settings.yml"},
	}
}

func clineAutoloads() []autoload.Row {
	return []autoload.Row{{Names: ".clinerules/hooks/ .cline/{hooks,plugins}/"}}
}

func openCodeAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: "{,.opencode/}opencode.{json,jsonc}", Form: autoload.JSON,
			Harmless: `$schema model small_model logLevel username watcher snapshot compaction tool_output
				attachment layout autoupdate theme keybinds`,
		},
		{Names: "{,.opencode/}tui.{json,jsonc}", Form: autoload.JSON, Runs: "plugin plugins"},
		// It installs these at each start, and writes the file itself.
		{
			Names: ".opencode/package.json", Form: autoload.JSON, Replaced: true,
			Harmless: "name private type dependencies.@opencode-ai/plugin",
		},
		{Names: ".opencode/{plugin,tool}{,s}/"},
	}
}

func copilotAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".github/copilot/settings{,.local}.json .github/{mcp,lsp}.json", Form: autoload.JSON,
			Harmless: `$schema model effortLevel contextTier companyAnnouncements deniedUrls disabledMcpServers
				disabledSkills includeCoAuthoredBy mergeStrategy respectGitignore`,
		},
		{Names: ".github/{hooks,extensions}/"},
		FrontMatter(".github/{agents,skills}/"),
	}
}

func piAutoloads() []autoload.Row {
	return []autoload.Row{
		{
			Names: ".pi/{settings,mcp}.json", Form: autoload.JSON,
			Harmless: "default* enabledModels theme compaction retry terminal images markdown quietStartup",
		},
		{Names: ".pi/extensions/"},
	}
}
