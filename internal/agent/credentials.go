package agent

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/config"
	"asb/internal/document"
	"asb/internal/fspath"
	"asb/internal/rule"
)

// A Secret is a file with an agent's login or keys.
type Secret struct{ Path, Agent string }

// secrets returns every agent's real login and keys, which stay hidden under a shared parent. The
// exception is the agent that is started, if the user shares its very directory with it.
func (f *finder) secrets() (secrets []Secret) {
	var lent []string
	if a := f.agent; a != nil {
		for _, dir := range a.Dirs {
			place := a.Places[dir]
			if place.Exists && (f.Settings.Agent.Shared || slices.Contains(f.Shares, place.Path)) {
				lent = append(lent, f.real(dir))
			}
		}
	}
	for _, a := range f.Agents {
		for _, file := range a.Credentials() {
			for _, path := range slices.Compact([]string{filepath.Join(f.Home, file), RealPath(f.Reader, a, file)}) {
				if !fspath.WithinAny(path, lent) {
					secrets = append(secrets, Secret{path, a.Name})
				}
			}
		}
	}
	return secrets
}

// passed reports whether the user has said what becomes of a variable.
func (f *finder) passed(name string) bool {
	_, set := f.Settings.Env.Set[name]
	allowed := name != "" && rule.MatchesName(f.Settings.Env.Allow, name)
	secret := slices.ContainsFunc(f.Settings.Secrets, func(s config.Secret) bool { return s.Env == name })
	return set || allowed || secret
}

// brokers reports whether the planner deals with a variable: it is the agent's own, or a provider's key.
func (a *Started) brokers(name string) bool {
	providers := slices.Concat(a.Uses(), a.CustomProviders(a.Documents))
	hasKey := func(p known.Provider) bool { return slices.Contains(p.Keys, name) }
	return rule.MatchesName(a.Env, name) || slices.ContainsFunc(providers, hasKey)
}

func letIn(name string) string {
	const ways = "for one that is sent in a header: --secret %s@HOST; or to pass it as it is: asb allow-env %[1]s"
	return fmt.Sprintf(ways, name)
}

// noteCredentials keeps those in a file of settings by name, and says once which are left out.
func (f *finder) noteCredentials(path string, doc document.Document) {
	a := f.agent
	var names []string
	Scrub(doc, func(c Found) string {
		a.Variables[c.Name] = c.Value // where --secret looks for it
		a.Found = append(a.Found, c.Name)
		if f.staysOutside(c) {
			names = append(names, c.Name)
		}
		return c.Value
	})
	if len(names) > 0 {
		list := strings.Join(names, ", ")
		notice := fmt.Sprintf("left out of %s, as they look like credentials: %s", path, list)
		f.Once("credentials "+list, notice, letIn(names[0]))
	}
}

// staysOutside reports whether neither the user nor the planner has a way in for a credential.
func (f *finder) staysOutside(c Found) bool {
	switch {
	case f.passed(c.Name) || f.passed(c.Variable):
		return false
	case c.Name == c.Variable: // the agent's own variable
		return !f.agent.brokers(c.Name)
	}
	return len(c.Hosts()) == 0
}
