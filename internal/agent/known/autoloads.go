package known

import "asb/internal/rule"

// What each agent loads from a project with no one asking. A rule that lets it run a command without
// a question starts nothing by itself, so a change to one is named, and not held.

// FrontMatter returns the Autoload of skills, commands and subagents, which can bring hooks and servers.
func FrontMatter(names string) rule.Autoload {
	const keys = "hooks mcpServers mcp_servers mcp-servers permissionMode executor"
	return rule.Autoload{Names: names, Form: rule.FrontMatter, Runs: keys}
}

func claudeAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".claude/settings{,.local}.json", Form: rule.JSON,
			Harmless: `$schema model effortLevel outputStyle alwaysThinkingEnabled spinner* prefersReducedMotion
				language includeCoAuthoredBy attribution cleanupPeriodDays respectGitignore disabledMcpjsonServers
				skillOverrides permissions.allow permissions.ask permissions.deny permissions.additionalDirectories`,
		},
		{Names: `.claude/{hooks,plugins}/ .claude/scheduled_tasks.json .claude/skills/*/{hooks,bin,.claude-plugin}/`},
		FrontMatter(".claude/{skills,agents,commands}/"),
	}
}

func codexAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".codex/config.toml .codex/agents/*.toml", Form: rule.TOML,
			Harmless: "model model_reasoning_* model_verbosity personality name description developer_instructions",
		},
		{Names: ".codex/hooks.json .codex/{hooks,environments}/ .agents/plugins/{,api_}marketplace.json"},
	}
}

func geminiAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".gemini/settings.json", Form: rule.JSON,
			Harmless: `$schema ui output model ide privacy contextManagement context.fileName context.fileFiltering
				general.vimMode general.checkpointing`,
		},
		{Names: ".gemini/{hooks,extensions}/ .gemini/.env .gemini/sandbox*"},
		FrontMatter(".gemini/{agents,skills}/"),
	}
}

func qwenAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".qwen/settings.json", Form: rule.JSON, Runs: "ui.statusLine",
			Harmless: `$schema $version ui output review model.name model.reasoningEffort general.language
				general.vimMode permissions.allow permissions.ask permissions.deny`,
			Replaced: true,
		},
		{Names: ".qwen/hooks/ .qwen/.env .qwen/sandbox*"},
		FrontMatter(".qwen/{agents,skills}/"),
	}
}

func aiderAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".aider.conf.yml", Form: rule.YAML,
			Harmless: `model weak-model editor-model edit-format map-* *-color *-mode auto-commits attribute-*
				cache-prompts`,
		},
		{Names: ".aider.model.settings.yml"},
	}
}

func clineAutoloads() []rule.Autoload {
	return []rule.Autoload{{Names: ".clinerules/hooks/ .cline/{hooks,plugins}/"}}
}

func openCodeAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: "{,.opencode/}opencode.{json,jsonc}", Form: rule.JSON,
			Harmless: `$schema model small_model logLevel username watcher snapshot compaction tool_output
				attachment layout autoupdate theme keybinds`,
		},
		{Names: "{,.opencode/}tui.{json,jsonc}", Form: rule.JSON, Runs: "plugin plugins"},
		// It installs these at each start, and writes the file itself.
		{
			Names: ".opencode/package.json", Form: rule.JSON, Replaced: true,
			Harmless: "name private type dependencies.@opencode-ai/plugin",
		},
		{Names: ".opencode/{plugin,tool}{,s}/"},
	}
}

func copilotAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".github/copilot/settings{,.local}.json .github/{mcp,lsp}.json", Form: rule.JSON,
			Harmless: `$schema model effortLevel contextTier companyAnnouncements deniedUrls disabledMcpServers
				disabledSkills includeCoAuthoredBy mergeStrategy respectGitignore`,
		},
		{Names: ".github/{hooks,extensions}/"},
		FrontMatter(".github/{agents,skills}/"),
	}
}

func piAutoloads() []rule.Autoload {
	return []rule.Autoload{
		{
			Names: ".pi/{settings,mcp}.json", Form: rule.JSON,
			Harmless: "default* enabledModels theme compaction retry terminal images markdown quietStartup",
		},
		{Names: ".pi/extensions/"},
	}
}
