package runs

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/review"
	"asb/internal/review/apply"
	"asb/internal/store"
)

// A ledger says which paths of a run are applied, or which of a snapshot are reverted. A path that
// is about to be written is first entered as unsure, so after a kill only the file itself is believed.
type ledger struct {
	file      string
	in        map[review.Name]bool
	unsure    map[review.Name]bool
	allUnsure bool // a write was cut short, and it is not known of which paths
	parts     apply.Parts
}

type storedLedger struct {
	SchemaVersion int           `json:"schemaVersion"`
	Paths         []review.Name `json:"paths"`
	Unsure        []review.Name `json:"unsure,omitempty"`
	Parts         apply.Parts   `json:"parts,omitempty"` // of texts that are merged, or applied in part
}

func (r *Run) readLedger() (*ledger, error) {
	name := "applied.json"
	if r.IsSnapshot() {
		name = "undone.json"
	}
	l := &ledger{file: filepath.Join(r.dir(), name), parts: apply.Parts{}}
	stored, err := store.Read[storedLedger](l.file, recordVersion)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l.in, l.unsure, l.allUnsure = setOf(stored.Paths), setOf(stored.Unsure), r.cutShort() && len(stored.Unsure) == 0
	maps.Copy(l.parts, stored.Parts)
	return l, nil
}

func setOf(paths []review.Name) map[review.Name]bool {
	set := make(map[review.Name]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func (l *ledger) save() error {
	sorted := func(set map[review.Name]bool) []review.Name { return slices.Sorted(maps.Keys(set)) }
	return store.WriteCompact(l.file, storedLedger{recordVersion, sorted(l.in), sorted(l.unsure), l.parts})
}

// surely reports whether the path is known to be in the ledger, or known not to be.
func (l *ledger) surely(path review.Name, in bool) bool {
	return !l.allUnsure && !l.unsure[path] && l.in[path] == in
}

// intend stores that the paths are about to be written.
func (l *ledger) intend(paths []review.Name) error {
	if !l.allUnsure {
		maps.Copy(l.unsure, setOf(paths))
	}
	return l.save()
}

func (l *ledger) enter(path review.Name, in bool) {
	if delete(l.unsure, path); in {
		l.in[path] = true
	} else {
		delete(l.in, path)
	}
}

func (r Record) cutShort() bool { return r.ApplyInterrupted || r.UndoInterrupted }

// finished notes that a write has succeeded. One of only some paths does not finish another that was cut short.
func (r *Record) finished(l *ledger, whole bool) {
	if whole || (!l.allUnsure && len(l.unsure) == 0) {
		r.ApplyInterrupted, r.UndoInterrupted, l.allUnsure = false, false, false
	}
}
