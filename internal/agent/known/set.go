package known

import (
	"slices"
	"strings"
)

// A Set is every agent that one start of asb knows: the built-in ones, and those that the user defines.
type Set []Agent

// With returns the built-in agents and the user's own. There is no other way to the table.
func With(defined []Agent) Set { return slices.Concat(builtIn(), defined) }

// Names returns the agents' names.
func (s Set) Names() (names []string) {
	for _, a := range s {
		names = append(names, a.Name)
	}
	return names
}

// Named returns the agent with that name.
func (s Set) Named(name string) (Agent, bool) {
	return s.find(func(a Agent) bool { return a.Name == name })
}

// StartedAs returns the agent whose command or package that is.
func (s Set) StartedAs(word string) (Agent, bool) {
	return s.find(func(a Agent) bool { return a.Name == word || slices.Contains(a.Packages, word) })
}

func (s Set) find(match func(Agent) bool) (Agent, bool) {
	if i := slices.IndexFunc(s, match); i >= 0 {
		return s[i], true
	}
	return Agent{}, false
}

// Resumes reports whether the agent takes up an earlier conversation when it is given args.
func (a Agent) Resumes(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(strings.Fields(a.Resume), name)
	})
}
