package protect

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
	"asb/internal/text"
)

const (
	maxReported = 20 // bounds the notices of one sandbox; files are moved all the same
	maxPasses   = 16
)

// check moves out the control files that are new or changed. Taking one away changes where git
// goes, so it looks until nothing moves. If it is the last look, what still moves then has failed.
func (w *Watcher) check(more []string, last bool) *scan {
	for pass := 1; ; pass++ {
		s, moves := w.scan(more, false), w.moves
		s.last = last
		s.recogniseUsers()
		s.judge()
		if !last && (!s.learnt || pass == maxPasses) {
			return s // a running sandbox's next look follows at once
		}
		if w.moves == moves && !s.learnt {
			return s
		}
		if pass == maxPasses {
			w.failed[w.Project] = true
			return s
		}
	}
}

func (s *scan) judge() {
	var changed []string
	for _, path := range slices.Sorted(maps.Keys(s.found)) {
		now := s.found[path]
		before, existed := s.Controls[path]
		unchanged := existed && now.equal(before) && now.Role >= before.Role
		onlyNamed := now.Role == announced || (now.Role == sharedHook && (!s.last || s.tracked[path]))
		switch {
		case unchanged, now.Role == pointer, s.last && s.failed[path]:
		case !existed && now.changed < s.before:
		case s.covered(path):
			s.checkCovered(path, before, now)
		case !s.last && now.unfinished():
		case now.Role != control && !existed && (isLFSHook(path, now) || s.isFromTemplate(path, now)):
		case onlyNamed:
			if !s.named[path] {
				s.named[path] = true
				changed = append(changed, s.short(path))
			}
		case !s.isGitsOwn(path, before, now):
			s.moveOut(path, "", before)
		}
	}
	if len(changed) > 0 {
		s.warn("changed, and run by git on the host: "+text.Some(changed),
			"read the change before you commit, switch, merge or push outside")
	}
}

// isFromTemplate accepts a hook that git init has copied from the user's template into a new repository.
func (s *scan) isFromTemplate(path string, now entry) bool {
	hooks := filepath.Dir(path)
	gitDir := filepath.Dir(hooks)
	_, known := s.Controls[filepath.Join(gitDir, "config")]
	isNew := !known && filepath.Base(hooks) == "hooks" && s.visited[[2]string{gitDir, ""}]
	content := s.Git.TemplateHooks[filepath.Base(path)]
	return isNew && now.regular() && content != "" && content == string(now.Data)
}

// isGitsOwn accepts what git itself writes in a git directory, and cleans a config of the rest.
func (s *scan) isGitsOwn(path string, before, now entry) bool {
	dir := filepath.Dir(path)
	inGitDir := s.visited[[2]string{dir, ""}]
	switch {
	case !now.regular():
		return false
	case inGitDir && isConfig(path):
		if before.Role != control {
			before = entry{} // it was no config when the user had it
		}
		s.checkConfig(path, before, now)
		return true
	case inGitDir && filepath.Base(path) == "commondir":
		return isOwnCommonDir(path, string(now.Data)) && s.leadsPlainly(dir, "../..")
	}
	return s.visited[[2]string{path, "alternates"}] && s.areOwnObjects(path, now.Data)
}

// moveOut takes path to the quarantine, and puts replacement there if that is a file or a link.
func (s *scan) moveOut(path, detail string, replacement entry) {
	s.countPlant(path, detail) // even if the command has taken it away again
	saved, err := s.held().Move(s.root(path), path)
	if nofollow.Absent(err) {
		return // it is gone, or a directory above it is; a later look sees what is there now
	}
	what := fmt.Sprintf("%s appeared or changed%s, and could make the host run something", s.short(path), detail)
	switch {
	case err == nil:
		delete(s.failed, path)
	case s.failed[path]: // for the second time, and so commands run
		s.End(fmt.Errorf("the command was ended: git on the host obeys %s, which asb cannot move", s.short(path)))
		return
	default:
		s.failed[path] = true
		s.warn(fmt.Sprintf("%s; it could not be moved: %v", what, err), "")
		return
	}
	// What a pointer was may lead elsewhere by now.
	if replacement.whole() && (replacement.Target == "" || !s.named[path]) {
		s.named[path] = true
		if err := replacement.file().Write(path); err != nil {
			s.warn(fmt.Sprintf("%s could not be put back as it was: %v", s.short(path), err), "")
		}
	}
	s.moves++
	switch {
	case s.moves == maxReported:
		s.warn("more control files are moved to the quarantine", acceptHint)
	case s.moves > maxReported:
	case strings.HasSuffix(saved, quarantine.Suffix):
		s.warn(what+"; the quarantine cannot take it, so it is renamed to "+s.short(saved),
			"read it, then remove it or rename it back")
	default:
		s.warn(what+"; it is moved to "+saved, acceptHint)
	}
}

const acceptHint = "to read it, and bring it over: asb accept"

func isConfig(path string) bool { return git.IsConfig(filepath.Base(path)) }

// isOwnCommonDir accepts what `git worktree add` writes, and the empty file that precedes it.
func isOwnCommonDir(path, content string) bool {
	return filepath.Base(filepath.Dir(filepath.Dir(path))) == "worktrees" &&
		slices.Contains([]string{"../..", "../..\n", ""}, content)
}

// areOwnObjects accepts only objects that the command could read anyway.
func (s *scan) areOwnObjects(list string, content []byte) bool {
	dirs, exact := git.ParseAlternates(content)
	return exact && len(dirs) <= git.MaxAlternates && !slices.ContainsFunc(dirs, func(dir string) bool {
		info := fspath.From(objectsOf(list), dir) + "/info"
		return !s.leadsPlainly(objectsOf(list), dir) || len(info) > maxPath-len("/alternates") || s.kind(info) == 0
	})
}

// checkCovered handles a change that is the host's, unless the command slipped it in while the
// host was replacing the file. So it is named, and left.
func (s *scan) checkCovered(path string, before, now entry) {
	s.Controls[path] = now
	s.refreshHook(path, now)
	if !isConfig(path) {
		return
	}
	risky, _ := s.riskyEntries(path, before, now)
	s.adoptNamed(path, risky)
	if len(risky) > 0 {
		s.warn(
			fmt.Sprintf("%s changed on the host while the sandbox ran: %s", s.short(path), text.Some(safeKeys(risky))),
			"if you did not set that, look at it before you run git",
		)
	}
}

func (s *scan) checkConfig(path string, before, now entry) {
	risky, err := s.riskyEntries(path, before, now)
	if err != nil {
		s.moveOut(path, "", before)
		return
	}
	if len(risky) == 0 {
		return
	}
	old, _ := git.ParseConfig(string(before.Data))
	current, _ := git.ParseConfig(string(now.Data))
	keys := risky.KeySet()
	replaced := old.Without(current).Where(func(e git.Entry) bool { return keys[e.Key()] })
	clean, err := git.Edit(string(now.Data), risky.Has(), replaced)
	var replacement entry
	if err == nil && strings.TrimSpace(clean) != "" {
		replacement = entry{Data: []byte(clean), Mode: now.Mode}
	}
	s.moveOut(path, " with "+text.Some(safeKeys(risky)), replacement)
}

func (s *scan) riskyEntries(path string, before, now entry) (git.Config, error) {
	old, _ := git.ParseConfig(string(before.Data))
	current, err := git.ParseConfig(string(now.Data))
	inert := inertIn(current)
	workTree := current.Get("core.worktree") // git obeys the last, which is the one that the scan has followed
	followed := workTree != "" && s.canBeWorkTree(filepath.Dir(path), workTree)
	return current.Without(old).Where(func(e git.Entry) bool {
		if e.Key() == "core.worktree" {
			return e.Value != workTree || !followed
		}
		return !inert(e)
	}), err
}

// canBeWorkTree accepts a place that the scan checks. A checkout writes there, so it must lie in no git directory.
func (s *scan) canBeWorkTree(gitDir, named string) bool {
	if !s.leadsPlainly(gitDir, named) {
		return false
	}
	for dir := range fspath.Parents(fspath.From(gitDir, named) + "/file") {
		if s.visited[[2]string{dir, ""}] {
			return false
		}
	}
	return true
}

// safeKeys leaves out a subsection that may be a URL with a password.
func safeKeys(c git.Config) []string {
	c = slices.Clone(c)
	for i, e := range c {
		if strings.ContainsAny(e.Subsection, ":@") {
			c[i].Subsection = "*"
		}
	}
	return c.Keys()
}
