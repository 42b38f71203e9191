package lend

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/hostrun"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// A journal is all that Recover needs. It is a gob, because JSON would garble names that are not UTF-8.
type journal struct {
	State   store.Dir
	Project string
	Roots   []string // the directories that the sandbox can write, its private home too
	Path    string   // the host's PATH
	Seen    inventory
}

func journalPath(scratch string) string { return filepath.Join(scratch, "hostwatch.v1") }

func (j *journal) project() hostrun.Project { return hostrun.In(j.Project, j.Path, nil) }

func (j *journal) cache(name string) string { return j.State.Project(j.Project).HostRuns(name) }

func (j *journal) short(path string) string { return strings.TrimPrefix(path, j.Project+"/") }

func (j *journal) full(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(j.Project, name)
}

// writable bounds where a link is followed, so that none has asb read or move another project's files.
func (j *journal) writable(path string) bool { return fspath.WithinAny(path, j.Roots) }

// Recover does Close's work for a sandbox that crashed, given its scratch directory.
func Recover(state store.Dir, scratch string, notify func(hint.Notice)) {
	w := &Watcher{path: journalPath(scratch), notify: notify}
	var err error
	w.journal, err = load[journal](w.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = w.readOlder(state, scratch)
	}
	if err == nil {
		w.look(true)
		exposure.Settle(state, w.Roots)
		_ = os.Remove(w.path)
	}
}

// An olderJournal is the git guard's, which is all that an asb without this package wrote.
type olderJournal struct{ Project string }

const olderName = "gitguard.v1"

// OlderProject returns the project that the sandbox of an older asb works on in place, or "".
func OlderProject(scratch string) string {
	older, _ := load[olderJournal](filepath.Join(scratch, olderName))
	return older.Project
}

// readOlder takes what has changed since the older journal was written for new.
func (w *Watcher) readOlder(state store.Dir, scratch string) error {
	project := OlderProject(scratch)
	written, err := nofollow.Lstat(filepath.Join(scratch, olderName))
	if err != nil || project == "" {
		return fs.ErrNotExist
	}
	w.journal = journal{State: state, Project: project, Roots: []string{project}}
	w.Seen = w.take(w.search(false), nil)
	maps.DeleteFunc(w.Seen.Files, func(name string, _ file) bool {
		now, _ := nofollow.Lstat(w.full(name))
		return now.Changed >= written.Changed
	})
	return nil
}

func load[T inventory | journal | olderJournal](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	}
	return value, err
}

func save[T inventory | journal](path string, value T) error {
	var data bytes.Buffer
	if err := errors.Join(gob.NewEncoder(&data).Encode(value), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return nofollow.WriteFile(path, data.Bytes(), 0o600)
}
