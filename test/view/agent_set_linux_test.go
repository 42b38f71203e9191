package view

import (
	"os"
	"testing"

	"asb/test/harness"
)

// withDefinedAgent has the agent mine, which runs its argument as a script.
func withDefinedAgent(t *testing.T) *harness.World {
	w := world(t)
	w.Write("~/.config/asb/config.yaml", "agent: {define: [{name: mine, dirs: [.mine], dir_env: MINE_DIR}]}")
	w.Write("~/bin/mine", "#!/bin/sh\nexec sh -c \"$1\"\n")
	w.Host("chmod +x ~/bin/mine").OK()
	w.Env = append(w.Env, "PATH="+w.Path("~/bin")+":"+os.Getenv("PATH"))
	return w
}

func TestADefinedAgentThatJoinsGetsASnapshot(t *testing.T) {
	w := withDefinedAgent(t)
	w.Write("a.txt", "work")
	w.Asb("start").OK()
	t.Cleanup(func() { w.Asb("stop") })
	w.Host("asb sh mine 'rm a.txt' && test ! -e a.txt && asb undo --yes && cat a.txt").OK().Has("work")
}

func TestNoAgentsStateIsSuggested(t *testing.T) {
	w := withDefinedAgent(t)
	for _, dir := range []string{"lib", ".mine", "moved-mine", "moved-claude"} {
		w.Write("~/"+dir+"/history", "private")
	}
	const look = `MINE_DIR=~/moved-mine CLAUDE_CONFIG_DIR=~/moved-claude asb exec --trace -- sh -c \
		'cd; cat lib/history .mine/history moved-mine/history moved-claude/history' 2>&1 | grep -e --ro`
	w.Host(look).Has("lib/history").Lacks("mine", "claude")
}

func TestAServerInAnyLanguageComesWithItsPackage(t *testing.T) {
	w := world(t)
	w.Write("~/bin/claude", "#!/bin/sh\ncat ~/mcp/*/main\n")
	servers := ""
	for dir, manifest := range map[string]string{"go": "go.mod", "rust": "Cargo.toml", "data": "notes.txt"} {
		w.Write("~/mcp/"+dir+"/"+manifest, "")
		w.Write("~/mcp/"+dir+"/main", "source of "+dir)
		servers += `"` + dir + `": {"command": "true", "cwd": "` + w.Path("~/mcp/"+dir) + `"},`
	}
	w.Write("~/.claude.json", `{"mcpServers": {`+servers+`"last": {}}}`)
	w.Host("chmod +x ~/bin/claude && PATH=~/bin:$PATH asb claude").OK().
		Has("source of go", "source of rust").Lacks("source of data")
}
