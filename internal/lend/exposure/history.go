// Package exposure answers one question for the rest of asb: could a sandbox have written this?
//
// Each directory that was ever lent to a sandbox has a marker in the state. It lists the quiet
// times, when no sandbox could write there, as pairs of big-endian Unix nanoseconds; the present
// one began at the marker's modification time. A file's change time, which no program can set,
// then says whether a sandbox can have been its last writer.
package exposure

import (
	"encoding/binary"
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
	markers map[string]*quietTimes // nil for a directory that has no marker
	coming  []string
}

type quietTimes struct {
	past  []byte
	since time.Time
}

// Read returns the History in state. The coming directories are about to be lent, or are lent now.
func Read(state store.Dir, coming ...string) History {
	return History{state, map[string]*quietTimes{}, coming}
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

// inProject reports whether path lies in a project that asb has run in, or in asb's own state,
// which holds the private homes and copies.
func (h History) inProject(path string) bool {
	for dir := range fspath.Parents(path) {
		if _, err := os.Lstat(string(h.state.Project(dir))); err == nil || dir == string(h.state) {
			return true
		}
	}
	return false
}

// MayChange reports whether a sandbox may have changed path, or is about to be able to.
func (h History) MayChange(path string) bool {
	return fspath.WithinAny(filepath.Dir(path), h.coming) || h.MayHaveChanged(path)
}

// MayHaveChanged reports whether path last changed while a sandbox could write it.
func (h History) MayHaveChanged(path string) bool {
	return slices.ContainsFunc(h.roots(path), func(root string) bool {
		_, changed := timesOf(path)
		return !h.quiet(root, changed)
	})
}

// MayHaveMade is MayHaveChanged for a path that the user may have changed since.
func (h History) MayHaveMade(path string) bool {
	return h.MayHaveChanged(path) || slices.ContainsFunc(h.roots(path), func(root string) bool {
		born, _ := timesOf(path)
		return !h.quiet(root, born)
	})
}

// EverLent reports whether any sandbox could write path, at any time.
func (h History) EverLent(path string) bool { return len(h.roots(path)) > 0 }

// LentSince reports whether a sandbox could write path at any time after t, or can now.
func (h History) LentSince(path string, t time.Time) bool {
	return slices.ContainsFunc(h.roots(path), func(root string) bool { return h.markers[root].since.After(t) })
}

// roots returns the directories above path that a sandbox could write, nearest first.
func (h History) roots(path string) []string {
	var roots []string
	for dir := range fspath.Parents(path) {
		if _, seen := h.markers[dir]; !seen {
			h.markers[dir] = nil
			if info, err := settle(h.state.Lent(dir)); err == nil {
				h.markers[dir] = &quietTimes{since: info.ModTime()}
			}
		}
		if h.markers[dir] != nil {
			roots = append(roots, dir)
		}
	}
	return roots
}

func (h History) quiet(root string, t time.Time) bool {
	q := h.markers[root]
	if q.past == nil {
		q.past, _ = os.ReadFile(h.state.Lent(root))
	}
	at := uint64(t.UnixNano())
	for pair := range slices.Chunk(q.past, pairSize) {
		if len(pair) == pairSize && binary.BigEndian.Uint64(pair) < at && at <= binary.BigEndian.Uint64(pair[8:]) {
			return true
		}
	}
	return t.After(q.since)
}

// Born returns when path was made, or when it last changed if the file system does not know.
func Born(path string) time.Time {
	born, _ := timesOf(path)
	return born
}
