package apply

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"asb/internal/review"
)

// KeepReplaced saves in dir what Write is about to replace, with what earlier writes replaced, as a
// Set whose Restore undoes them. Of a path that the user edited in between, only the last is undone.
func (a *Application) KeepReplaced(dir string) error {
	kept, err := review.Load(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	earlier := map[review.Name]review.Change{}
	for _, c := range kept.Changes {
		earlier[c.Path] = c
	}
	kept.Project, kept.Changes = a.set.Project, nil
	for _, st := range a.Steps {
		first, ok := earlier[st.Path]
		c := review.Change{Path: st.Path, Old: st.Found, New: st.New}
		if ok && st.continues(first) {
			c.Old = first.Old
			earlier[c.Path] = c
		} else if !st.Done() || st.New.Kind == review.Directory {
			kept.Changes, earlier[c.Path] = append(kept.Changes, c), c
		}
	}
	err = kept.KeepEach(func(k review.Keeper, c *review.Change) error {
		if !c.Old.HasContent() {
			return nil
		}
		return k.Keep(a.project, review.Old, c.Path, &c.Old, false)
	})
	if err != nil {
		return err
	}
	kept.Changes = slices.SortedFunc(maps.Values(earlier), review.ByPath)
	return kept.Save()
}

// continues reports whether the path holds what an earlier write found there, left there, or left
// there when it was cut short.
func (st Step) continues(earlier review.Change) bool {
	found := st.Found
	for _, side := range []review.State{earlier.Old, earlier.New} {
		opened := found.Kind == review.Directory && side.Kind == review.Directory && st.closedAs(side) == side.Perm
		if found == side || opened {
			return true
		}
	}
	return found.Kind == review.Nothing && earlier.New == st.New
}
