package hostrun

import (
	"strings"
	"testing"
)

func TestWhatCountsAsRun(t *testing.T) {
	for _, c := range []struct{ name, harmless, runs string }{
		{
			".vscode/tasks.json", `{"tasks":[{"label":"a","command":"x"},]} // by name`,
			`{"tasks":[{"command":"x","runOptions":{"RUNON":"FolderOpen"}}]}`,
		},
		{
			".vscode/settings.json", `{"editor.tabSize":2,"[go]":{"editor.defaultFormatter":"a"},"some.thing":true}`,
			`{"some.extension.path":"./x"}`,
		},
		{".vscode/settings.json", `{"files":{"exclude":{"a":true}}}`, `{"chat.tools.autoApprove":true}`},
		{"a.code-workspace", `{"folders":[{"path":"."}]}`, `{"tasks":{"tasks":[{"command":"x"}]}}`},
		{".zed/tasks.json", `[{"label":"a"}]`, `[{"hooks":["create_worktree"]}]`},
		{".devcontainer/a/devcontainer.json", `{"image":"a"}`, `{"initializeCommand":"x"}`},
		{".claude/settings.local.json", `{"permissions":{"allow":["Bash(ls)"]}}`, `{"statusLine":{"command":"x"}}`},
		{".claude/settings.json", "\ufeff{\"model\":\"a\"}\r\n", `{"aKeyOfNextYear":"x"}`},
		{".claude/skills/a/SKILL.md", "---\ndescription: a: b\n---\nhooks: x", "---\n\"hoo\\x6bs\": x\n---\n"},
		{".claude/agents/a.md", "hooks", "---\ndescription: a: b\nhooks: x\n---\n"},
		{".mcp.json", `{"mcpServers":{}}`, `{"mcpServers":{"a":{"command":"x"}}}`},
		{".codex/config.toml", `model = "a"`, "[mcp_servers.a]\ncommand = 'x'"},
		{".qwen/settings.json", `{"ui":{"theme":"a"}}`, `{"ui":{"statusLine":{"command":"x"}}}`},
		{"mise.toml", "[tools]\nnode = ['22', 'lts']\n[tasks.a]\nrun = 'x'", "[hooks]\nenter = 'x'"},
		{".config/mise/conf.d/a.toml", "[tools]\ngo = '1'", "[tools]\n'npm:x' = '1'"},
		{".mise.ci.local.toml", "min_version = '1'", "[tools]\nnode = {version = '1', postinstall = 'x'}"},
		{"mise/config.toml", "# nothing", "[tools]\nnode = '{{exec(command=1)}}'"},
		{".tool-versions", "# mine\nnodejs 22.1.0 system\r\n", "nodejs path:bin"},
		{"rust-toolchain.toml", "[toolchain]\nchannel = \"1.80\"", "[toolchain]\npath = \"/x\""},
		{"lefthook-local.yaml", "colors: false", "a: &a {run: x}\npre-commit: {jobs: [*a]}"},
		{".config/lefthook.toml", "min_version = '1'", "extends = ['x']"},
		{"lefthook.yml", "# nothing", "colors: false\n---\npre-commit: x"},
		{".npmrc", "save-exact=true\n; git=x", "save-exact=true\rgit=./x"},
		{".yarnrc", "lastUpdateCheck 1", `yarn-path "x.js"`},
		{".yarnrc.yml", "nodeLinker: pnp", "yarnPath: x.js"},
		{"pnpm-workspace.yaml", "packages: [a]\nallowBuilds: {a: true}", "dangerouslyAllowAllBuilds: true"},
		{".pnpmfile.mjs", "", "// code"},
		{"bunfig.toml", "[install]\nexact = true", "preload = ['x']"},
		{".cargo/config", "[build]\njobs = 2", "[build]\nrustc-wrapper = 'x'"},
		{".mvn/jvm.config", "", "-Xmx1g -javaagent:x"},
		{".mcp.json", "", "not JSON"},
	} {
		for _, name := range []string{c.name, "deep/" + c.name} {
			if runs := Unasked(name, []byte(c.harmless)); runs != "" {
				t.Errorf("%s: %q runs %q", name, c.harmless, runs)
			}
			if Unasked(name, []byte(c.runs)) == "" {
				t.Errorf("%s: %q runs nothing", name, c.runs)
			}
		}
	}
}

func TestOnlyAChangeToWhatRunsIsOne(t *testing.T) {
	runs := func(text string) string { return Unasked(".claude/settings.json", []byte(text)) }
	const saved = "// mine\n{\"model\":\"a\",\r\n\"env\":{\"B\":\"2\",\"A\":\"1\"}}"
	if runs(`{"env":{"A":"1","B":"2"}}`) != runs(saved) {
		t.Error("the same settings differ")
	}
	for _, pair := range [][2]string{
		{`{"hooks":["a","b"]}`, `{"hooks":["b","a"]}`}, {`{"env":{"A":"1"}}`, `{"env.A":"1"}`},
		{`{"hooks":[{"a":"1"},{"b":"2"}]}`, `{"hooks":[{"a":"1","b":"2"}]}`},
	} {
		if runs(pair[0]) == runs(pair[1]) {
			t.Errorf("%s and %s are taken for the same", pair[0], pair[1])
		}
	}
	task := func(command string) string {
		return Unasked(".vscode/tasks.json", []byte(`{"tasks":[{"dependsOn":"b","runOptions":{"runOn":"folderOpen"}},
			{"label":"b","command":"`+command+`"}]}`))
	}
	if task("x") == task("y") {
		t.Error("a task that one on opening depends on does not count")
	}
}

func TestWhatTheUserRunsByNameIsOnlyNamed(t *testing.T) {
	for name := range strings.FieldsSeq(`package.json .envrc CLAUDE.md .claude/skills/a/run.sh .github/workflows/a.yml
		.vscode/launch.json setup.py .husky/pre-commit`) {
		if By(name, false) == "" || Loaded(name, false) {
			t.Errorf("%s: run by %q, loaded: %v", name, By(name, false), Loaded(name, false))
		}
	}
}

func TestOnlyScriptsAndHooksOfAManifestCount(t *testing.T) {
	part := func(text string) string { return Part("a/package.json", []byte(text)) }
	reordered := "\ufeff{\"version\":\"2\",\r\n\"scripts\":{\"b\":\"2\",\"a\":\"1\"}}"
	if part(`{"scripts":{"a":"1","b":"2"}}`) != part(reordered) {
		t.Error("the same scripts differ")
	}
	if part(`{"name":"a","packageManager":"pnpm@10.1.0+sha512.ab"}`) != "" || part(`{"scripts":{}}`) != "" {
		t.Error("no scripts are something")
	}
	if part(`{"scripts":{"a":"1"},"Scripts":{}}`) == "" || part(`{"scripts":1}`) == part(`{"scripts":2}`) {
		t.Error("scripts can be hidden")
	}
	if part(`{"packageManager":"yarn@https://example.com/y.js"}`) == "" || part(`{"lint-staged":{"*":"x"}}`) == "" {
		t.Error("what a manager or a hook runs is not named")
	}
}

func FuzzUnasked(f *testing.F) {
	f.Add(`{"hooks":[{"a":1}]}`)
	f.Add("---\nhooks: &a [1]\nb: *a\n---")
	f.Fuzz(func(t *testing.T, content string) {
		const names = ".mcp.json mise.toml lefthook.yml .npmrc .tool-versions .claude/agents/a.md"
		for name := range strings.FieldsSeq(names) {
			if first := Unasked(name, []byte(content)); first != Unasked(name, []byte(content)) {
				t.Errorf("%s: the same content runs two things", name)
			}
		}
	})
}
