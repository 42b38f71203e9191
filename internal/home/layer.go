package home

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// whiteout is the kind of file by which an overlay marks a removal. A sandbox can make no other device.
const whiteout = unix.S_IFCHR

// HandTo gives a layer to the run whose directory is runDir. It guarantees that of what other runs
// wrote there, only the caches remain. The rest goes to the directory of the run that wrote it, from
// where it comes back if that run is continued. The caller must hold the lease of the run's copy.
func HandTo(p plan.Home, runDir string) error {
	if p, _ = p.Split(); p.Layer.Base == "" {
		return nil
	}
	h, ownerFile, spare := &Home{plan: p}, p.Source+".run", p.Source+".spare"
	owner, _ := read(ownerFile)
	if owner == runDir {
		return nil
	}
	if err := errors.Join(os.MkdirAll(p.Source, 0o700), nofollow.RemoveAll(spare)); err != nil {
		return err
	}
	h.saveTranscripts() // that run may have been killed
	parked := "home-" + filepath.Base(p.Source)
	old := filepath.Join(owner, parked)
	nofollow.Unlock(p.Source, p.Source)
	if owner == "" || nofollow.Rename(p.Source, old) != nil { // the run has been removed
		old = spare
		if err := nofollow.Rename(p.Source, old); err != nil {
			return err
		}
	}
	// From here on, a kill leaves nothing of the old run's in the layer.
	if err := nofollow.WriteFile(ownerFile, []byte(runDir), 0o600); err != nil {
		return err
	}
	if nofollow.Rename(filepath.Join(runDir, parked), p.Source) != nil {
		if err := os.Mkdir(p.Source, 0o700); err != nil {
			return err
		}
	}
	for _, cache := range p.Layer.Caches {
		from, to := filepath.Join(old, cache), filepath.Join(p.Source, cache)
		if kindOf(from) == unix.S_IFDIR && kindOf(to) == 0 {
			_ = h.move(from, p.Source, to) // or else it is cold
		}
	}
	return nofollow.RemoveAll(spare)
}

// saveTranscripts moves the transcripts that a run wrote to the base, and nothing else: each is a
// regular file whose path matches a pattern.
func (h *Home) saveTranscripts() {
	for _, pattern := range h.plan.Layer.Transcripts {
		for _, from := range matches(h.plan.Source, pattern) {
			to := h.base() + strings.TrimPrefix(from, h.plan.Source)
			written, _ := nofollow.Lstat(from)
			known, _ := nofollow.Lstat(to)
			if !written.IsFile() || written.Modified <= known.Modified {
				continue
			}
			if err := h.save(from, to); err != nil {
				h.notices = append(h.notices,
					hint.Notice{Text: fmt.Sprint("a transcript stays with the run: ", err), Warning: true})
			}
		}
	}
}

// save copies, since a named home may be on another file system.
func (h *Home) save(from, to string) error {
	if err := h.makeDir(h.base(), filepath.Dir(to)); err != nil {
		return err
	}
	return inBoth(filepath.Dir(to), filepath.Dir(from), func(base, layer *nofollow.Dir) error {
		if err := copyFile(base, layer, filepath.Base(to)); err != nil {
			return err
		}
		return layer.Unlink(filepath.Base(from))
	})
}

func inBoth(first, second string, do func(first, second *nofollow.Dir) error) error {
	x, err := nofollow.OpenDir(first)
	if err != nil {
		return err
	}
	defer x.Close()
	y, err := nofollow.OpenDir(second)
	if err != nil {
		return err
	}
	defer y.Close()
	return do(x, y)
}

// matches is filepath.Glob for a pattern under dir, but follows no link.
func matches(dir, pattern string) (paths []string) {
	if pattern == "" {
		return []string{dir}
	}
	first, rest, _ := strings.Cut(pattern, "/")
	entries, _ := nofollow.ReadDir(dir)
	for _, entry := range entries {
		if ok, _ := filepath.Match(first, entry.Name()); ok {
			paths = append(paths, matches(filepath.Join(dir, entry.Name()), rest)...)
		}
	}
	return paths
}

// Fill stands in for an overlay where there is none. It gives the layer a copy of each file of the
// base that it lacks, as a clone where it can. It follows no link, and skips what it cannot read.
func Fill(layer, base string) error { return inBoth(layer, base, fill) }

func fill(to, from *nofollow.Dir) error {
	names, err := from.Names()
	for _, name := range names {
		var err error
		info, _ := from.Lstat(name)
		_, missing := to.Lstat(name)
		switch {
		case info.IsDir():
			_ = to.Mkdir(name, 0o700) // it may be there
			err = Fill(to.Path(name), from.Path(name))
		case missing == nil:
		case info.IsLink():
			target, _ := from.Readlink(name)
			err = to.Symlink(target, name)
		case info.IsFile():
			err = copyFile(to, from, name)
		}
		if err != nil && !nofollow.Absent(err) && !errors.Is(err, fs.ErrPermission) &&
			!errors.Is(err, unix.ENAMETOOLONG) {
			return err
		}
	}
	return err
}

func copyFile(to, from *nofollow.Dir, name string) error {
	source, info, err := from.OpenFile(name)
	if err != nil {
		return err
	}
	defer source.Close()
	if to.Clone(name, source) != nil {
		err = to.Put(name, true, func(f *os.File) error {
			_, err := io.Copy(f, source)
			return err
		})
	}
	return errors.Join(err, to.Chmod(name, info.Perm()), to.SetModified(name, info.Modified))
}
