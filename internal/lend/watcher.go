// Package lend tells the user when a sandbox that works in place has changed a file that the
// host runs, and moves out a new program that would take the place of an essential one on PATH.
// That is detection, not prevention: the host can act on a file before the next look.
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
	"sync"
	"time"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/host"
	"asb/internal/lend/exposure"
	"asb/internal/lend/hostrun"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/store"
	"asb/internal/text"
)

const (
	// interval is how often the directories on PATH are looked at.
	interval = 250 * time.Millisecond
	// brief is how long a sandbox may run, and leave the depths of a large project to the next look.
	brief = 500 * time.Millisecond
	// maxNamed bounds a list of names, and the notices of moves. Programs are moved all the same.
	maxNamed = 20
)

// A Watcher watches the project of one sandbox. A nil Watcher has nothing to watch.
type Watcher struct {
	journal
	path   string
	notify func(hint.Notice)
	ready  func() error
	mu     sync.Mutex
	near   host.Found
	looked time.Time // at all of the project
	took   time.Duration
	timer  *time.Timer
	moves  int
	closed bool
	// busy says that a command may still run. It can write through a mapping without moving a file's stamp.
	busy bool
}

// Start takes the first inventory in the background. No command may run before Ready has returned.
func Start(p plan.Plan, scratch string, notify func(hint.Notice)) *Watcher {
	if p.Project.Source != p.Project.Path || p.Project.ReadOnly || p.Root.Building {
		return nil
	}
	w := &Watcher{path: journalPath(scratch), notify: notify}
	w.journal = journal{State: store.Dir(p.Lent.State), Project: p.Project.Path, Path: os.Getenv("PATH")}
	for _, m := range p.Mounts {
		if m.Writable && m.Source != "" {
			w.Roots = append(w.Roots, m.Source)
		}
	}
	for _, dir := range filepath.SplitList(w.Path) {
		if !filepath.IsAbs(dir) {
			w.Path += ":" + filepath.Join(p.Dir, dir)
		}
	}
	w.ready = sync.OnceValue(w.begin)
	go w.ready() //nolint:errcheck // Ready returns it
	return w
}

func (w *Watcher) begin() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	cached, _ := load[inventory](w.cache("near"))
	w.near = w.search(false)
	w.Seen = w.take(w.near, cached.Files)
	if !maps.Equal(w.Seen.Files, cached.Files) {
		_ = save(w.cache("near"), w.Seen) // without it, the next start is only slower
	}
	if _, err := os.Lstat(w.cache("far")); err != nil && !w.Seen.Complete {
		w.takeWhole(w.Seen, nil)
	}
	if len(w.project().Bins()) > 0 {
		w.timer = time.AfterFunc(interval, w.patrol)
	}
	w.looked, w.busy = time.Now(), true
	return save(w.path, w.journal)
}

// Ready waits for the first inventory.
func (w *Watcher) Ready() error {
	if w == nil {
		return nil
	}
	return w.ready()
}

// patrol does not leave an essential program's place taken for as long as the sandbox runs.
func (w *Watcher) patrol() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	start := time.Now()
	t := newTaker(w, w.Seen.Files)
	t.addPrograms(hostrun.Essential)
	for name, f := range t.files {
		if _, existed := w.Seen.Files[name]; !existed && shadows(name, f) {
			w.Seen.Files[name] = f // if it cannot be moved, that is said once
			w.moveOut(name, w.Seen)
		}
	}
	w.timer.Reset(min(max(interval, 50*time.Since(start)), 4*interval))
}

// Look tells of what has changed since the last look.
func (w *Watcher) Look() { w.lookUnlessClosed(false) }

// Close takes the last look. Call it when the sandbox's last process is gone.
func (w *Watcher) Close() { w.lookUnlessClosed(true) }

func (w *Watcher) lookUnlessClosed(last bool) {
	if w == nil || w.Ready() != nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	pause := brief
	if !last {
		pause = max(brief, 20*w.took) // so that a run of short joins does not wait for it each time
	}
	w.busy = !last
	w.look(time.Since(w.looked) > pause)
	w.closed = last
	if last {
		_ = os.Remove(w.path)
	} else {
		_ = save(w.path, w.journal) // else a crash repeats a notice
	}
}

// look compares the top of the project with what was seen last. If that is not all of it, and there
// is cause, it compares the rest with what any sandbox saw last.
func (w *Watcher) look(thorough bool) {
	if w.near.Stale() {
		earlier := w.near
		w.near = w.search(false)
		thorough = thorough || !w.near.Same(earlier)
	}
	before, near := w.Seen, w.take(w.near, w.Seen.Files)
	now := near
	if (!before.Complete || !near.Complete) && thorough {
		far, _ := load[inventory](w.cache("far"))
		now = w.takeWhole(near, far.Files)
		if !before.Complete {
			before.Files = w.excuse(before, far, now)
		}
	}
	var files, programs []string
	for name, f := range now.Files {
		old, existed := before.Files[name]
		switch {
		case f.Sum == old.Sum:
		case !existed && shadows(name, f):
			w.moveOut(name, near)
		case f.Program:
			programs = append(programs, name)
		default:
			files = append(files, name)
		}
	}
	for name, old := range before.Files {
		if _, exists := now.Files[name]; !exists && old.Sum != "" && !old.Program {
			files = append(files, name+" (deleted)")
		}
	}
	w.Seen = near
	w.name(
		files,
		"changed, and run or obeyed on the host",
		"read the change before your shell, editor, agent or package manager acts on it",
	)
	w.name(programs, "new or changed, and on your PATH", "your shell runs these by name, outside the sandbox")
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

// takeWhole takes the inventory of a large project, and keeps what is not near its top for later sandboxes.
func (w *Watcher) takeWhole(near inventory, known map[string]file) inventory {
	start, all := time.Now(), maps.Clone(near.Files)
	maps.Copy(all, known)
	whole := w.take(w.search(true), all)
	w.looked, w.took = time.Now(), time.Since(start)
	far := inventory{Files: maps.Clone(whole.Files)}
	maps.DeleteFunc(far.Files, func(name string, _ file) bool { return near.Files[name].Path != "" })
	if !maps.Equal(far.Files, known) || known == nil {
		_ = save(w.cache("far"), far) // else a notice is repeated
	}
	if !whole.Complete {
		w.notify(
			hint.Notice{
				Warning: true,
				Text:    "the project is too large to search all of it for files that the host runs",
			},
		)
	}
	return whole
}

// excuse completes before with the depths of the project. They are as they were last seen, unless
// the change time, which no program can set, shows that a change was not a sandbox's.
func (w *Watcher) excuse(before, far, now inventory) map[string]file {
	history, files := exposure.Read(w.State), map[string]file{}
	for _, names := range []map[string]file{far.Files, now.Files} {
		for name := range names {
			f, exists := now.Files[name]
			if f == far.Files[name] {
				files[name] = f
				continue
			}
			if history.MayHaveChanged(nearestExisting(w.full(name))) || exists && history.MayHaveChanged(f.Path) {
				f, exists = far.Files[name]
			}
			if exists {
				files[name] = f
			}
		}
	}
	maps.Copy(files, before.Files)
	return files
}

func nearestExisting(path string) string {
	if _, err := os.Lstat(path); err != nil {
		return nearestExisting(filepath.Dir(path))
	}
	return path
}

func shadows(name string, f file) bool {
	return f.Program && !strings.HasSuffix(name, "/") && hostrun.Essential(filepath.Base(name))
}

// moveOut takes a program out of the project, and if it can, out of seen.
func (w *Watcher) moveOut(name string, seen inventory) {
	path := w.full(name)
	root := w.Project
	if !fspath.Within(path, root) {
		root = filepath.Dir(path)
	}
	_, err := quarantine.Dir(w.State.Project(w.Project).Quarantine()).Move(root, path)
	n := hint.Notice{
		Warning: true,
		Text:    fmt.Sprintf("%s is new, and on your PATH it could take the place of %s", name, filepath.Base(name)),
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		n.Text, n.Hint = fmt.Sprintf(
			"%s; it could not be moved: %v",
			n.Text,
			err,
		), "remove it before you run anything else"
	} else {
		n.Text, n.Hint = n.Text+"; it is moved out", "read it, and bring it back: asb accept"
		delete(seen.Files, name)
	}
	w.moves++
	if w.moves <= maxNamed || err != nil {
		w.notify(n)
	}
}

// name lists the files nearest the top first, and so many that a few decoys do not hide one.
func (w *Watcher) name(names []string, what, next string) {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	var list string
	if len(names) <= maxNamed {
		list = strings.Join(byDirectory(names), ", ")
	} else {
		all := w.cache("changed-" + store.Key(what))
		_ = nofollow.WriteFile(all, []byte(text.Command(names)+"\n"), 0o600)
		list = text.Some(names) + ", all listed in " + all
	}
	if len(names) > 0 {
		w.notify(hint.Notice{Warning: true, Text: what + ": " + list, Hint: next})
	}
}
