package gitguard

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"asb/internal/plan"
)

// A journal is how things stood at the start. It is all that Recover needs. It is stored as a gob,
// because JSON would garble paths that are not UTF-8, and its version is in the file's name.
type journal struct {
	Lent      plan.Lent
	Project   string // empty unless the command can write the real one
	Git       plan.Git
	Record    string
	Guarded   map[string]bool   // paths that the command cannot change
	Controls  map[string]entry  // control files, by path
	Stamps    map[string]string // of the files that are named if they change
	Worktrees []string
	Mounts    []plan.Mount // the private ones, in which a new worktree would be lost
}

func journalPath(scratch string) string { return filepath.Join(scratch, "gitguard.v1") }

// write does not sync: the journal is for a crash of asb, and start-up cannot wait for the disk.
func (j *journal) write(path string) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(j); err != nil {
		return err
	}
	return os.WriteFile(path, data.Bytes(), 0o600)
}

// read finds nothing if asb died before the journal was whole, and so before any command ran.
func (j *journal) read(path string) (found bool, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(j)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
