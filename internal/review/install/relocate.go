package install

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// A Relocation is a copy that a command uses at the copy's own path, as on macOS. Installs write
// their own path into scripts and links, which must name the project once they are there.
type Relocation struct {
	Project, Copy string
	began         time.Time
}

// Enter makes the scripts of the copy's virtual environments start the copy's interpreter. It comes
// after the copy is made, and before the command starts.
func (r *Relocation) Enter() (err error) {
	if r.began, err = nofollow.Tick(filepath.Dir(filepath.Dir(r.Copy)), 3*time.Second); err != nil {
		return err
	}
	return r.rewrite(r.Project, r.Copy, func(path string, _ nofollow.Info) bool {
		bin := filepath.Dir(path)
		return filepath.Base(bin) == "bin" && fspath.Exists(filepath.Join(filepath.Dir(bin), "pyvenv.cfg"))
	})
}

// Leave puts the project's path in every text and link that has changed since Enter. No process of the
// command may be left.
func (r *Relocation) Leave() error {
	return r.rewrite(r.Copy, r.Project, func(_ string, info nofollow.Info) bool {
		return info.Changed > r.began.UnixNano()
	})
}

func (r *Relocation) rewrite(from, to string, wanted func(string, nofollow.Info) bool) error {
	return filepath.WalkDir(r.Copy, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // what cannot be read stays as it is
		}
		info, err := nofollow.Lstat(path)
		switch {
		case err != nil || !wanted(path, info):
		case info.IsLink():
			if target, _ := os.Readlink(path); fspath.Within(target, from) {
				return cmp.Or(os.Remove(path), os.Symlink(to+strings.TrimPrefix(target, from), path))
			}
		case info.IsFile():
			content, err := nofollow.ReadFile(path, review.MaxText)
			if err == nil && bytes.Contains(content, []byte(from)) && review.IsText(content) {
				content = bytes.ReplaceAll(content, []byte(from), []byte(to))
				return nofollow.WriteFile(path, content, fs.FileMode(info.Perm()))
			}
		}
		return nil
	})
}
