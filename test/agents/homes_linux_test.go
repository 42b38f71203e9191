package agents

import "strings"

// A home is what a practised user has set up for one agent. Each MARK-… in it must reach the model.
type home struct {
	files   map[string]string
	skills  []string // directories in which a skill is linked
	args    []string
	env     []string
	hook    bool   // its settings run the hook
	servers string // the MCP servers whose tools the model must be offered
}

func skill(name string) string {
	return "---\nname: " + name + "\ndescription: MARK-SKILL-" + strings.ToUpper(name) + "\n---\nDo it.\n"
}

// The server and the hook work only if the rest of their package is there.
const (
	serverScript = `const {tool} = require('../lib'), name = process.argv[2];
require('readline').createInterface({input: process.stdin}).on('line', line => {
	const {id, method, params} = JSON.parse(line);
	const result = {
		initialize: {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name, ` +
		`version: '1'}},
		'tools/list': {tools: [tool(name)]}, ping: {},
	}[method];
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ` +
		`...result ? {result} : {error: {code: -32601, message: 'unknown'}}}));
});`
	serverLibrary = `exports.tool = name => ({name: 'probe_' + name, description: 'A probe.', ` +
		`inputSchema: {type: 'object', properties: {}}});
exports.ran = () => require('fs').writeFileSync('hook-ran', '');`
)

// homes returns them by agent. HOME and PROJECT in a file stand for those directories.
func homes() map[string]home {
	server := func(name string) string {
		return `"` + name + `": {"command": "node", "args": ["HOME/tools/bin/server.js", "` + name + `"]}`
	}
	const hook = `"hooks": {"SessionStart": [{"hooks": [{"type": "command", ` +
		`"command": "node HOME/guard/bin/hook.js"}]}]}`
	const importing = "MARK-USER\n@style.md\n"
	return map[string]home{
		"claude": {
			hook:    true,
			servers: "user local project above",
			skills:  []string{"~/.claude/skills"},
			files: map[string]string{
				"~/.claude/CLAUDE.md":     importing + "@~/notes/far.md\n",
				"~/.claude/style.md":      "MARK-IMPORT\n",
				"~/notes/far.md":          "MARK-FAR @deep.md\n",
				"~/notes/deep.md":         "MARK-DEEP\n",
				"~/code/CLAUDE.md":        "MARK-ABOVE\n",
				"~/.claude/rules/go.md":   "MARK-RULE\n",
				"~/.claude/settings.json": `{"enableAllProjectMcpServers": true, ` + hook + `}`,
				"~/.claude.json": `{"mcpServers": {` + server(
					"user",
				) + `}, "projects": {"PROJECT": {"mcpServers": {` + server("local") + `}}}}`,
				".mcp.json":        `{"mcpServers": {` + server("project") + `}}`,
				"~/code/.mcp.json": `{"mcpServers": {` + server("above") + `}}`,
			},
		},
		"codex": {
			hook: true, servers: "user", skills: []string{"~/.codex/skills", "~/.agents/skills"},
			args: []string{"-p", "work", "--dangerously-bypass-hook-trust"},
			files: map[string]string{
				"~/.codex/AGENTS.override.md": "MARK-USER\n",
				"~/.codex/AGENTS.md":          "Overridden.\n",
				"~/.codex/hooks.json":         "{" + hook + "}",
				"~/.codex/work.config.toml":   "developer_instructions = 'MARK-PROFILE'\nmodel = 'mock'\n",
				"~/.codex/config.toml": "sandbox_mode = 'danger-full-access'\n[mcp_servers.user]\n" +
					"command = 'node'\nargs = ['HOME/tools/bin/server.js', 'user']\nrequired = true\n",
			},
		},
		"gemini": {
			hook:    true,
			servers: "user project",
			skills:  []string{"~/.gemini/skills", "~/.agents/skills"},
			env:     []string{"GEMINI_CLI_TRUST_WORKSPACE=true"},
			files: map[string]string{
				"~/.gemini/GEMINI.md":        "MARK-USER\n@./more/style.md\n",
				"~/.gemini/more/style.md":    "MARK-IMPORT\n",
				"~/.gemini/agents/helper.md": "---\nname: helper\ndescription: MARK-AGENT\n---\nHelp.\n",
				"~/.gemini/settings.json": `{"security": {"auth": {"selectedType": "gemini-api-key"}}, ` +
					`"mcpServers": {` + server("user") + `}, ` + hook + `}`,
				".gemini/settings.json": `{"mcpServers": {` + server("project") + `}}`,
			},
		},
		"cline": {servers: "user", skills: []string{"~/.cline/skills", "~/.agents/skills"}, files: map[string]string{
			"~/.cline/rules/go.md":                           "MARK-RULE\n",
			"~/Documents/Cline/Rules/old.md":                 "MARK-DOCUMENTS\n",
			"~/.agents/AGENTS.md":                            "MARK-USER\n",
			"~/.cline/data/settings/cline_mcp_settings.json": `{"mcpServers": {` + server("user") + `}}`,
		}},
		"opencode": {
			servers: "user",
			skills:  []string{"~/.config/opencode/skills", "~/.claude/skills", "~/.agents/skills"},
			files: map[string]string{
				"~/.claude/CLAUDE.md": "MARK-USER\n",
				"~/notes/far.md":      "MARK-FAR\n",
				"~/.config/opencode/config.json": `{"instructions": ["~/notes/far.md"], ` +
					`"mcp": {"user": {"type": "local", "command": ["node", "HOME/tools/bin/server.js", "user"]}}}`,
			},
		},
		"copilot": {
			hook:    true,
			servers: "user",
			skills:  []string{"~/.copilot/skills", "~/.agents/skills"},
			files: map[string]string{
				"~/.copilot/copilot-instructions.md":         "MARK-USER\n",
				"~/.copilot/instructions/go.instructions.md": "MARK-RULE\n",
				"~/.copilot/settings.json":                   "{}",
				"~/.copilot/mcp-config.json":                 `{"mcpServers": {` + server("user") + `}}`,
				"~/.copilot/hooks/mine.json": `{"version": 1, ` +
					`"hooks": {"sessionStart": [{"type": "command", "bash": "node HOME/guard/bin/hook.js"}]}}`,
			},
		},
		"pi": {servers: "user", skills: []string{"~/.pi/agent/skills", "~/.agents/skills"}, files: map[string]string{
			"~/.pi/agent/CLAUDE.md":        "MARK-USER\n",
			"~/.pi/agent/APPEND_SYSTEM.md": "MARK-SYSTEM\n",
			"~/code/AGENTS.md":             "MARK-ABOVE\n",
			"~/.pi/agent/settings.json":    `{"skills": ["~/notes/named"]}`,
			"~/notes/named/SKILL.md":       skill("named"),
			"~/.pi/agent/mcp.json": `{"mcpServers": {` + strings.Replace(server("user"), "{", `{"exposure": "direct", `,
				1) + `}}`,
		}},
		"qwen": {
			hook:    true,
			servers: "user",
			skills:  []string{"~/.qwen/skills", "~/.agents/skills"},
			env:     []string{"QWEN_CODE_LEGACY_MCP_BLOCKING=1"},
			files: map[string]string{
				"~/.qwen/QWEN.md": importing, "~/.qwen/style.md": "MARK-IMPORT\n",
				"~/.qwen/settings.json": `{"mcpServers": {` + server("user") + `}, ` + hook + `}`,
			},
		},
	}
}
