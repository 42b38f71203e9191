package known

import (
	"slices"
	"strings"
	"sync"
)

// Providers returns the model providers that asb knows.
func Providers() []Provider {
	const (
		vertex     = "*-aiplatform.googleapis.com aiplatform.*.rep.googleapis.com" // the second for us and eu
		awsRegions = "AWS_REGION AWS_DEFAULT_REGION ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION"
	)
	return []Provider{
		{
			Name:    "anthropic",
			General: true,
			Hosts:   []string{"api.anthropic.com"},
			Keys: []string{
				"ANTHROPIC_API_KEY",
				"ANTHROPIC_AUTH_TOKEN",
				"CLAUDE_CODE_OAUTH_TOKEN",
				"AIDER_ANTHROPIC_API_KEY",
			},
			Endpoints: []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"},
			Headers:   "ANTHROPIC_CUSTOM_HEADERS",
		},
		{
			Name: "openai", General: true, Hosts: []string{"api.openai.com"},
			Keys:      []string{"OPENAI_API_KEY", "CODEX_API_KEY", "AIDER_OPENAI_API_KEY"},
			Endpoints: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE", "AIDER_OPENAI_API_BASE"},
		},
		{
			Name:    "google",
			General: true,
			Hosts:   []string{"generativelanguage.googleapis.com", "aiplatform.googleapis.com"},
			Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
			Endpoints: []string{
				"GOOGLE_GEMINI_BASE_URL",
				"GOOGLE_VERTEX_BASE_URL",
			},
			Regional: vertex, Regions: "GOOGLE_CLOUD_LOCATION",
		},
		{Name: "openrouter", General: true, Hosts: []string{"openrouter.ai"}, Keys: []string{"OPENROUTER_API_KEY"}},
		{Name: "mistral", General: true, Hosts: []string{"api.mistral.ai"}, Keys: []string{"MISTRAL_API_KEY"}},
		{Name: "groq", General: true, Hosts: []string{"api.groq.com"}, Keys: []string{"GROQ_API_KEY"}},
		{
			Name:  "copilot",
			Hosts: []string{"api.github.com", "*.githubcopilot.com"},
			Keys:  []string{"COPILOT_GITHUB_TOKEN"},
		},
		{
			Name:      "copilot-custom",
			Endpoints: []string{"COPILOT_PROVIDER_BASE_URL"},
			Headers:   "COPILOT_PROVIDER_HEADERS",
			Keys:      []string{"COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"},
		},
		{
			Name: "bedrock", If: "CLAUDE_CODE_USE_BEDROCK", Regional: "bedrock-runtime.*.amazonaws.com",
			Regions: awsRegions, Region: "us-east-1",
			Keys: []string{"AWS_BEARER_TOKEN_BEDROCK"}, Endpoints: []string{"ANTHROPIC_BEDROCK_BASE_URL"},
		},
		{
			Name: "mantle", If: "CLAUDE_CODE_USE_MANTLE", Regional: "bedrock-mantle.*.api.aws",
			Regions: awsRegions, Region: "us-east-1",
			Keys: []string{"AWS_BEARER_TOKEN_BEDROCK"}, Endpoints: []string{"ANTHROPIC_BEDROCK_MANTLE_BASE_URL"},
		},
		{
			Name: "anthropic-aws", If: "CLAUDE_CODE_USE_ANTHROPIC_AWS", Regional: "aws-external-anthropic.*.api.aws",
			Regions: awsRegions, Region: "us-east-1",
			Keys: []string{"ANTHROPIC_AWS_API_KEY"}, Endpoints: []string{"ANTHROPIC_AWS_BASE_URL"},
		},
		{
			Name: "anthropic-google", If: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
			Hosts: []string{"claude.googleapis.com"}, Endpoints: []string{"ANTHROPIC_GOOGLE_CLOUD_BASE_URL"},
		},
		{
			Name: "vertex", If: "CLAUDE_CODE_USE_VERTEX", Hosts: []string{"aiplatform.googleapis.com"},
			Regional: vertex, Regions: "CLOUD_ML_REGION VERTEX_REGION_*", Region: "us-east5",
			Endpoints: []string{"ANTHROPIC_VERTEX_BASE_URL"},
		},
		{
			Name:     "foundry",
			If:       "CLAUDE_CODE_USE_FOUNDRY",
			Regional: "*.services.ai.azure.com",
			Regions:  "ANTHROPIC_FOUNDRY_RESOURCE",
			Keys: []string{
				"ANTHROPIC_FOUNDRY_API_KEY",
				"ANTHROPIC_FOUNDRY_AUTH_TOKEN",
			},
			Endpoints: []string{"ANTHROPIC_FOUNDRY_BASE_URL"},
		},
		{
			Name:  "dashscope",
			Hosts: []string{"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com"},
			Keys:  []string{"DASHSCOPE_API_KEY"},
		},
		{Name: "cline", Hosts: []string{"api.cline.bot"}, Keys: []string{"CLINE_API_KEY"}},
		{Name: "opencode", Hosts: []string{"opencode.ai"}, Keys: []string{"OPENCODE_API_KEY"}},
	}
}

func anyProvider() (names []string) {
	for _, p := range Providers() {
		if p.General {
			names = append(names, p.Name)
		}
	}
	return names
}

// builtIn is the table. To add an agent, add a row here: everything else is derived.
var builtIn = sync.OnceValue(func() []Agent {
	return []Agent{claude(), codex(), gemini(), aider(), cline(), opencode(), copilot(), pi(), qwen()}
})

func claude() Agent {
	return Agent{
		Name:     "claude",
		Packages: []string{"@anthropic-ai/claude-code"},
		Hosts: []string{
			"claude.ai",
			"*.claude.ai",
			"platform.claude.com",
			"code.claude.com",
			"mcp-proxy.anthropic.com",
		},
		Telemetry: []string{"statsig.anthropic.com", "*.sentry.io", "*.datadoghq.com"},
		Env: []string{
			"ANTHROPIC_*",
			"CLAUDE_*",
			"DISABLE_*",
			"MAX_THINKING_TOKENS",
			"MAX_MCP_OUTPUT_TOKENS",
			"MCP_TIMEOUT",
			"BASH_*_TIMEOUT_MS",
			"AWS_REGION",
			"CLOUD_ML_REGION",
		},
		Providers: []string{"anthropic", "bedrock", "mantle", "anthropic-aws", "anthropic-google", "vertex", "foundry"},
		Runs:      "CLAUDE{,.local}.md .claude/{rules,output-styles,workflows}/ .claude-plugin/",
		Autoloads: claudeAutoloads(),
		Resume:    "-c --continue -r --resume",
		Installed: ".local/share/claude",
		Dirs:      []string{".claude"},
		DirEnv:    "CLAUDE_CONFIG_DIR",
		Transcripts: []string{
			".claude/projects/*/*.jsonl",
			".claude/projects/*/*/subagents/*.jsonl",
			".claude/projects/*/*/tool-results/*",
		},
		Settings: []Setting{
			{Path: ".claude/settings.json", Env: true},
			{Path: ".claude/CLAUDE.md"},
			{Path: ".claude/keybindings.json"},
			{
				Path: ".claude.json",
				Keys: []string{"hasCompletedOnboarding", "theme", "editorMode", "mcpServers"},
				PerProject: strings.Fields(`mcpServers
				disabledMcpServers enabledMcpjsonServers disabledMcpjsonServers hasClaudeMdExternalIncludesApproved`),
			},
		},
		Extras: []string{
			".claude/commands",
			".claude/agents",
			".claude/skills",
			".claude/rules",
			".claude/hooks",
			".claude/output-styles",
			".claude/plugins",
			".claude/local",
		},
		Links: []Link{
			{File: "plugins/known_marketplaces.json", Keys: "path installLocation"},
			{File: "plugins/installed_plugins.json", Keys: "installPath"},
		},
		Memory: ".claude/projects/{slug}/memory/*.md",
		Above:  "CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules .mcp.json",
		State: `projects sessions session-env shell-snapshots history.jsonl file-history todos tasks plans debug
			cache paste-cache statsig telemetry ide downloads stats-cache.json .claude.json .last-cleanup`,
		Note: Note{
			Files:    ".claude/CLAUDE.md",
			Args:     []string{"--append-system-prompt", "{text}"},
			Replaces: "--append-system-prompt",
		},
		Logins: []Login{
			{Path: ".claude/.credentials.json"},
			{
				Path: ".claude.json",
				Keys: []string{"oauthAccount", "primaryApiKey", "customApiKeyResponses", "hasCompletedOnboarding"},
			},
		},
		Secrets: ".claude.json.backup .claude/backups",
		Project: []Setting{{Path: ".claude/settings.json"}, {Path: ".claude/settings.local.json"}, {Path: ".mcp.json"}},
		Sandbox: Sandbox{
			File:  ".claude/settings.json",
			Keys:  []string{"sandbox.enabled"},
			Off:   false,
			Env:   "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB",
			Unset: []string{"env.CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"},
			Args: []string{
				"--settings",
				`{"sandbox":{"enabled":false},"env":{"CLAUDE_CODE_SUBPROCESS_ENV_SCRUB":"0"}}`,
			},
			Flags: []string{`*"sandbox"*"enabled":true*`, `*"sandbox"*"enabled": true*`},
			Limits: Limits{
				DenyRead: "sandbox.filesystem.denyRead", DenyWrite: "sandbox.filesystem.denyWrite",
				DenyHosts: "sandbox.network.deniedDomains", Rules: "permissions.deny",
			},
		},
		Set: []string{"DISABLE_AUTOUPDATER=1"}, // its install is read-only
	}
}

func codex() Agent {
	return Agent{
		Name:        "codex",
		Packages:    []string{"@openai/codex"},
		Hosts:       []string{"auth.openai.com", "chatgpt.com"},
		Telemetry:   []string{"ab.chatgpt.com", "*.sentry.io"},
		Env:         []string{"OPENAI_*", "CODEX_*"},
		Providers:   []string{"openai"},
		Runs:        "AGENTS.override.md .codex/{skills,rules,agents,prompts}/",
		Autoloads:   codexAutoloads(),
		Resume:      "resume",
		Dirs:        []string{".codex"},
		DirEnv:      "CODEX_HOME",
		Transcripts: []string{".codex/sessions/*/*/*/rollout-*"},
		Settings: Files(".codex",
			"config.toml *.config.toml AGENTS.md AGENTS.override.md hooks.json .env agents/*.toml"),
		Extras: []string{".codex/prompts", ".codex/rules", ".codex/skills/*", ".agents/skills"},
		State: `sessions archived_sessions history.jsonl session_index.jsonl log tmp .tmp cache shell_snapshots
			memories *.sqlite* version.json models_cache.json installation_id`,
		Note: Note{
			Files:    ".codex/AGENTS.override.md .codex/AGENTS.md",
			Args:     []string{"-c", "developer_instructions={quoted}"},
			Replaces: "developer_instructions",
		},
		Logins:  []Login{{Path: ".codex/auth.json"}},
		Secrets: ".codex/.env .codex/.credentials.json",
		Project: []Setting{{Path: ".codex/config.toml"}},
		Sandbox: Sandbox{
			File:    ".codex/config.toml",
			Keys:    []string{"sandbox_mode"},
			Off:     "danger-full-access",
			Default: true,
			Unset:   []string{"default_permissions"},
			Args:    []string{"-c", `sandbox_mode="danger-full-access"`},
			Flags: strings.Fields(
				`--approve-for-me --full-auto workspace-write read-only -s*workspace-write -s*read-only
					--sandbox=workspace-write --sandbox=read-only *sandbox_mode=*workspace-write*
					*sandbox_mode=*read-only*`,
			),
			Limits: Limits{
				ReadOnly: "sandbox_mode=read-only", Profile: "default_permissions", Choose: "-p --profile",
				Lifted: `danger-full-access -s*danger-full-access --sandbox=danger-full-access
					sandbox_mode=*danger-full-access* --yolo --dangerously-bypass-approvals-and-sandbox`,
			},
		},
	}
}

func gemini() Agent {
	return Agent{
		Name:        "gemini",
		Packages:    []string{"@google/gemini-cli"},
		Hosts:       []string{"cloudcode-pa.googleapis.com", "oauth2.googleapis.com", "www.googleapis.com/oauth2/"},
		Telemetry:   []string{"play.googleapis.com"},
		Env:         []string{"GEMINI_*", "GOOGLE_CLOUD_*", "GOOGLE_GENAI_USE_*", "OAUTH_CALLBACK_PORT"},
		Providers:   []string{"google"},
		Runs:        "GEMINI.md .gemini/system.md .gemini/{commands,policies}/",
		Autoloads:   geminiAutoloads(),
		Resume:      "-r --resume",
		Dirs:        []string{".gemini"},
		HomeEnv:     "GEMINI_CLI_HOME",
		Transcripts: []string{".gemini/tmp/*/chats/session-*"},
		Settings:    Files(".gemini", "settings.json keybindings.json GEMINI.md *.md .env"),
		Extras:      append(under(".gemini", "commands extensions skills agents policies hooks"), ".agents/skills"),
		Links:       []Link{{File: "extensions/*/.gemini-extension-install.json", Keys: "source"}},
		Memory:      ".gemini/tmp/{marked}/.project_root .gemini/tmp/{marked}/memory/*.md",
		Above:       "GEMINI.md",
		State:       "tmp history installation_id projects.json state.json trustedFolders.json trusted_hooks.json",
		Note: Note{
			Files:  ".gemini/GEMINI.md",
			Args:   []string{"--include-directories={dir}"},
			Name:   "GEMINI.md",
			Unless: "mcp extensions skills hooks",
		},
		Project: Files(".gemini", "settings.json"),
		Logins: []Login{
			{Path: ".gemini/oauth_creds.json"},
			{Path: ".gemini/google_accounts.json"},
			{Path: ".gemini/settings.json", Keys: []string{"security.auth.selectedType"}},
		},
		Secrets: ".gemini/.env .gemini/gemini-credentials.json .gemini/mcp-oauth-tokens.json",
		Sandbox: Sandbox{
			File: ".gemini/settings.json", Keys: []string{"security.toolSandboxing", "tools.sandbox"}, Off: false,
			Env: "GEMINI_SANDBOX", Flags: []string{"--sandbox", "--sandbox=true", "-s"},
		},
	}
}

func aider() Agent {
	return Agent{
		Name:      "aider",
		Packages:  []string{"aider-chat"},
		Hosts:     []string{"raw.githubusercontent.com"},
		Telemetry: []string{"*.posthog.com", "api.mixpanel.com"},
		Env:       []string{"AIDER_*"},
		Providers: anyProvider(),
		Autoloads: aiderAutoloads(),
		Resume:    "--restore-chat-history",
		Dirs:      []string{".aider"},
		Settings: []Setting{
			{Path: ".aider.conf.yml"},
			{Path: ".aider.model.settings.yml"},
			{Path: ".aider.model.metadata.json"},
		},
		State: "caches analytics.json installs.json",
		Note: Note{
			Env:    "AIDER_LOAD={script}",
			Script: "/read-only {file}\n",
		}, // --read would replace the user's own list
		Logins: []Login{{Path: ".aider/oauth-keys.env", Keys: []string{"OPENROUTER_API_KEY"}}},
	}
}

func cline() Agent {
	return Agent{
		Name:        "cline",
		Hosts:       []string{"app.cline.bot", "api.workos.com", "auth.openai.com", "chatgpt.com", "models.dev"},
		Telemetry:   []string{"data.cline.bot", "otel.cline.bot"},
		Env:         []string{"CLINE_*"},
		Providers:   append(anyProvider(), "cline"),
		Runs:        ".clinerules/ .cline/{skills,rules}/",
		Autoloads:   clineAutoloads(),
		Dirs:        []string{".cline"},
		DirEnv:      "CLINE_DIR",
		Transcripts: []string{".cline/data/sessions/*/*.json"},
		Settings: []Setting{
			{Path: ".cline/data/settings/cline_mcp_settings.json"},
			{Path: ".cline/data/settings/global-settings.json"},
			{Path: ".agents/AGENTS.md"},
		},
		Extras: slices.Concat(
			under(".cline", "rules hooks skills plugins workflows agents"),
			under("Documents/Cline", "Rules Hooks Workflows"),
			[]string{".agents/skills", "Cline/Rules"},
		),
		State:     "data/sessions data/db data/logs data/cache data/locks data/workspaces cron",
		Note:      Note{Files: ".agents/AGENTS.md"},
		Logins:    []Login{{Path: ".cline/data/settings/providers.json"}},
		KeepPorts: []uint16{25463}, // its hub, which takes commands
		Set:       []string{"CLINE_NO_AUTO_UPDATE=1"},
	}
}

func opencode() Agent {
	return Agent{
		Name:     "opencode",
		Packages: []string{"opencode-ai"},
		Hosts: []string{
			"*.opencode.ai",
			"models.dev",
			"auth.openai.com",
			"chatgpt.com",
			"api.githubcopilot.com",
			"mcp.exa.ai",
			"search.parallel.ai",
		},
		Env:       []string{"OPENCODE_*", "OPENCODE_SERVER_PASSWORD"}, // without it, its server would let anyone in
		Providers: append(anyProvider(), "opencode"),
		Runs:      ".opencode/{agent,command,skill}{,s}/",
		Autoloads: openCodeAutoloads(),
		Resume:    "-c --continue -s --session",
		Dirs:      []string{".config/opencode", ".local/share/opencode", ".cache/opencode"},
		Settings: append(Files(".config/opencode", "opencode.json opencode.jsonc config.json tui.json AGENTS.md"),
			Setting{Path: ".claude/CLAUDE.md"}),
		Extras: append(
			under(".config/opencode", "agent agents command commands plugin plugins tool tools skill skills themes"),
			".agents/skills",
			".claude/skills",
		),
		State: "node_modules package.json package-lock.json bun.lock .gitignore",
		Note: Note{ // it reads Claude Code's instructions only if it has none of its own
			Files: ".config/opencode/AGENTS.md .claude/CLAUDE.md .config/opencode/AGENTS.md",
			Env:   `OPENCODE_CONFIG_CONTENT={"instructions":["{file}"]}`,
		},
		Project:   Files("", "opencode.json opencode.jsonc"),
		Logins:    []Login{{Path: ".local/share/opencode/auth.json"}, {Path: ".local/share/opencode/mcp-auth.json"}},
		Callbacks: []uint16{1455},
		Set:       []string{"OPENCODE_DISABLE_AUTOUPDATE=1"},
	}
}

func copilot() Agent {
	return Agent{
		Name:        "copilot",
		Packages:    []string{"@github/copilot"},
		Hosts:       []string{"github.com"},
		Env:         []string{"COPILOT_*"},
		Providers:   []string{"copilot", "copilot-custom"},
		Runs:        ".github/copilot-instructions.md .github/{instructions,prompts}/",
		Autoloads:   copilotAutoloads(),
		Resume:      "--resume --continue",
		Dirs:        []string{".copilot"},
		DirEnv:      "COPILOT_HOME",
		Transcripts: []string{".copilot/session-state/*/events.jsonl", ".copilot/session-state/*/workspace.yaml"},
		Settings: []Setting{
			{
				Path: ".copilot/settings.json",
			},
			{Path: ".copilot/mcp-config.json"},
			{Path: ".copilot/copilot-instructions.md"},
			{Path: ".copilot/providers.json"},
			{Path: ".copilot/lsp-config.json"},
			{Path: ".copilot/hooks/*.json"},
			{Path: ".copilot/config.json", Keys: []string{"model", "theme", "banner"}},
		},
		Extras: append(under(".copilot", "agents skills hooks/* instructions installed-plugins"), ".agents/skills"),
		State:  "session-state session-store.db* logs pkg ide command-history-state.json permissions-config.json",
		Note: Note{
			Files: ".copilot/copilot-instructions.md",
			Env:   "COPILOT_CUSTOM_INSTRUCTIONS_DIRS={dir}",
			Name:  "asb.instructions.md",
		},
		Project: Files("", ".mcp.json .github/copilot/settings.json .github/copilot/settings.local.json"),
		Logins: []Login{{Path: ".copilot/config.json", Keys: []string{
			"copilot_tokens",
			"logged_in_users",
			"last_logged_in_user",
			"copilotTokens",
			"authTokens",
			"loggedInUsers",
			"lastLoggedInUser",
		}}},
		Secrets: ".copilot/providers.json",
		Sandbox: Sandbox{
			File:  ".copilot/settings.json",
			Keys:  []string{"sandbox.enabled"},
			Off:   false,
			Flags: []string{"--sandbox"},
		},
	}
}

func pi() Agent {
	return Agent{
		Name:        "pi",
		Packages:    []string{"@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent"},
		Hosts:       []string{"pi.dev", "claude.ai", "platform.claude.com", "auth.openai.com", "chatgpt.com"},
		Env:         []string{"PI_*"},
		Providers:   anyProvider(),
		Runs:        ".pi/",
		Autoloads:   piAutoloads(),
		Resume:      "-c --continue -r --resume --session",
		Dirs:        []string{".pi/agent"},
		DirEnv:      "PI_CODING_AGENT_DIR",
		Transcripts: []string{".pi/agent/sessions/*/*.jsonl"},
		Settings: Files(
			".pi/agent",
			`settings.json keybindings.json mcp.json models.json AGENTS.md AGENTS.override.md CLAUDE.md SYSTEM.md
				APPEND_SYSTEM.md`,
		),
		Extras: append(under(".pi/agent", "extensions skills prompts themes npm git bin/*"), ".agents/skills"),
		Above:  "AGENTS.override.md AGENTS.md CLAUDE.md",
		State:  "sessions trust.json models-store.json",
		Note: Note{
			Files:  ".pi/agent/AGENTS.override.md .pi/agent/AGENTS.md .pi/agent/CLAUDE.md .pi/agent/AGENTS.md",
			Args:   []string{"--extension", "{script}"},
			Unless: "install remove uninstall update list config mcp auth",
			// --append-system-prompt would replace the user's APPEND_SYSTEM.md.
			Script: `export default pi => pi.on("before_agent_start", ` +
				`e => ({systemPrompt: e.systemPrompt + "\n\n" + {quoted}}))`,
		},
		Logins:  []Login{{Path: ".pi/agent/auth.json"}, {Path: ".pi/agent/mcp-auth.json"}},
		Project: Files(".pi", "settings.json mcp.json"),
	}
}

func qwen() Agent {
	return Agent{
		Name:        "qwen",
		Packages:    []string{"@qwen-code/qwen-code"},
		Hosts:       []string{"chat.qwen.ai", "portal.qwen.ai"},
		Telemetry:   []string{"*.rum.aliyuncs.com"},
		Env:         []string{"QWEN_*", "OPENAI_MODEL", "ANTHROPIC_MODEL", "GEMINI_MODEL"},
		Providers:   append(anyProvider(), "dashscope"),
		Runs:        ".qwen/ QWEN.md",
		Autoloads:   qwenAutoloads(),
		Resume:      "-c --continue -r --resume",
		Dirs:        []string{".qwen"},
		DirEnv:      "QWEN_HOME",
		Transcripts: []string{".qwen/projects/*/chats/*.jsonl"},
		Settings:    append(Files(".qwen", "QWEN.md *.md .env"), Setting{Path: ".qwen/settings.json", Env: true}),
		Extras: append(under(".qwen", "commands skills agents rules hooks extensions/* output-styles locales"),
			".agents/skills"),
		Links:  []Link{{File: "extensions/*/.qwen-extension-install.json", Keys: "source"}},
		Memory: ".qwen/projects/{slug}/memory/*.md",
		Above:  "QWEN.md AGENTS.md",
		State: `projects tmp debug ide memories plans todos file-history installation_id tip_history.json
			trustedFolders.json`,
		Note: Note{
			Files:    ".qwen/QWEN.md",
			Args:     []string{"--append-system-prompt", "{text}"},
			Replaces: "--append-system-prompt",
			Unless:   "mcp extensions auth hooks channel serve",
		},
		Logins:  []Login{{Path: ".qwen/oauth_creds.json"}},
		Secrets: ".qwen/.env .qwen/mcp-oauth-tokens.json",
		Project: Files("", ".qwen/settings.json .mcp.json"),
		Sandbox: Sandbox{
			File:  ".qwen/settings.json",
			Keys:  []string{"tools.sandbox"},
			Off:   false,
			Unset: []string{"tools.executionSandbox"},
			Env:   "QWEN_SANDBOX",
			Flags: []string{"--sandbox", "--sandbox=true", "-s"},
		},
	}
}
