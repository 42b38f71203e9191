package undo

import (
	"cmp"
	"slices"

	"asb/internal/fspath"
	"asb/internal/review"
)

// databaseOf returns what names the files that go together with the changed one. For most it is their own path.
func databaseOf(c review.Change) review.Name { return cmp.Or(c.Database, review.DatabaseOf(c.Path)) }

// units groups changes, which are in order, by their database.
func (r *root) units(changes []review.Change) (units [][]review.Change) {
	index := map[review.Name]int{}
	for _, c := range changes {
		key := databaseOf(c)
		if r.files[c.Path].GitDir != "" {
			key = c.Path
		}
		i, ok := index[key]
		if !ok {
			i, index[key], units = len(units), len(units), append(units, nil)
		}
		units[i] = append(units[i], c)
	}
	return units
}

// keepDatabasesWhole drops each database of which not every file can go back to the same moment.
// A journal beside another version of its database would be replayed into it.
func (r *root) keepDatabasesWhole(uncovered []review.Leftover) {
	lacks := map[review.Name]review.Name{} // of each database, a file that cannot be written
	for _, c := range r.set.Changes {
		if c.Withheld != "" {
			lacks[databaseOf(c)] = c.Path
		}
	}
	for _, left := range uncovered {
		lacks[review.DatabaseOf(left.Path)] = left.Path
	}
	dropped := map[review.Name]bool{}
	for _, unit := range r.units(r.changes) {
		first, database := unit[0], databaseOf(unit[0])
		isDir := slices.ContainsFunc(unit, func(c review.Change) bool { return c.Database != "" })
		hasFile := func(c review.Change) bool { return c.Old.Kind == review.File || c.New.Kind == review.File }
		if r.files[first.Path].GitDir != "" || !slices.ContainsFunc(unit, hasFile) {
			continue
		}
		within := func(left review.Leftover) bool { return fspath.Within(left.Path, database) }
		partial := lacks[database] != "" && (lacks[database] != first.Path || len(unit) > 1)
		partial = partial || (isDir && slices.ContainsFunc(uncovered, within))
		moved := r.movedOn(unit, isDir)
		if alone := len(unit) == 1 && moved == first.Path; !partial && (moved == "" || alone) {
			continue
		}
		for _, c := range unit {
			switch dropped[c.Path] = true; {
			case c.Status() == 0:
			case partial:
				r.leave(c, "a part of a database of which the snapshot does not have every file")
			case r.altered[c.Path] != "":
				r.conflict(c, r.altered[c.Path])
			default:
				r.conflict(c, "it goes together with "+review.QuotePath(moved)+", which changed afterwards")
			}
		}
	}
	r.drop(func(c review.Change) bool { return dropped[c.Path] })
}

// movedOn returns a file of the database that has changed since the command ended, or "".
func (r *root) movedOn(unit []review.Change, isDir bool) review.Name {
	expected := map[review.Name]bool{}
	for _, c := range unit {
		if expected[c.Path] = true; r.altered[c.Path] != "" {
			return c.Path
		}
	}
	database := databaseOf(unit[0])
	isNews := func(rel review.Name) bool { return !expected[rel] && r.changedSince(rel) }
	if isDir {
		return r.findFile(database, isNews)
	}
	for _, suffix := range append(review.JournalSuffixes(), "") {
		if rel := database + review.Name(suffix); isNews(rel) {
			return rel
		}
	}
	return ""
}
