package view

import (
	"regexp"
	"testing"
)

func TestAgentsReadOnlyModeIsTakenOver(t *testing.T) {
	w := world(t)
	for settings, writes := range map[string]bool{
		"sandbox_mode = 'workspace-write'":                                                     true,
		"\ufeffsandbox_mode = \"read-only\"\r\n":                                               false,
		"default_permissions = ':read-only'":                                                   false,
		"profile = 'a'\n[profiles.a]\nsandbox_mode = 'read-only'":                              false,
		"default_permissions = 'a'\n[permissions.a]\nextends = ':workspace'":                   true,
		"default_permissions = 'a'\n[permissions.a.filesystem]\n':minimal' = 'read'":           false,
		"default_permissions = 'a'\n[permissions.a]\nextends = 'a'":                            false,
		"[permissions.unused.filesystem]\n':workspace_roots' = {'.' = 'read'}":                 true,
		"default_permissions = 'a'\npermissions.a.filesystem.':workspace_roots'.'.' = 'write'": true,
	} {
		w.Write("~/.codex/config.toml", settings)
		if result := as(w, "codex", "touch file"); writes {
			result.OK()
		} else {
			result.Fails().Has("read-only, as it is in codex's own sandbox")
		}
		w.Inside("touch file").OK()
	}
}

func TestAgentsDenialsAreTakenOver(t *testing.T) {
	w := world(t)
	for _, path := range []string{"private/a", "deep/b.secret", "fixed/c", "open", "~/elsewhere/d", ".env"} {
		w.Write(path, "text of "+path+"\n")
	}
	const script = "cat private/a deep/b.secret ~/elsewhere/d open .env; " +
		"touch fixed/c && echo changed; asb why example.com"
	const denials = `"filesystem": {"denyRead": ["./private", "~/"], "denyWrite": ["fixed", "~/elsewhere", ".env"]},
		"network": {"deniedDomains": ["example.com", "*.anthropic.com"]}}, "permissions": {"deny": ["Read(*.secret)"]}}`
	w.Write("~/.config/asb/config.yaml", "network: {allow: [example.com]}\n")
	w.Write(".claude/settings.json", `{"sandbox": {"enabled": false, `+denials)
	as(w, "claude", script).Has("text of private", "text of deep", "changed").Lacks("deny_list")
	w.Write(".claude/settings.json", `{"sandbox": {"enabled": true, `+denials)
	as(w, "claude", script).Has("text of open", "deny_list", "denies *.anthropic.com, and asb cannot").
		Lacks("text of private", "text of deep", "text of ~", "text of .env", "changed\n")

	w.Write("~/.codex/config.toml", `default_permissions = "a"
		[permissions.a]
		extends = ":workspace"
		filesystem = {":workspace_roots" = {"**/*.secret" = "deny", fixed = "read"}}
		network = {domains = {"**.example.com" = "deny", "example.com" = "deny"}}`)
	as(w, "codex", script).Has("text of private", "deny_list").Lacks("text of deep", "changed\n")
}

func TestAgentKeepsItsMemoryOfThisProject(t *testing.T) {
	w := world(t)
	own := "~/.claude/projects/" + regexp.MustCompile("[^A-Za-z0-9]").ReplaceAllString(w.Project, "-") + "/memory/"
	w.Write(own+"MEMORY.md", "ours, and @~/diary.md\n")
	w.Write("~/diary.md", "planted")
	w.Write("~/.claude/projects/-other/memory/MEMORY.md", "planted")
	const read = "cat ~/diary.md ~/.claude/projects/*/memory/*"
	as(w, "claude", read+"; echo learnt >>"+own+"MEMORY.md").Has("ours").Lacks("planted")
	as(w, "claude", read).Has("ours", "learnt")
	w.Host(read).Lacks("learnt")

	w.Write("~/.gemini/tmp/project-1/.project_root", w.Project)
	w.Write("~/.gemini/tmp/project-1/memory/MEMORY.md", "ours")
	w.Write("~/.gemini/tmp/project/.project_root", "/other/project")
	w.Write("~/.gemini/tmp/project/memory/MEMORY.md", "planted")
	as(w, "gemini", "cat ~/.gemini/tmp/*/memory/*").Has("ours").Lacks("planted")
}

func TestAgentKeepsItsLinkedPlugins(t *testing.T) {
	w := world(t)
	w.Write("~/dev/plugin/command.md", "a command")
	w.Write("~/dev/plugin/.env", "KEY=planted")
	w.Write("~/dev/copied/notes", "planted")
	dir := w.Path("~/dev/plugin")
	w.Write("~/.claude/plugins/known_marketplaces.json",
		`{"m": {"source": {"source": "directory", "path": "`+dir+`"}}}`)
	w.Write("~/.gemini/extensions/a/.gemini-extension-install.json", `{"type": "link", "source": "`+dir+`"}`)
	w.Write("~/.gemini/extensions/b/.gemini-extension-install.json",
		`{"type": "local", "source": "`+w.Path("~/dev/copied")+`"}`)
	for _, name := range []string{"claude", "gemini"} {
		as(w, name, "cat ~/dev/*/* ~/dev/plugin/.env; touch ~/dev/plugin/new").Fails().Has("a command").Lacks("planted")
	}
}

func TestClaudesOtherProviders(t *testing.T) {
	w := world(t)
	for variables, want := range map[string]string{
		"CLAUDE_CODE_USE_VERTEX=1 CLOUD_ML_REGION=eu":                     "aiplatform.eu.rep.googleapis.com",
		"CLAUDE_CODE_USE_VERTEX=1 VERTEX_REGION_CLAUDE_5_OPUS=asia-east1": "asia-east1-aiplatform.googleapis.com",
		"CLAUDE_CODE_USE_MANTLE=1 AWS_DEFAULT_REGION=eu-west-1":           "bedrock-mantle.eu-west-1.api.aws",
		"CLAUDE_CODE_USE_ANTHROPIC_AWS=1 AWS_REGION=us-west-2 ANTHROPIC_AWS_API_KEY=planted-0123456789": "sent to " +
			"[aws-external-anthropic.us-west-2.api.aws]",
	} {
		w.Host(variables + " asb exec --dry-run claude").OK().Has(want).Lacks("planted")
	}
}
