package launch

import (
	"os"

	"asb/internal/config"
	"asb/internal/credential"
	"asb/internal/host"
)

// redact returns a command line as a record may hold it. It needs no Plan, since a refused command has none.
func redact(argv []string, settings config.Settings, facts host.Facts) []string {
	pairs := os.Environ()
	for name, value := range settings.Env.Set {
		pairs = append(pairs, name+"="+value)
	}
	known := credential.Values(pairs)
	for _, s := range settings.Secrets {
		known = append(known, facts.Env[s.Env], settings.Env.Set[s.Env], os.Getenv(s.Env))
	}
	if a := facts.Agent; a != nil {
		for _, name := range a.Found {
			known = append(known, a.Variables[name])
		}
	}
	return credential.Redact(argv, known)
}
