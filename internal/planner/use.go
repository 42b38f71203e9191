package planner

import (
	"slices"
	"strings"

	"asb/internal/plan"
	"asb/internal/tool"
	"asb/internal/tool/known"
)

// UseOf returns what a sandbox has to know of a command. With no argv, it is the shell that a join starts.
func UseOf(argv []string, c tool.Command) plan.Use {
	plain := c.Kind == tool.Other && !c.HoldsInstall
	among := func(names string) bool { return plain && slices.Contains(strings.Fields(names), c.Program) }
	return plan.Use{
		Agent:     c.Agent != "",
		Installs:  c.Installs() || c.Kind == tool.FetchAndRun,
		Strangers: c.RunsStrangers(argv),
		Copies:    c.Kind == tool.Agent || among(known.Copiers),
		Shell:     len(argv) == 0 || (among(known.Shells) && !slices.ContainsFunc(c.Args, givesScript)),
	}
}

// givesScript is false only for the options with which a shell still reads its commands from its input.
func givesScript(arg string) bool {
	options := "-i -l -il -li -f --login --interactive --norc --noprofile --noediting --no-config --no-rcs"
	return !slices.Contains(strings.Fields(options), arg)
}
