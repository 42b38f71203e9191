package lend

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/plan"
	"asb/internal/text"
)

const (
	maxCopy     = 1 << 20 // a longer file is never taken for a copy
	maxSiblings = 1000    // that a file is compared with
)

// A hider hides the files that appear while a sandbox runs, as a start would have. It cannot tell
// who wrote one, so it spares only what tells a command nothing new.
type hider struct {
	*Watcher
	began   time.Time
	sealer  sealer
	turn    sync.Mutex        // not the Watcher's lock, since a grant takes that while it keeps the Plan
	spared  map[string]string // the stamp at which a file held nothing new, by its path
	pending map[string]bool   // what the last look found, and has not been hidden
	failed  map[string]bool   // what could not be hidden, and has been told
}

// A sighting is a file that is to be hidden.
type sighting struct {
	survey.Found
	guards []plan.Guard
}

// patrol hides what two looks in a row have found: a tool's temporary file has gone by then, and git
// has written the index for what it checks out. It reports whether something waits for the next.
func (h *hider) patrol() (waiting bool) {
	h.turn.Lock()
	defer h.turn.Unlock()
	var due []sighting
	pending := map[string]bool{}
	for _, s := range h.sightings(false) {
		if h.pending[s.Path] {
			due = append(due, s)
		} else if !h.failed[s.Path] {
			pending[s.Path] = true
		}
	}
	h.pending = pending
	if err := h.hide(due); err != nil && !errors.Is(err, ErrEnded) {
		h.warnOf(due, err)
	}
	return h.sealer.patrol(h.Watcher) || len(pending) > 0
}

// join hides at once. Where the backend can add no guard, it says so and lets the command in.
func (h *hider) join() error {
	h.turn.Lock()
	defer h.turn.Unlock()
	due := h.sightings(true)
	err := h.hide(due)
	if errors.Is(err, errors.ErrUnsupported) {
		h.warnOf(due, err)
		return nil
	}
	return err
}

func (h *hider) warnOf(due []sighting, err error) {
	if h.failed == nil {
		h.failed = map[string]bool{}
	}
	for _, s := range due {
		h.failed[s.Path] = true
	}
	h.Notify(hint.Notice{
		Warning: true,
		Text:    fmt.Sprintf("the sandbox can read %s, which appeared after its start: %v", h.names(due), err),
		Hint:    "a sandbox that starts now has it hidden",
	})
}

func (h *hider) names(all []sighting) string {
	var names []string
	for _, s := range all {
		names = append(names, strings.TrimPrefix(s.Path, h.Survey.Question().Hiding.Project+"/"))
	}
	return text.Some(names)
}

func (h *hider) hide(due []sighting) error {
	if len(due) == 0 {
		return nil
	}
	var guards []plan.Guard
	var paths []string
	for _, s := range due {
		guards, paths = append(guards, s.guards...), append(paths, s.Now)
	}
	if len(h.Sandbox.Plan().Guards)+len(guards) > 2*survey.MaxHidden {
		return fmt.Errorf("a sandbox has room for %d guards", 2*survey.MaxHidden)
	}
	gitErr := h.git.Hide(paths)
	if err := h.Sandbox.Guard(guards); err != nil {
		return err
	}
	n := hint.Notice{Text: "hidden from the sandbox from now on: " + h.names(due)}
	if fix := guards[0].Fix; strings.HasPrefix(fix, "--show ") {
		n.Hint = "to show it: " + hint.Save(fix)
	}
	h.Notify(n)
	if gitErr != nil {
		h.Notify(hint.Notice{Warning: true, Text: fmt.Sprint("git inside takes it for an empty file: ", gitErr)})
	}
	return nil
}

// sightings returns what is in view, should be hidden and is not. A .env file that git tracked at the
// start may be the command's to edit, so unless strict is set it counts only once it holds a credential.
func (h *hider) sightings(strict bool) (all []sighting) {
	found := h.Survey.Each(survey.EnvFile | survey.Denied)
	if len(found) == 0 {
		return nil
	}
	p, rules := h.Sandbox.Plan(), h.Survey.Question().Hiding
	hidden, tracker := map[string]bool{}, &git.Tracker{Roots: []string{"/"}}
	for _, g := range p.Guards {
		hidden[g.Path] = hidden[g.Path] || g.Kind == plan.Hide
	}
	isHidden := func(path string) bool {
		return hidden[path] || slices.ContainsFunc(slices.Collect(fspath.Parents(path)), func(dir string) bool {
			return hidden[dir]
		})
	}
	for _, f := range found {
		guard, due := guardFor(rules, f)
		if !due || isHidden(f.Path) {
			continue
		}
		s := sighting{Found: h.target(f)}
		if _, denied := rules.DeniedBy(cmp.Or(f.Named, f.Path)); !denied {
			guard.Content = survey.PublicPart(s.Now)
		}
		for _, path := range p.Appearances(s.Path) {
			if !isHidden(path) && !fspath.Within(p.Dir, path) {
				guard.Path = path
				s.guards = append(s.guards, guard)
			}
		}
		edited := !strict && slices.Contains(rules.Tracked, s.Path)
		if len(s.guards) > 0 && !h.spares(s.Found, found, tracker) && (!edited || survey.HoldsCredential(s.Now)) {
			all = append(all, s)
		}
	}
	return all
}

// guardFor returns the guard, but for its path, that the rules give a file by its name.
func guardFor(rules survey.Hiding, f survey.Found) (_ plan.Guard, due bool) {
	if pattern, denied := rules.DeniedBy(cmp.Or(f.Named, f.Path)); denied {
		return plan.HideDenied(pattern), true
	}
	return plan.HideEnvFile(rules.ShowFlag(f.Path)), survey.IsEnvFile(filepath.Base(f.Path)) && !rules.Shown(f.Path)
}

// target returns the file that a link leads to, if that has changed since the sandbox began. One that
// has not was in view all along. The result has no Path if there is nothing to hide.
func (h *hider) target(f survey.Found) survey.Found {
	place := fspath.Find(f.Now)
	if place.Path == f.Now {
		return f
	}
	info, err := nofollow.Lstat(place.Path)
	if err != nil || !info.IsFile() || info.Changed < h.began.UnixNano() {
		return survey.Found{}
	}
	rel, _ := filepath.Rel(f.Now, place.Path)
	return survey.Found{Path: filepath.Join(f.Path, rel), Now: place.Path}
}

// spares reports whether a file holds only what the sandbox could read anyway: nothing, what git has,
// or the same as a file that is not to be hidden, beside it or among the examples.
func (h *hider) spares(f survey.Found, examples []survey.Found, tracker *git.Tracker) bool {
	now := time.Now()
	info, err := nofollow.Lstat(f.Now)
	if err != nil || info.Stamp() == h.spared[f.Path] {
		return true
	}
	content, err := nofollow.ReadFile(f.Now, maxCopy)
	if err != nil {
		return false
	}
	entries, _ := nofollow.ReadDir(filepath.Dir(f.Now))
	others := slices.Clone(examples)
	for _, e := range entries[:min(len(entries), maxSiblings)] {
		beside := func(path string) string { return filepath.Join(filepath.Dir(path), e.Name()) }
		others = append(others, survey.Found{Path: beside(f.Path), Now: beside(f.Now)})
	}
	rules, p := h.Survey.Question().Hiding, h.Sandbox.Plan()
	isOriginal := func(other survey.Found) bool {
		if st, err := nofollow.Lstat(other.Now); err != nil || st.Size != info.Size || other.Path == f.Path {
			return false
		}
		_, due := guardFor(rules, other)
		data, err := nofollow.ReadFile(other.Now, maxCopy)
		return !due && p.CanRead(other.Path) && err == nil && bytes.Equal(data, content)
	}
	if len(content) > 0 && !slices.ContainsFunc(others, isOriginal) && !tracker.Has(f.Now, content) {
		return false
	}
	if h.spared == nil {
		h.spared = map[string]string{}
	}
	h.spared[f.Path] = info.TrustedStamp(now)
	return true
}
