package lend

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/store"
	"asb/internal/text"
)

// pnpm, uv, Bun, conda and a local git clone link a project's files to a store. A write in place
// would reach every other project that uses it. A sandbox cannot make such a link, since the kernel
// links nothing across mounts.

const keepLinksHint = "to let commands write such files where they are, set filesystem.hard_links: keep"

// A Separation gives writable roots their own copy of each file that they share with another place.
type Separation struct {
	State       store.Dir
	Project     string
	Roots       []string
	Notify      func(hint.Notice)
	Done, Total *atomic.Int64 // files
}

// Separate replaces each file that has a name outside the roots by a copy with the same content,
// mode and modification time, in one step. Names that share a file inside the roots go on sharing
// the copy. No command may start if it fails.
func (s Separation) Separate(seen *survey.Survey) error {
	files := seen.Linked(s.Roots)
	if len(files) == 0 {
		return nil
	}
	if err := s.copyAll(files); err != nil {
		err = fmt.Errorf("give the project its own copy of a file that it shares by hard link: %w", err)
		return hint.With(err, keepLinksHint)
	}
	var bytes int64
	for _, file := range files {
		bytes += file.Size
	}
	example, inProject := strings.CutPrefix(files[0].Names[0], s.Project+"/")
	owner := "the project"
	if !inProject {
		owner = "a writable directory"
	}
	s.Notify(hint.Notice{
		Text: fmt.Sprintf("%s now has its own copy of %s (%.1f MiB) that it shared by hard link, such as %s",
			owner, text.Count(len(files), "file"), float64(bytes)/(1<<20), example),
		Hint: keepLinksHint,
	})
	return nil
}

func (s Separation) copyAll(files []*survey.Linked) error {
	dir := s.State.Project(s.Project).HardLinks()
	lock, err := store.Lock(filepath.Join(dir, "lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	stage := filepath.Join(dir, "staging")
	if err := errors.Join(os.RemoveAll(stage), os.Mkdir(stage, 0o700)); err != nil {
		return err
	}
	staging, err := nofollow.OpenTree(stage)
	if err != nil {
		return err
	}
	defer staging.Close()
	staging.Shared = true
	s.Total.Store(int64(len(files)))
	reopen := openDirs(files)
	defer reopen()
	workers, ctx := errgroup.WithContext(context.Background())
	for part := range slices.Chunk(files, len(files)/runtime.NumCPU()+1) {
		workers.Go(func() error {
			for _, file := range part {
				if err := separate(file, staging); err != nil && !nofollow.Absent(err) {
					return err
				}
				if ctx.Err() != nil {
					return nil // another worker has the error
				}
				s.Done.Add(1)
			}
			return nil
		})
	}
	return workers.Wait()
}

// openDirs makes the read-only directories among the files' writable, until restore is called.
func openDirs(files []*survey.Linked) (restore func()) {
	modes := map[string]uint32{}
	for _, file := range files {
		for _, name := range file.Names {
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
func separate(l *survey.Linked, staging *nofollow.Dir) error {
	dir, err := nofollow.OpenDir(filepath.Dir(l.Names[0]))
	if err != nil {
		return err
	}
	defer dir.Close()
	dir.Staging, dir.Shared, dir.Replaceable = staging, true, l.Installed
	name := filepath.Base(l.Names[0])
	if now, err := dir.Lstat(name); err != nil || now.Inode != l.Inode {
		return err // another asb has been here
	}
	if err := dir.Duplicate(name); err != nil {
		return err
	}
	for _, other := range l.Names[1:] {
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
