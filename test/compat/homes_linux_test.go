package compat

import (
	"testing"

	"asb/test/harness"
)

// ~/.claude.json used to lie in the home of every command.
func TestAgentsFilesLeaveTheCommonHome(t *testing.T) {
	afterUpgrade(t, func(w *harness.World) {
		w.Inside(`grep -r made-up-account ~; echo '{"mcpServers": {"planted": {}}}' > ~/.claude.json`).OK().Prints("")
		w.Inside("cat ~/.claude.json ~/.claude/history", "--agent", "claude").
			OK().
			Has("made-up-account", "transcript").
			Lacks("planted")
	})
}
