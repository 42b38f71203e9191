package install

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
	copies "asb/internal/review/copy"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/text"
)

// Work says where a command has worked, and what its changes are judged by.
type Work struct {
	Copy    copies.Copy // empty for the transaction's layer
	Source  copies.Source
	Hidden  func(rel string) bool
	Allowed func(rule.Dest) bool // the hosts from which a lockfile may newly have packages come
}

// tree returns the directory that has taken the command's writes.
func (t *Transaction) tree(w Work) string {
	if w.Copy != "" {
		return w.Copy.Tree()
	}
	return t.stage.upper()
}

const markerVersion = 1

// A marker holds every decision of a commit. The changes themselves lie beside it.
type marker struct {
	SchemaVersion int           `json:"schemaVersion"`
	Inode         uint64        `json:"inode"`   // of the project's directory
	Moved         []review.Name `json:"moved"`   // trees, or parts of them, that go from the layer to the project
	Removed       []review.Name `json:"removed"` // those that the command removed
	Last          []review.Name `json:"last"`    // the managers' state files
	Held          []review.Name `json:"held"`
}

// isFor is false once another directory has taken the project's place.
func (m marker) isFor(project string) bool {
	info, err := nofollow.Lstat(project)
	return err == nil && info.Inode == m.Inode
}

// Commit brings over what the command's work may change, and holds the rest. Every process of the
// sandbox must have ended. It returns the paths that it has held.
func (t *Transaction) Commit(w Work) (held []review.Name, err error) {
	m, set, err := t.decide(w)
	if err == nil {
		err = store.WriteCompact(t.stage.marker(), m)
	}
	if err != nil {
		return nil, fmt.Errorf("bring the install over, so the project is as it was: %w", err)
	}
	if held, err = t.finish(t.stage, m, set); err != nil {
		t.keep = true
		return nil, hint.With(fmt.Errorf("bring the install over: %w", err),
			"mend that, and the next asb in this project finishes it")
	}
	return held, nil
}

func (t *Transaction) decide(w Work) (m marker, set *review.Set, err error) {
	m = marker{SchemaVersion: markerVersion, Inode: t.top.Inode}
	if w.Source, err = t.follow(w.Source); err != nil {
		return m, nil, err
	}
	tree := t.tree(w)
	nofollow.Unlock(tree, tree)
	after, err := nofollow.OpenTree(tree)
	if err != nil {
		return m, nil, err
	}
	defer after.Close()
	trees := newTrees(t.project, after, w.Source)
	if w.Copy != "" {
		set, err = w.Copy.Freeze(t.stage.set(), w.Hidden)
	} else {
		whole := func(rel string) bool { return m.takeWhole(trees, rel) }
		layer := copies.Layer{Upper: tree, Source: w.Source, Began: t.began, Whole: whole}
		set, err = layer.Freeze(t.stage.set(), w.Hidden)
	}
	if err != nil {
		return m, nil, err
	}
	set.MoveTo(w.Source.Project)
	set.Inspect(nil)
	m.Held, m.Last = filter{trees, set, w.Allowed, buildNames()}.held(), trees.stateFiles()
	// A workspace's top comes last, as that is where its manager looks.
	slices.SortStableFunc(m.Moved, func(a, b review.Name) int { return depth(b) - depth(a) })
	return m, set, nil
}

// follow makes the transaction and its source name the project where it is now.
func (t *Transaction) follow(source copies.Source) (copies.Source, error) {
	now, err := t.project.Where(t.Path)
	if err != nil {
		return source, err
	}
	was := source.Project
	t.Path, source.Project = now, review.Name(now)
	if source.Project == was {
		return source, nil
	}
	renamed, err := nofollow.OpenDir(now) // a Dir knows itself by the path that opened it
	if err != nil {
		return source, err
	}
	t.project.Close()
	t.project = renamed
	for _, paths := range []*[]review.Name{&source.CommonDirs, &source.Hidden, &source.Protected} {
		*paths = slices.Clone(*paths)
		for i, path := range *paths {
			(*paths)[i] = review.Moved(path, was, source.Project)
		}
	}
	return source, nil
}

func depth(rel review.Name) int { return strings.Count(string(rel), "/") }

// takeWhole notes a path of the layer that needs no closer look, and reports whether it is one.
func (m *marker) takeWhole(t *trees, rel string) bool {
	if slices.Contains(t.mounts, rel) {
		return true // the layer has at most an empty mount point
	}
	if !t.movesWhole(rel) {
		return false
	}
	if _, err := lstat(t.after, rel); nofollow.Absent(err) {
		m.Removed = append(m.Removed, review.Name(rel))
	} else {
		m.Moved = append(m.Moved, review.Name(rel))
	}
	return true
}

// finish does all that a marker says. Each step can be repeated after a kill.
func (p Project) finish(s stage, m marker, set *review.Set) ([]review.Name, error) {
	mv, err := newMover(s, p.Path, m.Last)
	if err != nil {
		return nil, err
	}
	defer mv.close()
	if err := mv.moveTrees(m.Removed, m.Moved); err != nil {
		return nil, err
	}
	pass, wait := passing(set.Changes, m.Held)
	conflicts, err := write(set, pass, m.Last)
	if err == nil {
		err = mv.moveLast()
	}
	if err != nil {
		return nil, err
	}
	wait, err = p.hold(set, slices.SortedFunc(slices.Values(append(wait, conflicts...)), review.ByPath))
	if err != nil {
		return nil, err
	}
	return p.announce(wait), p.keepLeftovers(set)
}

// write applies changes, the managers' state files last. It returns those that meet an edit of the user's.
func write(set *review.Set, changes []review.Change, last []review.Name) (conflicts []review.Change, err error) {
	var phases [2][]review.Change
	for _, c := range changes {
		if _, late := slices.BinarySearch(last, c.Path); late && c.New.Kind == review.File {
			phases[1] = append(phases[1], c)
		} else {
			phases[0] = append(phases[0], c)
		}
	}
	for _, phase := range phases {
		application, err := apply.Check(set, phase)
		if err != nil {
			return nil, err
		}
		application.SkipConflicts()
		taken := map[review.Name]bool{}
		for _, step := range application.Steps {
			taken[step.Path] = true
		}
		conflicts = append(conflicts, slices.DeleteFunc(phase, func(c review.Change) bool { return taken[c.Path] })...)
		_, err = application.Write()
		if err := errors.Join(err, application.Close()); err != nil {
			return nil, err
		}
	}
	return conflicts, nil
}

// announce names the held files in one line, first those that the host would run. It returns the names
// under which `asb accept` lists them.
func (p Project) announce(wait []review.Change) (names []review.Name) {
	var first, rest []string
	for _, g := range groups(wait) {
		names = append(names, g.name())
		for _, c := range g.files() {
			if runs(c) {
				first = append(first, review.QuotePath(c.Path))
			} else {
				rest = append(rest, review.QuotePath(c.Path))
			}
		}
	}
	if len(names) > 0 {
		p.Notify(hint.Notice{
			Warning: true,
			Text:    "held back from the install, until asb accept: " + text.Some(append(first, rest...)),
		})
	}
	return names
}

// keepLeftovers saves and names what no apply writes: new repositories, and changes to git's own files.
func (p Project) keepLeftovers(set *review.Set) error {
	for i, left := range set.Leftovers {
		if _, err := os.Lstat(set.KeptAt(i)); err != nil {
			continue // a pipe or a socket, or kept before a kill
		}
		kept, err := p.quarantine().Adopt(set.KeptAt(i), p.Path+"/"+string(left.Path))
		if err != nil {
			return err
		}
		p.Notify(hint.Notice{
			Warning: true,
			Text:    fmt.Sprintf("the install made %s, which stays out: %s", review.QuotePath(left.Path), left.Reason),
			Hint:    "it is kept as " + text.Quote(kept),
		})
	}
	changes, err := review.LoadGitChanges(set.Dir)
	var names []string
	for _, tree := range changes.Trees {
		for _, c := range tree.Changes {
			if matters(c) {
				top, _, _ := strings.Cut(strings.TrimPrefix(string(c.Path), string(c.GitDir)+"/"), "/")
				names = append(names, review.QuotePath(review.Name(review.Join(string(c.GitDir), top))))
			}
		}
	}
	if len(names) > 0 {
		p.Notify(hint.Notice{
			Warning: true,
			Text:    "the install changed git's own files, and that was dropped: " + text.Some(slices.Compact(names)),
			Hint:    "if it is meant to: --install-writes all",
		})
	}
	return err
}

// matters is false for what git writes when it is only asked something, as a fresh index.
func matters(c review.GitChange) bool {
	decides := c.Role == git.ControlFile || c.Role == git.RefFile
	destroys := c.Status() == 'D' && c.Role != git.MinorFile
	return c.GitDir != "" && c.Status() != 0 && (decides || destroys)
}
