package sandbox

import (
	"os"
	"slices"
	"sync"

	"asb/internal/credential"
	"asb/internal/plan"
)

// Redactor returns the function that every command line goes through before it is stored. It knows
// the Plan's secrets, and the credentials in the variables on both sides.
func Redactor(p plan.Plan) func(argv []string) []string {
	known := sync.OnceValue(func() []string {
		values := credential.Values(slices.Concat(os.Environ(), p.Env))
		for _, s := range p.Network.Secrets {
			values = append(values, s.Value.Reveal())
		}
		return values
	})
	return func(argv []string) []string {
		if len(argv) < 2 {
			return argv // which spares most starts the look at the variables
		}
		return credential.Redact(argv, known())
	}
}
