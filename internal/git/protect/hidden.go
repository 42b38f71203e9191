package protect

import (
	"errors"
	"path/filepath"
	"strings"

	"asb/internal/git"
	"asb/internal/nofollow"
)

// Hide keeps git inside from committing the empty stand-ins of files that are about to be hidden.
func (w *Watcher) Hide(paths []string) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.followRoots()
	for _, r := range w.Git.Repositories {
		var ignore, attributes string
		for _, path := range paths {
			if name, inside := strings.CutPrefix(path, r.WorkTree+"/"); inside {
				i, a := git.HidingRules(name, true)
				ignore, attributes = ignore+i, attributes+a
			}
		}
		if ignore == "" {
			continue
		}
		for name, more := range map[string]string{"ignore": ignore, "attributes": attributes} {
			r.Files[name] += more
			err = errors.Join(err, nofollow.WriteFile(filepath.Join(r.Private, name), []byte(r.Files[name]), 0o600))
		}
		base, _ := git.ParseConfig(r.Files["config"])
		c := change{added: git.HidingConfig(r.Inside).Without(base)}
		if c.empty() {
			continue
		}
		failure := updateConfig(filepath.Join(r.Private, "config"), c, lockPatience/10)
		if failure == nil {
			r.Files["config"], failure = c.apply(r.Files["config"])
		}
		err = errors.Join(err, failure)
	}
	return err
}
