package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/store"
)

// Git has to be able to write a tracked .asb.yaml, so a sandbox can too. What it widens waits for
// approval. What the file took away before must not go with it, so asb keeps the content that the
// user last stood behind, and that counts until the user approves the change.

const acceptedVersion = 1

// accepted is that content. The file's modification time is when the config was last seen to match.
type accepted struct {
	SchemaVersion int    `json:"schemaVersion"`
	Content       []byte `json:"content"`
	Approved      bool   `json:"approved"`
}

func (f *File) readAccepted(state store.Dir) (accepted, error) {
	a, err := store.Read[accepted](state.Accepted(f.Path), acceptedVersion)
	if errors.Is(err, fs.ErrNotExist) {
		return a, nil
	}
	return a, hint.With(err, "remove that file, then run: asb trust")
}

// recallAccepted sets f.before if the file has changed since a sandbox could write it.
func (f *File) recallAccepted(state store.Dir) error {
	a, err := f.readAccepted(state)
	if err != nil || len(a.Content) == 0 || bytes.Equal(a.Content, f.Content) {
		return err
	}
	info, err := os.Stat(state.Accepted(f.Path))
	if err != nil || !exposure.Read(state).LentSince(f.Path, info.ModTime()) {
		return err
	}
	f.Approved = false // a sandbox may have put back what was approved once
	f.before = &File{Path: f.Path, Layer: f.Layer, dir: f.dir, Exists: true, Exposed: true, Approved: a.Approved}
	f.before.outer = f.outer
	return f.before.parse(a.Content)
}

// Accept makes the content that was read the one that the user stands behind.
func (f *File) Accept(state store.Dir) error {
	if f.Layer != LayerProject {
		return nil
	}
	f.before, f.Held = nil, nil
	a, err := f.readAccepted(state)
	switch {
	case err == nil && bytes.Equal(a.Content, f.Content) && a.Approved == f.Approved:
		return nil
	case len(f.Content) == 0 && !f.Approved:
		return os.Remove(state.Accepted(f.Path))
	case f.Approved:
		if err := errors.Join(f.approve(state, ""), f.rememberApproval(state)); err != nil {
			return err
		}
	}
	return store.Write(state.Accepted(f.Path), accepted{acceptedVersion, f.Content, f.Approved})
}

// Confirm notes that a sandbox has ended and left the project's config as it was, so that a change
// before the next one starts is known to be the user's. If it fails, such a change needs approval.
func Confirm(s Sources) {
	f, err := s.locate(LayerProject)
	if err != nil {
		return
	}
	a, _ := f.readAccepted(s.State)
	if len(a.Content) == 0 {
		return
	}
	if content, _ := f.bytes(); bytes.Equal(a.Content, content) {
		_ = unix.Utimes(s.State.Accepted(f.Path), nil)
	}
}

// applyHeld applies the values of f.before that may restrict, and lists those that f no longer has.
func (l *Loaded) applyHeld(t table, f *File) error {
	f.Held = nil
	if f.before == nil {
		return nil
	}
	var held File
	var applied []item // tighten sees to the others
	for _, it := range f.before.items {
		k := t[t.index(it.key)]
		approvedLimit := f.before.Approved && (k.restricts || k.shape == scalar || k.shape == replaced)
		if t.narrows(it) || (approvedLimit && !l.Restricted()) {
			applied = append(applied, it)
		}
		if t.narrows(it) || approvedLimit || (!f.before.Approved && t.mayTighten(it)) {
			held.items = append(held.items, it)
		}
	}
	f.Held = without(held.values(), f.values())
	return l.apply(t, l.inForce(applied)...)
}
