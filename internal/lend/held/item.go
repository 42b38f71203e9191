// Package held is what waits for `asb accept`, in the form in which the user takes or leaves it.
//
// It guarantees two things. Accepting writes the bytes that were shown, whatever a sandbox does
// meanwhile. And only discarding destroys anything: accepting keeps the file that it replaces, and
// every earlier version that was held.
package held

import (
	"errors"
	"maps"
	"slices"

	"asb/internal/fspath"
	"asb/internal/lend/quarantine"
)

// Kind is what an Item is.
type Kind string

// The kinds of Item.
const (
	Remote  Kind = "remote"
	Setting Kind = "setting"
	Hook    Kind = "hook"
	Moved   Kind = "moved"
	Install Kind = "install"
)

// An Item is something held back that the user takes or leaves as a whole.
type Item struct {
	Name    string
	Kind    Kind
	Path    string // the config file, or where the files belong
	Runs    bool   // it would, or could, make the host run a program
	Problem error  // why it cannot be brought over

	Files map[string]quarantine.File // what Accept writes, by path

	// These are only shown.
	Added, Removed string                     // settings, as the text of a config file
	Diff           string                     // what Apply does, as a unified diff
	Enables        map[string]quarantine.File // code that is in place already, and that the Item switches on
	Kept           []string                   // files that hold earlier versions of it, among other things

	Check  func() error   // if set, it can refuse before Accept changes anything
	Apply  func() error   // if set, it is what Accept does before it writes the Files
	Forget []func() error // each removes a record of the Item, once that is accepted or discarded

	newest     []quarantine.Slot // those that the Files come from
	superseded []quarantine.Slot // those with another version of one of the Files
	retired    []quarantine.Slot // earlier versions that no longer wait
}

// Versions returns the slots that wait for the Item, newest first.
func (i *Item) Versions() []quarantine.Slot { return slices.Concat(i.newest, i.superseded) }

// Earlier returns where the Item's earlier versions are.
func (i *Item) Earlier() []string {
	return slices.Concat(i.Kept, paths(i.retired), paths(i.superseded))
}

func paths(slots []quarantine.Slot) (paths []string) {
	for _, slot := range slots {
		paths = append(paths, slot.Path)
	}
	return paths
}

// Kept says where Accept has left what it did not destroy.
type Kept struct{ Replaced, Earlier []string }

// Accept brings the Item over.
func (i *Item) Accept(d quarantine.Dir) (kept Kept, err error) {
	if i.Problem != nil {
		return kept, i.Problem
	}
	for _, step := range []func() error{i.Check, i.Apply} {
		if step != nil {
			if err := step(); err != nil {
				return kept, err
			}
		}
	}
	if kept.Replaced, err = i.write(d); err != nil {
		return kept, err
	}
	kept.Earlier = slices.Concat(i.Kept, paths(i.retired))
	for _, slot := range i.superseded {
		path, err := d.Shelve(slot)
		if err != nil {
			return kept, err
		}
		kept.Earlier = append(kept.Earlier, path)
	}
	return kept, i.forget(i.newest)
}

func (i *Item) write(d quarantine.Dir) (replaced []string, err error) {
	for _, path := range slices.Sorted(maps.Keys(i.Files)) {
		if fspath.Exists(path) {
			aside, err := d.SetAside(path)
			if err != nil {
				return nil, err
			}
			replaced = append(replaced, aside)
		}
		d.Accept(path, i.Files[path])
		if err := i.Files[path].Write(path); err != nil {
			return nil, err
		}
	}
	return replaced, nil
}

// Discard throws the Item away, with its earlier versions.
func (i *Item) Discard() error { return i.forget(slices.Concat(i.newest, i.superseded, i.retired)) }

func (i *Item) forget(slots []quarantine.Slot) (err error) {
	for _, slot := range slots {
		err = errors.Join(err, slot.Remove())
	}
	for _, forget := range i.Forget {
		err = errors.Join(err, forget())
	}
	return err
}
