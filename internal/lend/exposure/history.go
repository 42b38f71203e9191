// Package exposure answers one question for the rest of asb: could a sandbox have written this?
//
// Each directory that was ever lent to a sandbox has two markers in the state: one for its path, and
// one for the directory itself, which follows it through a rename. A marker lists the quiet
// times, when no sandbox could write there, as pairs of big-endian Unix nanoseconds; the present
// one began at the marker's modification time. A file's change time, which no program can set,
// then says whether a sandbox can have been its last writer.
package exposure

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/fspath"
	"asb/internal/store"
)

const (
	pairSize = 16
	// A marker with more than maxPairs keeps only keptPairs of the newest, and as many of the longest.
	maxPairs, keptPairs = 4096, 1024
	// stillOpen is how far ahead a marker is dated while its sandbox runs, and after a crash until it is settled.
	stillOpen = 365 * 24 * time.Hour
)

// A History reads the markers, each at most once. It is for one goroutine, and a short time.
type History struct {
	state   store.Dir
	markers map[string][]*quietTimes // by directory
	coming  []string
}

type quietTimes struct {
	file  string
	past  []byte
	since time.Time
}

// Read returns the History in state. The coming directories are about to be lent, or are lent now.
func Read(state store.Dir, coming ...string) History {
	return History{state, map[string][]*quietTimes{}, coming}
}

// Untrusted returns the first step on the way to path that a sandbox could have written, or will be
// able to: a link, or the file itself. Where a sandbox's work also arrives later, by an apply or a
// checkout, times prove nothing, so everything in a project counts.
func (h History) Untrusted(path string) (step string, found bool) {
	for _, step := range fspath.Find(path).Way() {
		if h.inProject(step) || h.MayChange(step) {
			return step, true
		}
	}
	return "", false
}

// inProject reports whether path lies in a project that a sandbox has worked on, or in asb's own
// state, which holds the private homes and copies. A read-only visit leaves no marker.
func (h History) inProject(path string) bool {
	for dir := range fspath.Parents(path) {
		if h.IsProject(dir) || dir == string(h.state) {
			return true
		}
	}
	return false
}

// IsProject reports whether a sandbox has worked on dir as its project, in place or on a copy.
func (h History) IsProject(dir string) bool {
	return len(h.markersOf(dir)) > 0 && fspath.Exists(string(h.state.Project(dir)))
}

// MayChange reports whether a sandbox may have changed path, or is about to be able to.
func (h History) MayChange(path string) bool {
	return fspath.WithinAny(filepath.Dir(path), h.coming) || h.MayHaveChanged(path)
}

// MayHaveChanged reports whether path last changed while a sandbox could write it.
func (h History) MayHaveChanged(path string) bool {
	return slices.ContainsFunc(h.above(path), func(q *quietTimes) bool { return !q.has(describe(path).changed) })
}

// BornInSandbox reports whether path was made while a sandbox could write there.
func (h History) BornInSandbox(path string) bool {
	return slices.ContainsFunc(h.above(path), func(q *quietTimes) bool { return !q.has(describe(path).born) })
}

// MayHaveMade is MayHaveChanged for a path that the user may have changed since.
func (h History) MayHaveMade(path string) bool {
	return h.MayHaveChanged(path) || h.BornInSandbox(path)
}

// EverLent reports whether any sandbox could write path, at any time.
func (h History) EverLent(path string) bool { return len(h.above(path)) > 0 }

// LentSince reports whether a sandbox could write path at any time after t, or can now.
func (h History) LentSince(path string, t time.Time) bool {
	return slices.ContainsFunc(h.above(path), func(q *quietTimes) bool { return q.since.After(t) })
}

// above returns the markers of the directories above path.
func (h History) above(path string) (markers []*quietTimes) {
	for dir := range fspath.Parents(path) {
		markers = append(markers, h.markersOf(dir)...)
	}
	return markers
}

func (h History) markersOf(dir string) []*quietTimes {
	markers, seen := h.markers[dir]
	if !seen {
		for _, file := range markerFiles(h.state, dir) {
			if info, err := settle(file); err == nil {
				markers = append(markers, &quietTimes{file: file, since: info.ModTime()})
			}
		}
		h.markers[dir] = markers
	}
	return markers
}

func markerFiles(state store.Dir, dir string) []string {
	if id := Identity(dir); id != "" {
		return []string{state.Lent(dir), state.Lent(id)}
	}
	return []string{state.Lent(dir)}
}

func (q *quietTimes) has(t time.Time) bool {
	if q.past == nil {
		q.past, _ = os.ReadFile(q.file)
	}
	at := uint64(t.UnixNano())
	for pair := range slices.Chunk(q.past, pairSize) {
		if len(pair) == pairSize && binary.BigEndian.Uint64(pair) < at && at <= binary.BigEndian.Uint64(pair[8:]) {
			return true
		}
	}
	return t.After(q.since)
}

// A description is what no program can set of a file. Both times are the epoch if it is missing.
type description struct {
	inode         uint64
	born, changed time.Time
	knowsBirth    bool // else born is changed
}

// Identity tells the file at path from every other, under any name and after a reboot. It is "" for
// one that is missing, or whose file system keeps no birth times.
func Identity(path string) string {
	d := describe(path)
	if !d.knowsBirth {
		return ""
	}
	return fmt.Sprint(d.inode, " ", d.born.UnixNano())
}

// Born returns when path was made, or when it last changed if the file system does not know.
func Born(path string) time.Time { return describe(path).born }

// MayHaveChosen reports whether a sandbox may have chosen what the file at path says. In project, a
// run's work arrives by an apply, so once that has had a run, nothing newer in it counts as the user's.
func (h History) MayHaveChosen(path, project string) bool {
	runs := h.state.Project(project).LastRun()
	applied := fspath.Within(path, project) && fspath.Exists(runs) && !describe(path).changed.Before(Born(runs))
	return applied || !fspath.Exists(path) || h.MayHaveChanged(path)
}
