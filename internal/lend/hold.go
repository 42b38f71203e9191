package lend

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"asb/internal/fspath"
	"asb/internal/lend/quarantine"
	"asb/internal/lend/survey"
)

// maxPasses bounds how often a look is repeated. Taking a link away can bring another file into force.
const maxPasses = 8

// hold guarantees that no change to what the host runs unasked stays in the roots, unless it is
// known not to be a sandbox's own. Each goes to the quarantine, and what was there is put back. It
// returns the inventory that is left.
func (l *lookout) hold(now inventory) inventory {
	commits := newHostCommits(&l.loan)
	defer commits.close()
	failed := map[string]bool{}
	for range maxPasses {
		moved := map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			if now[name].Runs == l.Seen[name].Runs || l.isElsewhereAlready(name, now[name]) {
				continue
			}
			path, was := l.culprit(name, now)
			if moved[path] || failed[path] || (l.isHosts(path, commits) && l.isHosts(now[name].Path, commits)) {
				continue
			}
			if err := l.moveAside(path, was); err != nil {
				failed[path] = true
				l.warn(fmt.Sprintf("%s has changed what the host runs, and cannot be held: %v", l.short(path), err),
					"read it before you open or enter that directory")
			} else {
				moved[path] = true
			}
		}
		if len(moved) == 0 {
			break
		}
		l.refresh(survey.HostRuns)
		now = l.take(now)
	}
	return now
}

// isElsewhereAlready reports whether a new file runs just what one of the user's of that name did, as
// when a directory is moved or copied.
func (l *lookout) isElsewhereAlready(name string, f file) bool {
	if _, existed := l.Seen[name]; existed {
		return false
	}
	if l.hadRuns == nil {
		l.hadRuns = map[[2]string]bool{}
		for other, old := range l.Seen {
			l.hadRuns[[2]string{filepath.Base(other), old.Runs}] = true
		}
		for other, c := range l.Copies {
			l.hadRuns[[2]string{filepath.Base(other), l.runs(other, c.Base)}] = true
		}
	}
	return l.hadRuns[[2]string{filepath.Base(name), f.Runs}]
}

// culprit returns what has to go for a change at name to be undone: the first link on the way that is
// new, or else the file. It also returns what was in its place, if that is known.
func (l *lookout) culprit(name string, now inventory) (path string, was *quarantine.File) {
	for _, link := range fspath.Find(name).Links {
		old := l.Seen[link.Path]
		if l.rootOf(link.Path) == "" || slices.Equal(old.Way, now[link.Path].Way) {
			continue
		}
		if old.Path == link.Path {
			return link.Path, old.Saved
		}
		return link.Path, nil
	}
	if old := l.Seen[name]; old.Path == now[name].Path {
		return old.Path, old.Saved
	}
	return now[name].Path, nil
}

// isHosts reports whether what is at path comes from a commit of the host's, or from `asb accept`.
func (l *lookout) isHosts(path string, commits *hostCommits) bool {
	f, err := quarantine.Read(path, maxLoaded)
	if err != nil {
		return false
	}
	return quarantine.Dir(l.Quarantine).Accepted(path, f, time.Unix(0, l.Began)) || commits.have(path, f)
}

func (l *lookout) moveAside(path string, was *quarantine.File) error {
	_, err := quarantine.Dir(l.Quarantine).Move(cmp.Or(l.rootOf(path), filepath.Dir(path)), path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	l.held = append(l.held, path)
	if was != nil {
		if err := was.Write(path); err != nil {
			l.warn(fmt.Sprintf("%s could not be put back as it was: %v", l.short(path), err), "")
		}
	}
	return nil
}
