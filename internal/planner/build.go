// Package planner decides what a sandbox is: Build turns settings and facts about the host into a Plan.
package planner

import (
	"slices"

	"asb/internal/config"
	"asb/internal/host"
	"asb/internal/plan"
)

// A Request is what one invocation adds to the settings.
type Request struct {
	Platform plan.Platform
	Name     string
	Command  []string // empty for a sandbox that only waits to be joined
	Copy     string   // the private copy to show at the project's path; empty to work in place
	GitCopy  string   // with Copy: the copy of the git directory, if that lies outside the project
	Scratch  string   // a host directory that lasts as long as the sandbox; it need not exist yet
	Root     plan.Root
	Accounts host.Accounts // with Root.Source: host.ReadAccounts of it
	Trust    host.Trust    // with Root.Source: host.FindTrust of it
	Seed     [32]byte      // random; stand-ins are derived from it
	Proxy    plan.Proxy    // on macOS; zero for a Plan that is only shown
}

// Build decides the sandbox. It reads nothing but its arguments.
func Build(req Request, settings config.Settings, facts host.Facts) (plan.Plan, error) {
	b := &builder{req: req, settings: settings, facts: facts}
	b.Plan = plan.Plan{
		Platform: req.Platform,
		Name:     req.Name,
		Command:  req.Command,
		Root:     req.Root,
		Commands: plan.Commands{
			Allowed: settings.Shell.AllowedCommands,
			Blocked: settings.Shell.BlockedCommands,
			Trace:   settings.Trace,
		},
		Limits:     settings.Resources,
		Notices:    slices.Clone(facts.Notices),
		EnvReasons: map[string]string{},
	}
	if req.Root.Building { // there is no project, and nothing of it may reach the image
		b.facts.Shares, b.facts.Sockets, b.facts.Devices, b.facts.Hidden, b.Notices = nil, nil, nil, nil, nil
	}
	for _, step := range []func() error{
		// What is in view, from the widest to what the user named.
		b.identity, b.system, b.home, b.project, b.gitDirs, b.shares, b.tools, b.agentState,
		// What the command is told.
		b.environment, b.speltDir, b.shellFiles, b.toolVariables, b.registries, b.agentSettings, b.finishEnvironment,
		// What is taken back.
		b.hidings, b.ownFiles, b.git,
		// What leads out.
		b.editor, b.network, func() error { return b.ssh(facts.SSH) }, b.gitLogin, b.clipboard,
		b.finishLinks, b.finishHome, b.finishGuards, b.lend, b.imageStep, b.darwin,
	} {
		if err := step(); err != nil {
			return plan.Plan{}, err
		}
	}
	return b.Plan, nil
}
