package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"

	"asb/internal/hint"
	"asb/internal/store"
)

const approvalVersion = 1

// An approval is of one content at one path. Only the latest counts, so that a sandbox cannot bring
// back an older, wider one.
type approval struct {
	SchemaVersion int    `json:"schemaVersion"`
	Path          string `json:"path"`
	SHA256        string `json:"sha256"`
	Previous      string `json:"previous,omitempty"` // also approved while asb itself replaces the file
}

func (f *File) approvalPath(state store.Dir) string {
	return state.Approval(f.Path)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (f *File) isApproved(state store.Dir) (bool, error) {
	a, err := store.Read[approval](f.approvalPath(state), approvalVersion)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	sum := digest(f.Content)
	return a.Path == f.Path &&
		(a.SHA256 == sum || a.Previous == sum), hint.With(err, "remove that file, then run: asb trust")
}

// Approve lets the content that was read widen the sandbox, from now on.
func (f *File) Approve(state store.Dir) error {
	if f.Exists {
		if err := f.approve(state, ""); err != nil {
			return err
		}
	}
	return f.Accept(state)
}

func (f *File) approve(state store.Dir, previous string) error {
	err := store.Write(f.approvalPath(state), approval{approvalVersion, f.Path, digest(f.Content), previous})
	f.Approved = err == nil
	return err
}

// Revoke forgets every approval of the file.
func (f *File) Revoke(state store.Dir) error {
	err := f.Lapse(state)
	if f.Layer == LayerProject {
		err = errors.Join(err, removeIfThere(state.EarlierApprovals(f.repository)))
	}
	if a, _ := f.readAccepted(state); a.Approved && err == nil {
		err = store.Write(state.Accepted(f.Path), accepted{acceptedVersion, a.Content, false})
	}
	return err
}

// Lapse ends the standing approval. The same bytes count again only if the user puts them back.
func (f *File) Lapse(state store.Dir) error {
	f.Approved = false
	return removeIfThere(f.approvalPath(state))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
