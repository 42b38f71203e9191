package protect

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// A shelf is the tags under which the private copies' changes are held. It says which later
// sandboxes start with them.
type shelf struct{ set, unset, hook quarantine.Tag }

// runShelf holds what a run on a copy left. No sandbox starts with it.
func runShelf() shelf { return shelf{"run.set", "run.unset", "run.hook"} }

// installShelf holds what an install left, or may have. An agent does not get it.
func installShelf() shelf { return shelf{"set", "unset", "hook"} }

// commonShelf holds what any other command left. Every sandbox starts with it.
func commonShelf() shelf { return shelf{"common.set", "common.unset", "common.hook"} }

// shelves returns them all. Where two hold the same thing, the later one's is brought over.
func shelves() []shelf { return []shelf{runShelf(), installShelf(), commonShelf()} }

// shelvesFor returns the shelf for what the commands have just left, and those on which that takes
// the place of an earlier version.
func (j *journal) shelvesFor(inPlace bool) (own shelf, others []shelf) {
	switch {
	case !inPlace:
		return runShelf(), nil
	case j.Installing:
		return installShelf(), []shelf{commonShelf()}
	}
	return commonShelf(), []shelf{installShelf()}
}

// settings returns what is held for the config file at path.
func (s shelf) settings(d quarantine.Dir, path string) change {
	added, _ := git.ParseConfig(string(d.Get(s.set, path)))
	removed, _ := git.ParseConfig(string(d.Get(s.unset, path)))
	return change{added, removed}
}

func (s shelf) putSettings(d quarantine.Dir, path string, c change) error {
	put := func(tag quarantine.Tag, config git.Config) error {
		if len(config) == 0 {
			return d.Drop(tag, path)
		}
		return d.Put(tag, path, quarantine.File{Data: []byte(config.String()), Mode: 0o600})
	}
	return errors.Join(put(s.set, c.added), put(s.unset, c.removed))
}

// add holds a later change beside what is held. A value that it takes the place of is kept.
func (s shelf) add(d quarantine.Dir, path string, later change, onHost git.Config) error {
	before := s.settings(d, path)
	after := before.then(later).against(onHost)
	if err := keepSettings(d, path, before.added.Without(after.added).Without(onHost)); err != nil {
		return err
	}
	return s.putSettings(d, path, after)
}

// makeWay takes off the shelf the values that a change on another one replaces, and keeps them.
func (s shelf) makeWay(d quarantine.Dir, path string, later change, onHost git.Config) error {
	keys := slices.Concat(later.added, later.removed).KeySet()
	held := s.settings(d, path)
	rest := held.where(func(e git.Entry) bool { return !keys[e.Key()] })
	if len(rest.added) == len(held.added) && len(rest.removed) == len(held.removed) {
		return nil
	}
	if err := keepSettings(d, path, held.added.Without(slices.Concat(rest.added, later.added, onHost))); err != nil {
		return err
	}
	return s.putSettings(d, path, rest)
}

func keepSettings(d quarantine.Dir, path string, earlier git.Config) error {
	if len(earlier) == 0 {
		return nil
	}
	return d.Keep(path, quarantine.File{Data: []byte(earlier.String()), Mode: 0o600})
}

// then returns c followed by a later change.
func (c change) then(later change) change {
	keys := later.added.KeySet()
	kept := c.added.Without(later.removed).Where(func(e git.Entry) bool { return !keys[e.Key()] })
	return change{
		slices.Concat(kept, later.added),
		slices.Concat(c.removed.Without(later.added).Without(later.removed), later.removed),
	}
}

// against returns the part of c that would change a config.
func (c change) against(config git.Config) change {
	return change{c.added.Without(config), c.removed.Where(config.Has())}
}

// copyConfigs writes the private configs. A core.hooksPath that an earlier sandbox set holds in
// them, like its hooks, until the host's own changes.
func (w *Watcher) copyConfigs() error {
	for i, r := range w.Git.Repositories {
		path := filepath.Join(r.CommonDir, "config")
		data, _ := nofollow.ReadFile(path, git.MaxConfig)
		w.Shown[path] = string(data)
		onHost, _ := git.ParseConfig(string(data))
		files := maps.Clone(r.Files)
		w.Git.Repositories[i].Files = files
		earlier := installShelf().settings(w.held(), path).then(commonShelf().settings(w.held(), path))
		earlier = earlier.where(git.Entry.IsHooksPath)
		hostsOwn := onHost.Where(git.Entry.IsHooksPath).Without(earlier.removed)
		if len(earlier.added) > 0 && len(hostsOwn) == 0 {
			if content, err := earlier.apply(files["config"]); err == nil {
				files["config"] = content
			}
		}
		if err := os.MkdirAll(r.Private, 0o700); err != nil {
			return err
		}
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(r.Private, name), []byte(content), 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}

// refreshConfig brings the host's changes to a private config, but for the keys that asb sets
// there. If git inside has the lock, a later look does it.
func (w *Watcher) refreshConfig(r plan.Repository) {
	path := filepath.Join(r.CommonDir, "config")
	data, err := nofollow.ReadFile(path, git.MaxConfig)
	if !r.WriteBack || err != nil || string(data) == w.Shown[path] {
		return
	}
	c, err := between(w.Shown[path], string(data))
	c = w.masked(c).where(func(e git.Entry) bool {
		return !slices.Contains([]string{"gpgsign", "excludesfile", "attributesfile", "autodetach"}, e.Name)
	})
	base, baseErr := c.apply(r.Files["config"])
	if err == nil && baseErr == nil && updateConfig(filepath.Join(r.Private, "config"), c, 0) == nil {
		w.Shown[path], r.Files["config"] = string(data), base
	}
}

// writeBack brings branch tracking to the real config, and holds every other change.
func (w *Watcher) writeBack(r plan.Repository) {
	path := filepath.Join(r.CommonDir, "config")
	data, readErr := nofollow.ReadFile(filepath.Join(r.Private, "config"), git.MaxConfig)
	c, parseErr := between(r.Files["config"], string(data))
	if err := errors.Join(readErr, parseErr); err != nil {
		const format = "the sandbox's copy of %s cannot be read, so nothing of it went back: %v"
		w.warn(fmt.Sprintf(format, w.short(path), err), "")
		return
	}
	// git-lfs sets this key wherever it runs.
	c = c.where(func(e git.Entry) bool { return e.Key() != "lfs.repositoryformatversion" })
	if c.empty() {
		return
	}
	r.Files["config"], c = string(data), w.unmasked(c, path)
	_, rest := c.split(git.ReadConfig(path))
	if r.WriteBack {
		if _, err := track(path, c); err != nil {
			w.warn(fmt.Sprintf("branch tracking did not go back to %s: %v", w.short(path), err), "")
			rest = slices.Concat(c.added, c.removed)
		}
	}
	c = c.where(rest.Has())
	onHost, next := git.ReadConfig(path), acceptHint
	own, others := w.shelvesFor(r.WriteBack || w.Git.Transaction)
	err := own.add(w.held(), path, c, onHost)
	for _, other := range others {
		err = errors.Join(err, other.makeWay(w.held(), path, c, onHost))
	}
	if err != nil {
		next = fmt.Sprint("they could not be kept: ", err)
	}
	c = c.against(onHost)
	if !c.empty() {
		keys := text.Some(safeKeys(slices.Concat(c.added, c.removed)))
		w.warn(fmt.Sprintf("git settings changed in the sandbox, and not in %s: %s", w.short(path), keys), next)
	}
}
