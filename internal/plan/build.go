package plan

import (
	"asb/internal/config"
	"asb/internal/host"
)

// A Request is what one invocation adds to the settings.
type Request struct {
	Platform Platform
	Name     string
	Command  []string          // empty for a sandbox that only waits to be joined
	Copy     string            // the private copy to show at the project's path; empty to work in place
	CopyGit  map[string]string // with Copy: the copy of each git directory that lies outside the project
	Scratch  string            // a host directory that lasts as long as the sandbox; it need not exist yet
	Root     Root
	Seed     [32]byte // random; stand-ins and the proxy's credential are derived from it
}

// Build decides the sandbox. It reads nothing but its arguments.
func Build(req Request, settings config.Settings, facts host.Facts) (Plan, error) {
	b := &builder{req: req, settings: settings, facts: facts}
	b.Plan = Plan{
		Platform: req.Platform,
		Name:     req.Name,
		Command:  req.Command,
		Root:     req.Root,
		Commands: Commands{settings.Shell.AllowedCommands, settings.Shell.BlockedCommands},
		Limits:   settings.Resources,
	}
	return b.Plan, nil
}
