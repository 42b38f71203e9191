package plan

import (
	"maps"
	"slices"
	"strings"
)

// An Omission is a variable of the user's that a command does not get as it is.
type Omission struct {
	Name      string
	Password  bool // it passes, without the password of an address
	Published bool // a bundler would have shipped it, so a build differs without it
	Told      bool // to a joiner: the start of the sandbox has named it
}

// Variables is what a Plan says of the user's own variables, beside Env.
type Variables struct {
	Omitted   []Omission
	Inherited []string // the names that hold what the user's shell gave them, so that a joiner's own may differ
	Listed    bool     // only the allowlist passes
}

// Offered is what a command that joins a sandbox brings of its own variables.
type Offered struct {
	Listed, Plain map[string]string // those on the allowlist, and the others that are no credentials
	Omitted       []Omission
}

// Joined returns the variables of a command that joins, given the sandbox's, and those of its own that it
// lacks. It guarantees that what asb or a setting has set stays, and that no value of a secret comes in.
func (p Plan) Joined(env []string, offered Offered) (joined []string, omitted []Omission) {
	sandboxes := Plan{Env: env}
	isFixed := func(name string) bool {
		_, set := sandboxes.Getenv(name)
		return set && !slices.Contains(p.Variables.Inherited, name)
	}
	own := map[string]string{}
	maps.Copy(own, offered.Listed)
	maps.Copy(own, offered.Plain)
	joined, omitted = slices.Clone(env), slices.Clone(offered.Omitted)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		_, listed := offered.Listed[name]
		value := own[name]
		switch {
		case isFixed(name), p.Root.Source != "" && strings.HasPrefix(value, "/"): // an image has other paths
		case p.Variables.Listed && !listed, p.holdsSecret(value):
			omitted = append(omitted, Omission{Name: name})
		default:
			joined = slices.DeleteFunc(joined, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
			joined = append(joined, name+"="+value)
		}
	}
	omitted = slices.DeleteFunc(omitted, func(o Omission) bool { return isFixed(o.Name) })
	for i, o := range omitted {
		omitted[i].Told = slices.Contains(p.Variables.Omitted, o)
	}
	return joined, omitted
}

func (p Plan) holdsSecret(value string) bool {
	for _, secret := range p.Network.Secrets {
		if secret.Value.In(value) {
			return true
		}
	}
	return false
}
