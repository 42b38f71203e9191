package protect

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// A mountPoint is a hooks directory under a private copy. It is kept open, so that its inode's
// number is not used again, and locked, so that no other sandbox removes it.
type mountPoint struct {
	dir  *nofollow.Dir
	made string // its path, if asb made it
}

// readHooks returns the files in a hooks directory and below, by relative path, within a bound.
func readHooks(dir string) map[string]entry {
	files, budget := map[string]entry{}, int64(maxScan)
	queue := []string{"."}
	for seen := 0; len(queue) > 0 && seen < 4*git.MaxHooks; queue, seen = queue[1:], seen+1 {
		path := filepath.Join(dir, queue[0])
		st, err := nofollow.Lstat(path)
		if err == nil && !st.IsDir() {
			files[queue[0]], _ = readEntry(path, st, max(0, min(git.MaxConfig, budget)))
			budget -= st.Size
			continue
		}
		entries, _ := nofollow.ReadDir(path)
		for _, e := range entries {
			if !git.IsSample(e.Name()) {
				queue = append(queue, filepath.Join(queue[0], e.Name()))
			}
		}
	}
	return files
}

// copyHooks fills each private hooks directory with the host's hooks, and with those that earlier
// sandboxes installed, unless the host's is newer.
func (w *Watcher) copyHooks() error {
	held := slices.Concat(w.held().List(installShelf().hook), w.held().List(commonShelf().hook))
	for _, h := range w.Git.Hooks {
		if err := errors.Join(os.MkdirAll(h.Private, 0o700), w.holdPoint(h)); err != nil {
			return err
		}
		files := readHooks(h.Path)
		for _, slot := range held {
			name, within := strings.CutPrefix(slot.Origin, h.Path+"/")
			st, err := nofollow.Lstat(slot.Path)
			if within && err == nil && st.Changed > files[name].changed {
				files[name], _ = readEntry(slot.Path, st, git.MaxConfig)
			}
		}
		for name, e := range files {
			// An earlier sandbox may have left a file where the host now has a directory.
			if err := w.copyHook(filepath.Join(h.Private, name), e); err != nil {
				w.warn(fmt.Sprintf("the hook %s is missing inside: %v", w.short(filepath.Join(h.Path, name)), err), "")
			}
		}
	}
	return nil
}

func (w *Watcher) copyHook(private string, e entry) error {
	if !e.whole() {
		return errors.New("it cannot be read")
	}
	if err := e.file().Write(private); err != nil {
		return err
	}
	w.Copied[private] = e
	return nil
}

// refreshHook shows the sandbox a hook that the host has installed or changed.
func (w *Watcher) refreshHook(path string, e entry) {
	for _, h := range w.Git.Hooks {
		if name, within := strings.CutPrefix(path, h.Path+"/"); within {
			_ = w.copyHook(filepath.Join(h.Private, name), e) // the command may have closed its copy
		}
	}
}

func (w *Watcher) holdPoint(h plan.Hooks) error {
	if h.Point == "" {
		return nil
	}
	var point mountPoint
	if !fspath.Exists(h.Point) {
		point.made = h.Point
	}
	dir, err := quarantine.MakeDir(h.Point)
	if err != nil {
		return err
	}
	point.dir = dir
	w.points = append(w.points, point)
	_ = unix.Flock(int(dir.File().Fd()), unix.LOCK_SH|unix.LOCK_NB)
	st, err := dir.Lstat(".")
	w.Points[h.Point] = st.Inode
	return err
}

func (w *Watcher) removePoints() {
	for _, point := range w.points {
		if point.made != "" && unix.Flock(int(point.dir.File().Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = nofollow.RemoveDir(point.made) // if it is still empty
		}
		point.dir.Close()
	}
	w.points = nil
}

// holdHooks keeps the hooks that the sandbox changed, and names those that differ from the host's.
func (w *Watcher) holdHooks() {
	var differ []string
	next := acceptHint
	for _, h := range w.Git.Hooks {
		now, onHost := readHooks(h.Private), readHooks(h.Path)
		for private := range w.Copied {
			name, within := strings.CutPrefix(private, h.Private+"/")
			if within && now[name].Mode == 0 {
				now[name] = entry{}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			e, private, path := now[name], filepath.Join(h.Private, name), filepath.Join(h.Path, name)
			if e.equal(w.Copied[private]) {
				continue
			}
			w.Copied[private] = e
			same, err := w.holdHook(h, path, e, onHost[name])
			if err != nil {
				next = fmt.Sprint("they could not all be kept: ", err)
			}
			if !same {
				differ = append(differ, w.short(path))
			}
		}
	}
	if len(differ) > 0 {
		w.warn("git hooks changed in the sandbox, and not on the host: "+text.Some(differ), next)
	}
}

// holdHook reports whether the host has the same hook. Git LFS's own go straight there: without
// them, a push from the host would leave out the objects of the commits made inside.
func (w *Watcher) holdHook(h plan.Hooks, path string, e, onHost entry) (same bool, err error) {
	own, others := w.shelvesFor(h.InPlace)
	same = e.equal(onHost)
	if straight := h.InPlace && h.Point != "" && onHost.Mode == 0 && isLFSHook(path, e); straight {
		same = e.file().Write(path) == nil
	}
	for _, s := range append(others, own) {
		if err := w.held().Retire(s.hook, path, e.file()); err != nil {
			return same, err
		}
		if err := w.held().Drop(s.hook, path); err != nil {
			return same, err
		}
	}
	if same || !e.whole() {
		return same, nil
	}
	return false, w.held().Put(own.hook, path, e.file())
}

// isLFSHook accepts only the script that git-lfs installs. Its message differs between
// versions, so any is allowed that the shell does not expand.
func isLFSHook(path string, e entry) bool {
	name := filepath.Base(path)
	if !slices.Contains([]string{"pre-push", "post-checkout", "post-commit", "post-merge"}, name) {
		return false
	}
	const message = `"([\w .,;:'()/-]|\\n|%s)*"`
	const check = `command -v git-lfs >/dev/null 2>&1 \|\| \{ (echo|printf) >&2( ` + message + `)+; exit 2; \}`
	script := `\A#!/bin/sh\n` + check + `\ngit lfs ` + name + ` "\$@"\n?\z`
	return regexp.MustCompile(script).Match(e.Data)
}
