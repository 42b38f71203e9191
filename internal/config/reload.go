package config

import (
	"bytes"
	"cmp"
	"slices"
)

// Reload returns the settings for a sandbox that is already running. An exposed file that is now
// broken, or waits for approval, counts as it did when l was loaded, with whatever it newly takes
// away. Dropping it could widen the sandbox, and failing would let the sandbox hold off asb deny.
func (l *Loaded) Reload() (Settings, error) {
	now := &Loaded{sources: l.sources, outer: l.outer}
	now.sources.alsoProfiles = l.alsoProfiles
	now.sources.running, now.sources.profile = true, cmp.Or(l.profile, NoProfile)
	files := l.Files
	if l.File(LayerLocal).Layer != LayerLocal && l.sources.Project != "" { // it may have been made since
		local, err := l.sources.locate(LayerLocal)
		if err != nil {
			return Settings{}, err
		}
		files = append(slices.Clone(files), local)
	}
	if err := now.readPolicy(PolicyFile, 0); err != nil {
		return Settings{}, err
	}
	for _, old := range files {
		files, err := now.reread(*old)
		if err != nil {
			return Settings{}, err
		}
		now.Files = append(now.Files, files...)
	}
	err := now.Merge()
	return now.Settings, err
}

// reread returns the files that stand for old, on top of those that l already has.
func (l *Loaded) reread(old File) ([]*File, error) {
	if isPipe(old.target) {
		return []*File{&old}, nil
	}
	f := &File{
		Path:       old.Path,
		Layer:      old.Layer,
		Exposed:    old.Exposed,
		target:     old.target,
		dir:        old.dir,
		repository: old.repository,
		required:   old.required,
	}
	err := f.read(l.sources.State)
	if err == nil {
		err = f.checkExists()
	}
	if err == nil {
		err = (&Loaded{sources: l.sources, Files: append(slices.Clone(l.Files), f)}).Merge()
	}
	switch {
	case !f.Exposed:
		return []*File{f}, err
	case err != nil:
		return []*File{&old}, nil
	case f.Pending() && !bytes.Equal(f.Content, old.Content):
		return []*File{&old, f}, nil
	}
	return []*File{f}, nil
}
