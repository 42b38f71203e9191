package upgrade

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// The first release kept one journal, of git's control files. The second kept another version of
// that, and one of the files that the host runs. All are gobs, which go by the names of fields.
const (
	firstGitJournal  = "gitguard.v1"
	secondGitJournal = "gitwatch.v2"
	hostRunsJournal  = "hostwatch.v1"
)

type olderGit struct {
	Project string
	Record  string // of the first release: a directory in the quarantine
	Lent    struct{ Roots []string }
	Git     struct{ Quarantine string }
}

type olderHostRuns struct {
	Roots []string
	Path  string
	Seen  struct{ Files map[string]seenFile }
}

type seenFile struct {
	Path, Sum string
	Program   bool
}

// journal3 is as much of lend's journal as the older ones can fill. Git's part kept its form.
type journal3 struct {
	Loan struct {
		State, Project, Quarantine, Path string
		Roots                            []root3
		Writable, Skip                   []string
		Seen                             map[string]seenFile
		Before                           int64
	}
	Git       []byte
	GitBefore int64
}

type root3 struct {
	Path  string
	Wants survey.Kind
}

// Unconverted reports whether a sandbox's directory has the journal of an older asb. It must stay
// until Open has been called again.
func Unconverted(scratch string) bool {
	return fspath.Exists(filepath.Join(scratch, secondGitJournal)) ||
		fspath.Exists(filepath.Join(scratch, firstGitJournal))
}

func joinJournals(state store.Dir, running []string) error {
	entries, _ := os.ReadDir(state.Sandbox(""))
	for _, entry := range entries {
		scratch := state.Sandbox(entry.Name())
		if slices.Contains(running, entry.Name()) || !Unconverted(scratch) {
			continue
		}
		if err := joinJournal(state, scratch); err != nil {
			return err
		}
		for _, name := range []string{firstGitJournal, secondGitJournal, hostRunsJournal} {
			if err := removeIfThere(filepath.Join(scratch, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func joinJournal(state store.Dir, scratch string) error {
	var git olderGit
	var j journal3
	data, written, err := readGob(filepath.Join(scratch, secondGitJournal), &git)
	if data == nil && err == nil {
		data, written, err = readGob(filepath.Join(scratch, firstGitJournal), &git)
		j.GitBefore = written
	}
	if data == nil || fspath.Exists(filepath.Join(scratch, store.Journal)) {
		return err
	}
	j.Git = data
	l := &j.Loan
	l.State, l.Project, l.Quarantine, l.Before = string(state), git.Project, git.Git.Quarantine, written
	if git.Record != "" {
		l.Quarantine = filepath.Dir(git.Record)
	}
	l.Writable, l.Skip, l.Seen = git.Lent.Roots, []string{string(state)}, map[string]seenFile{}
	for _, path := range git.Lent.Roots {
		r := root3{Path: path}
		if path == git.Project { // no other was watched, so nothing is known of what the user had there
			r.Wants = survey.HostRuns | survey.Repository
		}
		l.Roots = append(l.Roots, r)
	}
	var runs olderHostRuns
	if data, written, _ := readGob(filepath.Join(scratch, hostRunsJournal), &runs); data != nil {
		l.Writable, l.Path, l.Before = runs.Roots, runs.Path, written
		for name, f := range runs.Seen.Files {
			l.Seen[fspath.From(git.Project, name)] = f
		}
	}
	var out bytes.Buffer
	if err := gob.NewEncoder(&out).Encode(j); err != nil {
		return err
	}
	return nofollow.Save(filepath.Join(scratch, store.Journal), out.Bytes(), 0o600)
}

// readGob returns no data for a journal that is missing, or that asb died while writing: no command
// had run then.
func readGob[T olderGit | olderHostRuns](path string, value *T) (data []byte, written int64, err error) {
	info, err := os.Stat(path)
	if err == nil {
		data, err = os.ReadFile(path)
	}
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(data)).Decode(value)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, 0, nil
	case err != nil:
		return nil, 0, err
	}
	return data, info.ModTime().UnixNano(), nil
}
