package store

import (
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path"

	"asb/internal/nofollow"
)

// LFSDir is where a git directory holds the content of large files.
const LFSDir = "lfs/objects"

// CopyLFS copies the large file at rel, a path under LFSDir, from one git directory to another that
// lacks it. It arrives whole and only if its path is the one that its SHA-256 gives it.
func CopyLFS(from, to *nofollow.Dir, rel string) error {
	in, _, err := from.OpenFile(rel)
	if err != nil {
		return err
	}
	defer in.Close()
	id := path.Base(rel)
	if !ID(id).valid() || rel != path.Join(LFSDir, id[:2], id[2:4], id) {
		return errors.New("it has no valid name")
	}
	err = put(to, rel, 0o644, func(f *os.File) error {
		h := sha256.New()
		_, err := io.Copy(io.MultiWriter(f, h), in)
		if err == nil && Sum(h) != ID(id) {
			return errMismatch
		}
		return err
	})
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}
