package lend

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

// rmScript comes first on PATH where a directory holds a hidden file, which is a mount and so cannot be
// removed. When rm has emptied such a directory but for that, asb outside removes what is left.
const rmScript = `#!/bin/sh
set -f && IFS=: && rm=
for dir in $PATH; do
	[ -n "$rm" ] || [ "$dir" -ef ` + plan.Bin + ` ] || [ ! -x "$dir/rm" ] || [ -d "$dir/rm" ] || rm=$dir/rm
done
unset IFS
recursive= asks=
[ ! -t 0 ] || asks=1
for word; do
	case $word in --recursive) recursive=1 ;; --) break ;; --*) ;; -*[rR]*) recursive=1 ;; esac
	case $word in --force) asks= ;; --interactive*) asks=1 ;; --*) ;; -*[iI]*) asks=1 ;; -*f*) asks= ;; esac
done
[ -n "$recursive" ] || exec "${rm:-/bin/rm}" "$@"
said=
if [ -n "$asks" ]; then "${rm:-/bin/rm}" "$@"; else { said=$("${rm:-/bin/rm}" "$@" 2>&1 >&3 3>&-); } 3>&1; fi
status=$?
if [ $status = 1 ] && ` + plan.Self + " " + plan.FinishRemoval + ` "$@" 2>/dev/null; then
	[ -z "$asks" ] || exit 0
	exec "${rm:-/bin/rm}" -f "$@"
fi
[ -z "$said" ] || printf '%s\n' "$said" >&2
exit $status
`

// removable reports whether a guard hides a file that goes with its directory. What the user has hidden
// by a pattern does not, nor does a file at the top of the project.
func removable(p plan.Plan, g plan.Guard) bool {
	inPlace := p.Project.Source == p.Project.Path && !p.Project.ReadOnly
	dir := filepath.Dir(g.Path)
	return inPlace && g.Kind == plan.Hide && strings.HasPrefix(g.Fix, "--show ") &&
		dir != p.Project.Path && fspath.Within(dir, p.Project.Path)
}

// wrappers returns the scripts with which rm and git can remove a directory that holds a hidden file.
func wrappers(p plan.Plan) []plan.File {
	if !slices.ContainsFunc(p.Guards, func(g plan.Guard) bool { return removable(p, g) }) {
		return nil
	}
	files := []plan.File{{Path: plan.Bin + "/rm", Content: rmScript, Mode: 0o755}}
	if len(p.Git.Repositories) > 0 {
		files = append(files, plan.File{Path: plan.Bin + "/git", Content: gitScript, Mode: 0o755})
	}
	return files
}

// FinishRemoval removes those of dirs that hold nothing but hidden files, and fails if there is none. It
// guarantees that each such file is in the quarantine first, and that no command gets to read it. The
// guards stay, and so cover whatever takes its name.
func FinishRemoval(p plan.Plan, held quarantine.Dir, dirs []string, notify func(hint.Notice)) error {
	hidden := map[string]bool{}
	for _, g := range p.Guards {
		hidden[g.Path] = hidden[g.Path] || removable(p, g)
	}
	err := errors.New("nothing but hidden files must be left")
	for _, dir := range dirs {
		guarded := slices.ContainsFunc(p.Guards, func(g plan.Guard) bool {
			return removable(p, g) && fspath.Within(filepath.Dir(g.Path), dir)
		})
		mounted := slices.ContainsFunc(p.Mounts, func(m plan.Mount) bool { return fspath.Within(m.Path, dir) })
		m, _ := p.Covering(dir)
		if !guarded || mounted || !m.Writable || dir != filepath.Clean(dir) {
			continue
		}
		r := remains{hidden: hidden, plan: p}
		if !r.list(dir) {
			continue
		}
		if failure := r.remove(held, notify); failure != nil {
			return failure
		}
		err = nil
	}
	return err
}

// The remains of a directory are what rm could not remove of it.
type remains struct {
	plan        plan.Plan
	hidden      map[string]bool
	files, dirs []string // a directory comes after those in it
}

func (r *remains) list(dir string) (onlyHidden bool) {
	entries, err := nofollow.ReadDir(dir)
	otherwiseGuarded := slices.ContainsFunc(r.plan.Guards, func(g plan.Guard) bool {
		return g.Path == dir || (g.Kind != plan.Pin && fspath.Within(dir, g.Path))
	})
	if err != nil || otherwiseGuarded {
		return false
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		if e.Type().IsRegular() && r.hidden[path] {
			r.files = append(r.files, path)
		} else if !e.IsDir() || !r.list(path) {
			return false
		}
	}
	r.dirs = append(r.dirs, dir)
	return true
}

// remove works on the host, where the kernel takes the sandbox's mounts off what goes.
func (r *remains) remove(held quarantine.Dir, notify func(hint.Notice)) error {
	project := r.plan.Project.Path
	for _, path := range r.files {
		if _, err := held.Move(project, path); err != nil {
			return err
		}
		name := strings.TrimPrefix(path, project+"/")
		notify(hint.Notice{
			Text: fmt.Sprintf("the command removed the directory of the hidden %s, and asb has kept the file", name),
			Hint: "to bring it back: asb accept " + text.Quote(name),
		})
	}
	for _, dir := range r.dirs {
		if err := nofollow.RemoveDir(dir); err != nil {
			return err
		}
	}
	return nil
}
