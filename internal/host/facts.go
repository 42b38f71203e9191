// Package host does all of asb's reading of the host, and returns it as Facts.
package host

import (
	"asb/internal/config"
	"asb/internal/store"
)

// Facts is everything about the host that a Plan depends on.
type Facts struct {
	State   store.Dir
	Project Project
	Env     map[string]string
	User    User
}

// User is the caller.
type User struct {
	UID, GID    int
	Name, Group string
	Home        string // $HOME
	RealHome    string // with links resolved
}

// Gather reads the host. It changes nothing: a real start calls Remember afterwards.
func Gather(state store.Dir, project Project, _ config.Settings, _ []string) (Facts, error) {
	return Facts{State: state, Project: project}, nil
}
