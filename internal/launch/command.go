package launch

import (
	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/tool"
)

// recognise says what a command is before the host has been read, with the agents that l's settings define.
// Settings that cannot be loaded define none: whatever needs them next reports that.
func (l *Launch) recognise(argv []string) tool.Command {
	var defined []known.Agent
	if loaded, err := config.Load(l.sources()); err == nil {
		defined = loaded.Settings.Agent.Defined
	}
	return tool.Recognise(argv, known.With(defined))
}
