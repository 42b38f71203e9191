package host

import (
	"asb/internal/agent"
	"asb/internal/tool"
)

// These have moved to their nouns' packages.
type (
	Tool     = tool.Dir
	Packages = tool.Packages
	Agent    = agent.Started
	Editor   = agent.Editor
)

// IsPackage has moved to the package tool.
func IsPackage(dir string) bool { return tool.IsPackage(dir) }
