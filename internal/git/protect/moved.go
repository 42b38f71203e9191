package protect

import (
	"bytes"

	"asb/internal/fspath"
	"asb/internal/store"
)

// followRoots reports whether a root has been renamed, and if so has the journal go with it.
func (w *Watcher) followRoots() (moved bool) {
	m := w.Moved()
	if m == nil {
		return false
	}
	w.move(m)
	w.failed, w.named = fspath.MoveKeys(m, w.failed), fspath.MoveKeys(m, w.named)
	for i := range w.points {
		w.points[i].made = m.Path(w.points[i].made)
	}
	clear(w.indexes)
	// A pointer that the user wrote may lead elsewhere from here, and is the user's all the same.
	for path, now := range w.scan(nil, false).found {
		before := w.Controls[path]
		if before.Target != "" && before.whole() && bytes.Equal(before.Data, now.Data) && before.Link == now.Link {
			w.Controls[path] = now
		}
	}
	_ = w.record() // else Recover looks where the roots were
	return true
}

// move changes every path of the host's. The private copies lie in asb's state, which stays.
func (j *journal) move(m fspath.Moves) {
	if now := m.Path(j.Project); now != j.Project {
		j.Project, j.Git.Quarantine = now, store.Dir(j.Lent.State).Project(now).Quarantine()
	}
	g := &j.Git
	for _, paths := range []*[]string{&j.Lent.Roots, &j.Worktrees, &g.Watched, &g.Absent, &g.Announced, &g.UserFiles} {
		*paths = m.Paths(*paths)
	}
	for i := range g.Repositories {
		r := &g.Repositories[i]
		r.WorkTree, r.GitDir, r.CommonDir = m.Path(r.WorkTree), m.Path(r.GitDir), m.Path(r.CommonDir)
	}
	for i := range g.Hooks {
		g.Hooks[i].Path, g.Hooks[i].Point = m.Path(g.Hooks[i].Path), m.Path(g.Hooks[i].Point)
	}
	j.Guarded, j.Gitlinks = fspath.MoveKeys(m, j.Guarded), fspath.MoveKeys(m, j.Gitlinks)
	j.Flagged, j.Stamps = fspath.MoveKeys(m, j.Flagged), fspath.MoveKeys(m, j.Stamps)
	j.Controls, j.Points = fspath.MoveKeys(m, j.Controls), fspath.MoveKeys(m, j.Points)
	j.Shown = fspath.MoveKeys(m, j.Shown)
}
