// Package hardlink gives a project its own copy of each file that it shares with another place.
//
// pnpm, uv, Bun, conda and a local git clone link a project's files to a store. A write in place
// would reach every other project that uses it. A sandbox cannot make such a link, since the
// kernel links nothing across mounts, so it is enough to look before one starts.
package hardlink

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"asb/internal/nofollow"
	"asb/internal/store"
)

// A Result counts the files that were copied.
type Result struct {
	Files   int
	Bytes   int64
	Example string // one of them
}

// A Request names the trees that a command is about to be able to write.
type Request struct {
	Roots        []string
	Dependencies []string // directories in them that a package manager fills
	Dir          string   // of asb's own, for what is remembered and for staging
	Done, Total  *atomic.Int64
}

// Separate replaces each file that has a name outside the roots by a copy with the same content,
// mode and modification time, in one step. Names that share a file inside the roots go on sharing
// the copy. The first call looks at every file, and later ones where probes say that it may pay.
func Separate(req Request) (Result, error) {
	lock, err := store.Lock(filepath.Join(req.Dir, "lock"))
	if err != nil {
		return Result{}, err
	}
	defer lock.Close()
	probesFile := filepath.Join(req.Dir, "probes")
	s := newScan(req, loadProbes(probesFile))
	if !s.again() {
		s = newScan(req, nil)
		s.everything()
	}
	result, err := copyAll(req, s.shared())
	if err == nil && s.changed {
		saveProbes(probesFile, s.probesToKeep())
	}
	return result, err
}

func copyAll(req Request, files []*linked) (result Result, err error) {
	if len(files) == 0 {
		return result, nil
	}
	stage := filepath.Join(req.Dir, "staging")
	if err := errors.Join(os.RemoveAll(stage), os.Mkdir(stage, 0o700)); err != nil {
		return result, err
	}
	staging, err := nofollow.OpenTree(stage)
	if err != nil {
		return result, err
	}
	defer staging.Close()
	staging.Shared = true
	req.Total.Store(int64(len(files)))
	reopen := openDirs(files)
	defer reopen()
	workers, ctx := errgroup.WithContext(context.Background())
	for part := range slices.Chunk(files, len(files)/runtime.NumCPU()+1) {
		workers.Go(func() error {
			for _, file := range part {
				if err := file.separate(staging); err != nil && !nofollow.Absent(err) || ctx.Err() != nil {
					return err
				}
				req.Done.Add(1)
			}
			return nil
		})
	}
	for _, file := range files {
		result.Bytes += file.size
	}
	result.Files, result.Example = len(files), files[0].names[0]
	return result, workers.Wait()
}

// openDirs makes the read-only directories among the files' writable, until restore is called.
func openDirs(files []*linked) (restore func()) {
	modes := map[string]uint32{}
	for _, file := range files {
		for _, name := range file.names {
			dir := filepath.Dir(name)
			if _, seen := modes[dir]; !seen {
				info, _ := nofollow.Lstat(dir)
				modes[dir] = info.Mode
			}
		}
	}
	maps.DeleteFunc(modes, func(_ string, mode uint32) bool { return mode&0o700 == 0o700 })
	for dir := range modes {
		nofollow.Unlock(dir, dir)
	}
	return func() {
		for dir, mode := range modes {
			_ = nofollow.Chmod(dir, mode&0o7777) // at worst it stays writable
		}
	}
}

// separate copies the file over its first name, and links the others to the copy.
func (l *linked) separate(staging *nofollow.Dir) error {
	dir, err := nofollow.OpenDir(filepath.Dir(l.names[0]))
	if err != nil {
		return err
	}
	defer dir.Close()
	dir.Staging, dir.Shared, dir.Replaceable = staging, true, l.installed
	name := filepath.Base(l.names[0])
	if err := dir.Duplicate(name); err != nil {
		return err
	}
	for _, other := range l.names[1:] {
		to, err := nofollow.OpenDir(filepath.Dir(other))
		if err != nil {
			return err
		}
		to.Staging, to.Shared = staging, true
		if err := errors.Join(to.PutHardLink(filepath.Base(other), dir, name), to.Close()); err != nil {
			return err
		}
	}
	return nil
}
