package planner

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/credential"
	"asb/internal/host"
	"asb/internal/plan"
	"asb/internal/tool/tokens"
)

// SealedGuards returns the guards for the files that are to fail to open, given where each can be seen.
func SealedGuards(facts host.Facts, appearances func(path string) []string) (guards []plan.Guard) {
	for _, file := range facts.Sealed {
		for _, path := range appearances(file) {
			guards = append(guards, plan.Guard{
				Kind: plan.Hide, Sealed: true, Path: path, Reason: "it holds a secret", Fix: facts.ShowFlag(file),
			})
		}
	}
	return guards
}

// coverTokenFiles shows each file with stand-ins, read-only, and returns what the guardian is to put
// in their place. It allows no host: a sandbox may have written the file. kept is the values that
// are brokered already.
func coverTokenFiles(f frame, v *view, home plan.Home, facts host.Facts, kept []string) (n needs) {
	// A command may have written a stand-in there, which stays one.
	isStandIn := func(value string) bool {
		return slices.ContainsFunc(kept, func(other string) bool { return credential.StandIn(f.Seed, other) == value })
	}
	standIn := func(value string) string {
		if isStandIn(value) {
			return value
		}
		return credential.StandIn(f.Seed, value)
	}
	for _, file := range facts.TokenFiles {
		paths, fix := v.paths(file.Path), facts.ShowFlag(file.Path)
		if file.InHome {
			paths, fix = coverInHome(v, home, file), showFlag(v.inHome(file.Name))
		}
		masked, found := file.Masked(standIn)
		if found = slices.DeleteFunc(found, func(t tokens.Token) bool { return isStandIn(t.Value) }); len(found) == 0 {
			continue
		}
		for _, path := range paths {
			const reason = "a read-only copy has stand-ins for its tokens"
			v.guard(plan.Guard{Kind: plan.Hide, Path: path, Content: masked, StandIns: true, Reason: reason, Fix: fix})
		}
		for _, t := range found {
			if len(paths) > 0 && len(t.Hosts) > 0 {
				n.broker(brokered{Value: t.Value, Hosts: t.Hosts, Path: t.Path, Foreign: file.Foreign})
			}
		}
	}
	return n
}

// coverInHome returns nothing if the command has another home, or if the user's settings are about to
// replace the file.
func coverInHome(v *view, home plan.Home, file host.TokenFile) []string {
	if file.Path != filepath.Join(cmp.Or(home.Layer.Base, home.Source), file.Name) || !v.privateInHome(file.Name) {
		return nil
	}
	if i := v.carriedAt(file.Name); i >= 0 && (v.carried[i].Fixed || v.carried[i].Content != file.Carried) {
		return nil
	}
	return []string{v.inHome(file.Name)}
}

// paths returns each path inside at which a path of the host's can be seen.
func (v *view) paths(source string) []string { return slices.Sorted(maps.Keys(v.appearances(source))) }

// keptOutside returns the values of the user's secrets, and of the credentials that tools need.
func keptOutside(u userSecrets, n needs) (values []string) {
	for _, s := range u.list {
		value, _ := u.value(s.Env)
		values = append(values, value)
	}
	for _, c := range n.brokered {
		values = append(values, c.Value)
	}
	return values
}
