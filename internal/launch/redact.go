package launch

import (
	"os"

	"asb/internal/credential"
)

// redact returns a command line as a record may hold it. It needs no Plan, since a refused command has none.
func (l *Launch) redact(argv []string) []string {
	pairs := os.Environ()
	for name, value := range l.settings.Env.Set {
		pairs = append(pairs, name+"="+value)
	}
	known := credential.Values(pairs)
	for _, s := range l.settings.Secrets {
		known = append(known, l.facts.Env[s.Env], l.settings.Env.Set[s.Env], os.Getenv(s.Env))
	}
	if a := l.facts.Agent; a != nil {
		for _, name := range a.Found {
			known = append(known, a.Variables[name])
		}
	}
	return credential.Redact(argv, known)
}
