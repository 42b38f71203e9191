package quarantine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// acceptedLife outlasts the sandboxes that ran when a file was accepted.
const acceptedLife = 30 * 24 * time.Hour

func (d Dir) acceptance(origin string, f File) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", origin, f.Link, f.Data))
	return filepath.Join(string(d)+".accepted", hex.EncodeToString(sum[:]))
}

// Accept records that the user has brought f over, so that a sandbox which is running does not hold
// it again. If that fails, the user is only asked once more.
func (d Dir) Accept(origin string, f File) {
	path := d.acceptance(origin, f)
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > acceptedLife {
			_ = os.Remove(filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	_ = File{Mode: 0o600}.Write(path)
}

// Accepted reports whether the user has brought f over since a time.
func (d Dir) Accepted(origin string, f File, since time.Time) bool {
	info, err := os.Stat(d.acceptance(origin, f))
	return err == nil && info.ModTime().After(since)
}
