package lend

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git/protect"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/lend/survey"
)

// Recover does Close's work for a sandbox that crashed or could not finish, given its scratch
// directory. That must stay if it fails.
func Recover(scratch string, notify func(hint.Notice)) error {
	j, found, err := readJournal(journalPath(scratch))
	if !found {
		return err
	}
	file := &journalFile{path: journalPath(scratch), journal: j}
	l := &lookout{loan: j.Loan, notify: notify}
	idle := fspath.Exists(idlePath(scratch))
	lentAs, moves := l.paths(), l.findRoots(idle)
	l.move(moves)
	defer func() { exposure.Settle(l.State, slices.Concat(lentAs, l.paths())) }()
	if idle {
		return os.Remove(file.path)
	}
	l.survey = survey.New(survey.Question{
		State: l.State, Hiding: survey.Hiding{Project: l.Project}, Path: l.Path, Caches: l.Caches, Skip: l.Skip,
	})
	defer l.survey.Close()
	for _, r := range l.Roots {
		l.survey.Add(survey.Root{Path: r.Path, Wants: r.Wants})
	}
	l.moved = l.survey.Follow()
	l.look(lastEnded)
	left := protect.Left{Journal: j.Git, Quarantine: l.Quarantine, Before: j.GitBefore}
	if err := protect.Recover(left, gitOptions(scratch, l, file, first(moves, l.survey.Follow()))); err != nil {
		_ = file.record(l.loan) // so that what was reported is not reported again
		return err
	}
	return os.Remove(file.path)
}

// first returns a function that gives moves, if there are any, and from then on what next does.
func first(moves fspath.Moves, next func() fspath.Moves) func() fspath.Moves {
	return func() (m fspath.Moves) {
		if m, moves = moves, nil; len(m) > 0 {
			return m
		}
		return next()
	}
}

// findRoots looks for the roots that were renamed while no asb held them. A directory that has taken
// the name of one is the user's, and is left alone.
func (l *lookout) findRoots(idle bool) fspath.Moves {
	moves := fspath.Moves{}
	for _, r := range l.Roots {
		if r.Identity == "" || r.Identity == exposure.Identity(r.Path) {
			continue
		}
		moves[r.Path] = r.search()
		if moves[r.Path] != "" {
			continue
		}
		moves[r.Path] = r.Path + " (gone)"
		if !idle {
			l.notify(hint.Notice{
				Warning: true, Text: r.Path + " was moved or removed before asb could check what a sandbox left there",
				Hint: "if it was moved, look at its .git and its editors' settings before you use them",
			})
		}
	}
	return moves
}

// search finds the root if it, or one directory above it, was renamed in place, or if the user is in it.
func (r root) search() string {
	cwd, _ := os.Getwd()
	candidates := slices.Collect(fspath.Parents(fspath.Find(cwd).Path + "/."))
	for renamed := range fspath.Parents(r.Path + "/.") {
		entries, _ := os.ReadDir(filepath.Dir(renamed))
		for _, entry := range entries {
			if entry.IsDir() {
				rest := strings.TrimPrefix(r.Path, renamed)
				candidates = append(candidates, filepath.Join(filepath.Dir(renamed), entry.Name(), rest))
			}
		}
	}
	for _, path := range candidates {
		if exposure.Identity(path) == r.Identity {
			return fspath.Find(path).Path
		}
	}
	return ""
}
