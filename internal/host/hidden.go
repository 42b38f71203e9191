package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/store"
	"asb/internal/tool"
)

// The search for .env files goes deep once. Later it covers what start-up can afford.
const (
	firstDirs, firstEntries = 50_000, 1_000_000
	laterDirs, laterEntries = 1_000, 200_000
	patternEntries          = 5_000_000
	maxHidden               = 5_000
)

// hiding is the rules by which paths are hidden.
type hiding struct {
	project     string
	deny, allow []rule.Path
}

// first returns the first pattern that fits path, or a file of which path is a backup.
func (h hiding) first(patterns []rule.Path, path string) (rule.Path, bool) {
	dir, name := filepath.Split(path)
	names := originals(name)
	for _, pattern := range patterns {
		if pattern.Match(h.project, path) ||
			slices.ContainsFunc(names, func(original string) bool { return pattern.Match(h.project, dir+original) }) {
			return pattern, true
		}
	}
	return rule.Path{}, false
}

// Shown reports whether allow_read lifts the built-in hiding of path.
func (f Facts) Shown(path string) bool {
	_, shown := f.hiding.first(f.hiding.allow, path)
	return shown
}

// DeniedBy returns the deny_read pattern that path fits, or the file of which it is a backup.
func (f Facts) DeniedBy(path string) (string, bool) {
	pattern, denied := f.hiding.first(f.hiding.deny, path)
	return pattern.String(), denied
}

// WouldHide reports whether a file at this path in the project is hidden, or would be once it exists.
func (f Facts) WouldHide(relative string) bool {
	path := filepath.Join(f.Project.Path, relative)
	if _, denied := f.DeniedBy(path); denied || fspath.WithinAny(path, f.Hidden) {
		return true
	}
	if !isEnvFile(filepath.Base(path)) {
		return false
	}
	dependencies := tool.DependencyDirs(nil)
	inDependency := slices.ContainsFunc(
		strings.Split(filepath.Dir(relative), "/"),
		func(name string) bool { return slices.Contains(dependencies, name) },
	)
	return !inDependency && !f.Shown(path) && !slices.Contains(f.memory.Tracked, path)
}

func projectSearch(state store.Dir, project string) *search {
	dependencies := tool.DependencyDirs(nil)
	return &search{
		root: project, cache: state.Project(project).Search(), keep: laterDirs,
		wanted: func(_ string, e fs.DirEntry) bool {
			name := e.Name()
			if isGitEntry(name) || isEnvFile(name) || slices.Contains(dependencies, name) && e.IsDir() {
				return true
			}
			_, secret := lookalikeOf(name)
			return secret && !e.IsDir()
		},
	}
}

func isGitEntry(name string) bool { return name == ".git" || name == "HEAD" }

// having returns the paths whose last name passes test.
func having(paths []string, test func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !test(filepath.Base(path)) })
}

func repositoriesIn(found []string) []string {
	dirs := having(found, isGitEntry)
	for i, path := range dirs {
		dirs[i] = filepath.Dir(path)
	}
	return slices.Compact(dirs)
}

// FindRepositories returns the directories in a project that hold a .git or could be a git
// directory, as far as the search for .env files goes.
func FindRepositories(state store.Dir, project string) []string {
	s := projectSearch(state, project)
	s.run(bound{laterDirs, laterEntries})
	s.save()
	return repositoriesIn(s.found)
}

func (g *gatherer) hidden() error {
	deny, denyErr := parsePatterns(g.settings.Filesystem.DenyRead)
	allow, allowErr := parsePatterns(g.settings.Filesystem.AllowRead)
	if err := errors.Join(denyErr, allowErr); err != nil {
		return err
	}
	g.hiding, g.HiddenBy = hiding{g.Project.Path, deny, allow}, map[string]string{}
	found := g.searchProject()
	g.Nested = repositoriesIn(found)
	installed := tool.DependencyDirs(nil)
	g.Dependencies = having(found, func(name string) bool { return slices.Contains(installed, name) })
	g.lookalikes = having(found, func(name string) bool { _, ok := lookalikeOf(name); return ok && !isEnvFile(name) })
	found = having(found, isEnvFile)
	if len(found) > maxHidden {
		return hint.With(
			fmt.Errorf("the project has %d .env files, and the limit is %d", len(found), maxHidden),
			"see them: find . -name '.env*'",
		)
	}
	g.hideEnvFiles(found)
	return nil
}

func parsePatterns(texts []string) ([]rule.Path, error) {
	patterns := make([]rule.Path, len(texts))
	for i, s := range texts {
		var err error
		if patterns[i], err = rule.ParsePath(s); err != nil {
			return nil, err
		}
	}
	return patterns, nil
}

func (g *gatherer) searchProject() []string {
	s, limit := projectSearch(g.State, g.Project.Path), bound{laterDirs, laterEntries}
	if g.first {
		limit = bound{firstDirs, firstEntries}
	}
	s.run(limit)
	g.caches = append(g.caches, s)
	if !s.complete || len(s.visited) > laterDirs {
		g.once(
			"search",
			fmt.Sprintf(
				"the search for .env files has reached its bound: it covered %d directories, and from now on covers at most the %d nearest the top",
				len(s.visited),
				laterDirs,
			),
			"have a name searched for everywhere, at every start: asb block-path .env",
		)
	}
	return s.found
}

func (g *gatherer) relative(path string) string {
	return strings.TrimPrefix(path, g.Project.Path+"/")
}
