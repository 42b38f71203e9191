package protect

import (
	"sync"

	"asb/internal/credential"
	"asb/internal/git"
	"asb/internal/store"
)

// standIns returns how the planner makes them. It reads the seed only for a config that has a credential.
func (w *Watcher) standIns() func(string) string {
	seed := sync.OnceValue(func() [32]byte {
		seed, _ := store.Dir(w.Lent.State).Seed()
		return seed
	})
	return func(value string) string { return credential.StandIn(seed(), value) }
}

// masked returns a change of the host's config as a private one is to get it.
func (w *Watcher) masked(c change) change {
	return change{c.added.Masked(w.standIns()), c.removed.Masked(w.standIns())}
}

// unmasked returns a change of a private config as the host's could take it. It goes by the config that
// the copy has followed too, whose token the user may have replaced since.
func (w *Watcher) unmasked(c change, path string) change {
	shown, _ := git.ParseConfig(w.Shown[path])
	onHost := append(git.ReadConfig(path), shown...)
	return change{c.added.Unmasked(onHost, w.standIns()), c.removed.Unmasked(onHost, w.standIns())}
}
