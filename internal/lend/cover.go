package lend

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// maxCopies bounds the mounts. Further files are judged as new ones are.
const maxCopies = 64

// gitScript comes first on PATH while there are private copies. Git replaces a file by unlinking it,
// which fails under a mount, so any command of git's that may do so has the copies taken away first.
const gitScript = `#!/bin/sh
verb= skip=
for word; do
	case $skip$word in
	-C | -c) skip=: ;;
	:*) skip= ;;
	-*) ;;
	*) verb=$word; break ;;
	esac
done
case $verb in
'' | add | blame | branch | cat-file | check-* | commit | config | describe | diff* | fetch | for-each-ref | grep) ;;
help | init | log | ls-* | merge-base | push | reflog | remote | rev-* | shortlog | show* | status | tag | version) ;;
symbolic-ref | hash-object | name-rev | var) ;;
*) ` + plan.Self + " " + plan.Uncover + ` ;;
esac
set -f && IFS=: && git=
for dir in $PATH; do
	[ -n "$git" ] || [ "$dir" -ef ` + plan.Bin + ` ] || [ ! -x "$dir/git" ] || [ -d "$dir/git" ] || git=$dir/git
done
unset IFS
[ -n "$git" ] || { echo 'git: not found' >&2; exit 127; }
case $verb:" $* " in worktree:*" worktree remove "*) ;; *) exec "$git" "$@" ;; esac
# Git stops at a hidden file, once it has decided that the worktree goes. Then rm finishes.
said=$(LC_ALL=C "$git" "$@" 2>&1) && exit
status=$? busy="': Device or resource busy"
left=${said#"error: failed to delete '"}
[ "$left" = "$said" ] || [ "$left" = "${left%"$busy"}" ] || [ ! -x ` + plan.Bin + `/rm ] ||
	exec ` + plan.Bin + `/rm -rf -- "${left%"$busy"}"
printf '%s\n' "$said" >&2
exit $status
`

// cover gives a private copy to each file at the top of a root that the host loads unasked. No
// command may be running: one that had the file open could go on writing it.
// Where it fails, as on macOS, a change is judged as a new file is.
func (w *Watcher) cover(p plan.Plan) (some bool) {
	if p.Platform != plan.Linux {
		return false
	}
	copies, dir := map[string]*privateCopy{}, filepath.Join(w.Scratch, "copies")
	add := func(path string, limit int64) *privateCopy {
		root := w.rootOf(path)
		if root == "" || len(w.Copies)+len(copies) >= maxCopies {
			return nil
		}
		c, err := newCopy(dir, path, w.lentAs(root)+strings.TrimPrefix(path, root), limit)
		if err == nil {
			copies[path] = c
		}
		return c
	}
	change := plan.Change{Files: wrappers(p)}
	for _, path := range slices.Sorted(maps.Keys(w.Seen)) {
		f := w.Seen[path]
		if f.Path != path || f.Saved == nil || !hostrun.TakesCopy(w.inTable(path)) {
			continue
		}
		if add(path, maxSaved) != nil && len(p.Git.Repositories) > 0 && change.Files == nil {
			change.Files = []plan.File{{Path: plan.Bin + "/git", Content: gitScript, Mode: 0o755}}
		}
	}
	for _, r := range p.Git.Repositories {
		path := filepath.Join(r.GitDir, git.FetchHead)
		if !strings.Contains(r.Files["config"], "[remote ") || !w.holdFetchHead(path) {
			continue
		}
		if c := add(path, maxFetchHead); c != nil {
			c.Fetches = true
		}
	}
	if len(copies) == 0 && change.Files == nil {
		return false
	}
	for _, c := range copies {
		change.Guards = append(change.Guards, c.guard())
	}
	if w.Sandbox.Change(change) != nil {
		_ = w.Sandbox.Change(plan.Change{Lifted: change.Guards})
		return false
	}
	for path, c := range copies {
		w.Copies[path] = c
		delete(w.Seen, path)
	}
	return len(copies) > 0
}

// Uncover lets git inside replace the files that have a private copy. Until no command runs, they are
// judged as new files are, so what the sandbox has made of each goes to the file.
func (w *Watcher) Uncover() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil
	}
	w.refresh(0)
	w.follow(false)
	lifted, t := maps.Clone(w.Copies), w.taker(nil)
	maps.DeleteFunc(lifted, func(_ string, c *privateCopy) bool { return c.Fetches })
	if len(lifted) == 0 {
		return nil
	}
	for path, c := range lifted {
		t.add(path, path, false)
		delete(w.Copies, path)
		w.dropped = append(w.dropped, c.guard())
	}
	maps.Copy(w.Seen, t.files)
	err := errors.Join(w.file.record(w.loan), w.liftDropped())
	for path, c := range lifted {
		inside, failure := quarantine.Read(c.Source, maxLoaded)
		settled := inside.Equal(c.Base) || inside.Equal(c.Held)
		if failure != nil || (!settled && overwrite(path, inside) != nil) {
			w.holdCopy(path, c)
		}
	}
	return err
}

func (w *Watcher) liftDropped() error {
	lifted := w.dropped
	if w.dropped = nil; len(lifted) == 0 {
		return nil
	}
	return w.Sandbox.Change(plan.Change{Lifted: lifted})
}

// holdFetchHead makes an empty FETCH_HEAD to mount on, if git has made none yet. Each sandbox keeps a
// lock on it, and the last to end removes it if it is still empty.
func (w *Watcher) holdFetchHead(path string) bool {
	if w.rootOf(path) == "" {
		return false
	}
	f, err := nofollow.Open(path, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return false
	}
	_ = unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	w.fetchHeads = append(w.fetchHeads, f)
	return true
}

func (w *Watcher) releaseFetchHeads() {
	moves := fspath.Moves{}
	for _, r := range w.Roots {
		moves[r.Inside] = r.Path
	}
	for _, f := range w.fetchHeads {
		path := moves.Path(f.Name())
		info, err := nofollow.Lstat(path)
		if err == nil && info.Size == 0 && unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = nofollow.Remove(path)
		}
		f.Close()
	}
	w.fetchHeads = nil
}
