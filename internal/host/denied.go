package host

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/store"
	"asb/internal/tool"
)

// hideDenied comes last, since a pattern can match in anything that is in view.
func (g *gatherer) hideDenied() error {
	var roots []string
	for _, pattern := range g.hiding.deny {
		base, literal := pattern.Base(g.Project.Path)
		if literal {
			g.hide(base, pattern.String())
			g.hideBackups(base, pattern.String())
			continue
		}
		roots = append(roots, g.searchRoots(base, pattern.Absolute())...)
	}
	for _, root := range outermost(roots) {
		if err := g.searchDenied(root); err != nil {
			return err
		}
	}
	for _, link := range g.memory.Links {
		if pattern, denied := g.DeniedBy(link.Path); denied {
			g.HiddenBy[link.Target] = pattern
		}
	}
	for path := range g.HiddenBy {
		g.Hidden = append(g.Hidden, path)
	}
	if g.Hidden = outermost(g.Hidden); len(g.Hidden) > maxHidden {
		return hint.With(
			fmt.Errorf("%d paths are to be hidden, and the limit is %d", len(g.Hidden), maxHidden),
			"hide their directories instead: asb block-path DIR",
		)
	}
	g.warnOfTracked()
	g.findTrackedInHidden()
	return nil
}

// searchRoots returns the parts of the tree at base that are in view.
func (g *gatherer) searchRoots(base string, anywhere bool) []string {
	resolved := g.read.Place(base).Path
	inView := slices.Clone(g.Writable)
	for _, share := range g.Shares {
		inView = append(inView, share.Path)
	}
	for _, tool := range g.Tools {
		inView = append(inView, tool.Path)
	}
	if g.Agent != nil {
		for _, brought := range g.Agent.Brought {
			inView = append(inView, brought.Path)
		}
	}
	for _, tree := range g.System.Trees {
		inView = append(inView, tree.Path)
	}
	if !anywhere || fspath.WithinAny(resolved, inView) {
		return []string{base}
	}
	var roots []string
	for _, root := range inView {
		if fspath.Within(root, resolved) && root != "/sys" {
			roots = append(roots, filepath.Join(base, strings.TrimPrefix(root, resolved)))
		}
	}
	return roots
}

// searchDenied has no bound that it could reach in silence: the user asked for these.
func (g *gatherer) searchDenied(root string) error {
	resolved := g.read.Place(root).Path
	named := func(path string) string { return root + strings.TrimPrefix(path, resolved) }
	key := store.Key(strings.Join(append([]string{root, resolved}, g.settings.Filesystem.DenyRead...), "\x00"))
	installed := tool.DependencyDirs(func(d tool.Dependencies) bool { return d.Installed })
	s := &search{
		root: resolved, cache: g.State.Project(g.Project.Path).PatternSearch(key), skip: append(installed, ".git"),
		wanted: func(dir string, e fs.DirEntry) bool {
			_, denied := g.DeniedBy(named(dir) + "/" + e.Name())
			return denied
		},
	}
	if s.run(bound{math.MaxInt, patternEntries}); !s.complete {
		return hint.With(
			fmt.Errorf("deny_read needs a search of %s, which has over %d entries", root, patternEntries),
			"start the pattern with a directory",
		)
	}
	g.caches = append(g.caches, s)
	for _, path := range s.found {
		pattern, _ := g.DeniedBy(named(path))
		g.hide(named(path), pattern)
	}
	// A command can open a directory that it closed in an earlier run.
	for _, dir := range s.closed {
		if fspath.WithinAny(dir, g.Writable) {
			g.HiddenBy[dir] = "a directory that could not be searched"
		}
	}
	return nil
}

func (g *gatherer) hide(path, pattern string) {
	place, err := g.read.Resolve(path)
	if len(place.Links) > 0 && (errors.Is(err, fs.ErrNotExist) || fspath.Within(g.Project.Path, place.Path)) {
		return
	}
	g.HiddenBy[place.Path] = pattern
	if link := (Link{Path: path, Target: place.Path}); len(place.Links) > 0 && !slices.Contains(g.memory.Links, link) {
		g.memory.Links, g.stale = append(g.memory.Links, link), true
	}
}

// hideBackups hides the copies that editors have left of a file that a pattern names outright.
func (g *gatherer) hideBackups(path, pattern string) {
	for _, form := range backupForms() {
		if backup := filepath.Join(
			filepath.Dir(path),
			form[0]+filepath.Base(path)+form[1],
		); g.read.Place(
			backup,
		).Exists {
			g.hide(backup, pattern)
		}
	}
}

// outermost sorts paths, and drops those that lie in another.
func outermost(paths []string) []string {
	all := map[string]bool{}
	for _, path := range paths {
		all[path] = true
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		return slices.ContainsFunc(slices.Collect(fspath.Parents(path)), func(dir string) bool { return all[dir] })
	})
	slices.Sort(paths)
	return slices.Compact(paths)
}
