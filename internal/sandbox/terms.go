package sandbox

import (
	"asb/internal/config"
	"asb/internal/plan"
)

// Terms is what a command has to know of a sandbox, to tell whether it would get more there than alone.
// It may hold the values of variables, so it is never stored.
type Terms struct {
	Values  []config.Value
	Choices []config.Choice
	Profile string
	Agent   string // whose home it has
	Limits  string // what it has taken over from the agent's own sandbox
	Use     plan.Use
}

// Variables are those of a command that joins.
type Variables struct {
	Outside    map[string]string
	Settings   config.Env
	Unfiltered bool // Settings.Filter is false, which does not survive the wire
}

// environment returns a Plan with the variables of a command that joins.
func (r *reach) environment(d Decider, v *Variables) (plan.Plan, error) {
	r.Lock() // the Decider takes one call at a time
	defer r.Unlock()
	if v == nil { // an older asb sends none
		return r.plan, nil
	}
	return d.Environment(r.plan, *v)
}
