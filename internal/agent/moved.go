package agent

import "asb/internal/agent/known"

// These have moved to the package known.
type (
	Agent    = known.Agent
	Setting  = known.Setting
	Provider = known.Provider
	Login    = known.Login
)

// These have moved to the package known.
var (
	Providers = known.Providers
	IsOn      = known.IsOn
	Reference = known.Reference
	Files     = known.Files
)

// All is replaced by known.Set.
func All(defined ...Agent) []Agent { return known.With(defined) }
