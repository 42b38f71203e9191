package lend

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
)

// maxNamed bounds a list of names, and the notices of moves. Files are moved all the same.
const maxNamed = 20

// A lookout compares what the host runs, in the roots of a loan, with what it was.
type lookout struct {
	loan
	survey   *survey.Survey
	moved    func() fspath.Moves
	notify   func(hint.Notice)
	cached   inventory          // as recall found it
	held     []string           // what has been held, and not yet told
	passed   []string           // likewise, the files that took a change from their private copy
	replaced []string           // and those that took another change while a command may have had them open
	dropped  []plan.Guard       // of the copies that are no longer followed, and have yet to be lifted
	hadRuns  map[[2]string]bool // see isElsewhereAlready
	moves    int
	busy     bool // a command may still run, and can write through a mapping without moving a file's stamp
}

func (l *lookout) refresh(kinds survey.Kind) {
	l.survey.Refresh(kinds)
	if m := l.moved(); m != nil {
		l.move(m)
	}
}

func (l *lookout) cache(name string) string { return l.State.Project(l.Project).HostRuns(name) }

func (l *lookout) short(path string) string { return strings.TrimPrefix(path, l.Project+"/") }

func (l *lookout) shorts(paths []string) (names []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		names = append(names, l.short(path))
	}
	return names
}

// recall takes the first inventory. It reads only the files that have changed since remember.
func (l *lookout) recall() {
	if len(l.Roots) > 0 {
		l.cached, _ = load[inventory](l.cache("inventory"))
	}
	l.Began = time.Now().UnixNano()
	l.Seen, l.busy = l.take(l.cached), true
}

// remember ignores errors: without the cache, the next start is only slower.
func (l *lookout) remember() {
	if len(l.Seen) > 0 && !maps.EqualFunc(l.Seen, l.cached, func(a, b file) bool { return a.Stamp == b.Stamp }) {
		_ = save(l.cache("inventory"), l.Seen)
	}
}

// adopt takes all that is there now for the user's. No command may be running.
func (l *lookout) adopt() {
	l.follow(false)
	for _, c := range l.Copies {
		c.Gap = false
	}
	l.replaced, l.busy, l.Began = nil, false, time.Now().UnixNano()
	l.Seen, l.busy = l.take(l.Seen), true
}

// adoptIn does so only in roots, which no command could write until now.
func (l *lookout) adoptIn(roots []string) {
	for name, f := range l.take(l.Seen) {
		if _, known := l.Seen[name]; !known && fspath.WithinAny(name, roots) {
			l.Seen[name] = f
		}
	}
}

// An occasion is why a look is taken.
type occasion uint8

const (
	asked     occasion = iota // the user wants to know; what is to be held waits for a command's end
	oneEnded                  // a command has ended, and others may go on
	lastEnded                 // no command is running
)

// look holds and names what has changed since the last one. It returns the paths that it held.
func (l *lookout) look(why occasion) (held []string) {
	l.refresh(survey.HostRuns | survey.Repository)
	l.busy, l.hadRuns = why != lastEnded, nil
	if why == lastEnded { // the host can open a file in a directory that it cannot list
		closed := l.survey.Open(l.paths())
		defer closed.Restore()
	}
	l.follow(why != asked)
	before, now := l.Seen, l.take(l.Seen)
	if why != asked && l.Before == 0 {
		now = l.hold(now)
	}
	var files, programs []string
	for name, f := range now {
		old, existed := before[name]
		switch {
		case f.same(old), f.Changed < l.Before:
		case why == asked && f.Runs != old.Runs:
			if now[name] = old; !existed {
				delete(now, name)
			}
		case !existed && shadows(name, f):
			if l.moveOut(name) {
				delete(now, name)
			}
		case f.Program:
			programs = append(programs, l.short(name))
		default:
			files = append(files, l.short(name))
		}
	}
	for name, old := range before {
		_, exists := now[name]
		if !exists && old.Sum != "" && !old.Program && !slices.Contains(l.held, name) {
			files = append(files, l.short(name)+" (deleted)")
		}
	}
	held, l.Seen, l.busy = l.held, now, true
	files = append(files, l.shorts(l.passed)...)
	l.name(l.shorts(held), "held, since the host would run it unasked", "to read it, and bring it over: asb accept")
	l.name(l.shorts(l.replaced), "replaced on the host while the sandbox ran, and run there unasked",
		"if you did not change what it runs, look at it first")
	l.held, l.passed, l.replaced = nil, nil, nil
	l.name(files, "changed, and run or obeyed on the host",
		"read the change before your shell, editor, agent or package manager acts on it")
	l.name(programs, "new or changed, and on your PATH", "your shell runs these by name, outside the sandbox")
	return held
}

// moveOutShadows does not leave an essential program's place taken for as long as the sandbox runs.
func (l *lookout) moveOutShadows() {
	t := l.taker(l.Seen)
	t.addPrograms(hostrun.Essential)
	for name, f := range t.files {
		if _, existed := l.Seen[name]; !existed && shadows(name, f) && !l.moveOut(name) {
			l.Seen[name] = f // so that it is said once
		}
	}
}

func shadows(name string, f file) bool {
	if !f.Program || strings.HasSuffix(name, "/") || !hostrun.Essential(filepath.Base(name)) {
		return false
	}
	return name == inLowerCase(name) || nofollow.FoldsCase(filepath.Dir(name))
}

func inLowerCase(path string) string {
	return filepath.Join(filepath.Dir(path), strings.ToLower(filepath.Base(path)))
}

// moveOut takes a program to the quarantine, and reports whether it has gone.
func (l *lookout) moveOut(path string) (gone bool) {
	_, err := quarantine.Dir(l.Quarantine).Move(cmp.Or(l.rootOf(path), filepath.Dir(path)), path)
	gone = err == nil || errors.Is(err, fs.ErrNotExist)
	what := fmt.Sprintf("%s is new, and on your PATH it could take the place of %s", l.short(path), filepath.Base(path))
	l.moves++
	switch {
	case !gone:
		l.warn(fmt.Sprintf("%s; it could not be moved: %v", what, err), "remove it before you run anything else")
	case l.moves <= maxNamed:
		l.warn(what+"; it is moved out", "read it, and bring it back: asb accept")
	}
	return gone
}

func (l *lookout) warn(what, next string) {
	l.notify(hint.Notice{Warning: true, Text: what, Hint: next})
}

// name lists the files nearest the top first, and so many that a few decoys do not hide one.
func (l *lookout) name(names []string, what, next string) {
	if len(names) == 0 {
		return
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	if len(names) <= maxNamed {
		l.warn(what+": "+strings.Join(byDirectory(names), ", "), next)
		return
	}
	all := l.cache("changed-" + store.Key(what))
	_ = os.MkdirAll(filepath.Dir(all), 0o700)
	_ = nofollow.WriteFile(all, []byte(text.Command(names)+"\n"), 0o600)
	l.warn(what+": "+text.Some(names)+", all listed in "+all, next)
}

// byDirectory names a directory in place of many files in it, such as those that husky installs.
func byDirectory(names []string) (shown []string) {
	const many = 8
	counts := map[string]int{}
	for _, name := range names {
		counts[filepath.Dir(name)]++
	}
	for _, name := range names {
		if dir := filepath.Dir(name); counts[dir] >= many && dir != "." {
			name = fmt.Sprintf("%s/ (%d files)", dir, counts[dir])
		}
		if !slices.Contains(shown, name) {
			shown = append(shown, name)
		}
	}
	return shown
}
