package planner

import (
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/plan"
	"asb/internal/rule"
)

// An environment is the ledger of the command's variables.
type environment struct {
	settings config.Env
	outside  map[string]string // the user's own

	pairs    []string          // sorted
	reasons  map[string]string // these three are for `asb why`: see plan.Plan
	withheld map[string]string
	patterns []string

	listed    bool              // only the allowlist passes
	inherited map[string]string // what came of the user's own, before any setting
	omitted   []plan.Omission
}

func newEnvironment(settings config.Env, outside map[string]string) *environment {
	return &environment{
		settings: settings, outside: outside, inherited: map[string]string{},
		reasons: map[string]string{}, withheld: map[string]string{}, patterns: slices.Clone(settings.Allow),
	}
}

func (e *environment) get(name string) (string, bool) { return plan.Plan{Env: e.pairs}.Getenv(name) }

func (e *environment) set(name, value string) {
	e.unset(name)
	at, _ := slices.BinarySearch(e.pairs, name+"=")
	e.pairs = slices.Insert(e.pairs, at, name+"="+value)
}

func (e *environment) unset(name string) {
	e.pairs = slices.DeleteFunc(e.pairs, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// pass sets a variable, and keeps the reason for `asb why`.
func (e *environment) pass(name, value, reason string) {
	e.set(name, value)
	e.reasons[name] = reason
}

// chosen reports whether the user has decided what the variable holds inside.
func (e *environment) chosen(name string) bool {
	_, set := e.settings.Set[name]
	return set || rule.MatchesName(e.settings.Allow, name)
}

// replace puts standIn wherever a variable holds value.
func (e *environment) replace(value, standIn string) {
	for i, pair := range e.pairs {
		name, held, _ := strings.Cut(pair, "=")
		e.pairs[i] = name + "=" + strings.ReplaceAll(held, value, standIn)
	}
}

// unsetHolding removes every variable that holds value.
func (e *environment) unsetHolding(value string) {
	e.pairs = slices.DeleteFunc(e.pairs, func(pair string) bool { return strings.Contains(pair, value) })
}
