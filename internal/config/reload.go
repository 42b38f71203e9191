package config

import (
	"bytes"
	"slices"
)

// Reload returns the settings for a sandbox that is already running. An exposed file that is now
// broken, or waits for approval, counts as it did when l was loaded, with whatever it newly takes
// away. Dropping it could widen the sandbox, and failing would let the sandbox hold off asb deny.
func (l *Loaded) Reload() (Settings, error) {
	now := &Loaded{sources: l.sources}
	for _, old := range l.Files {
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
	f := &File{Path: old.Path, Layer: old.Layer, Exposed: old.Exposed, target: old.target, required: old.required}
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
