package store

import (
	"crypto/rand"
	"errors"
	"io/fs"
)

type seedFile struct {
	SchemaVersion int    `json:"schemaVersion"`
	Seed          []byte `json:"seed"`
}

// Seed returns the user's own random value. It lasts, so that a secret keeps its stand-in from run
// to run: agents ask again about each key that they have not seen.
func (d Dir) Seed() (seed [32]byte, err error) {
	stored, err := Read[seedFile](d.seedFile(), 1)
	// Nothing is lost with a damaged one but those answers, so it is replaced.
	damaged := errors.Is(err, ErrDamaged) || (err == nil && len(stored.Seed) != len(seed))
	if errors.Is(err, fs.ErrNotExist) || damaged {
		_, _ = rand.Read(seed[:])
		return seed, Write(d.seedFile(), seedFile{1, seed[:]})
	}
	copy(seed[:], stored.Seed)
	return seed, err
}
