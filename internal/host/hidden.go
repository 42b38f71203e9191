package host

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/lend/survey"
)

// Shown reports whether allow_read lifts the built-in hiding of path.
func (f Facts) Shown(path string) bool { return f.hiding.Shown(path) }

// PublicPart returns what a hidden .env file shows all the same.
func (f Facts) PublicPart(path string) string { return f.Public[path] }

// DeniedBy returns the deny_read pattern that path fits, or the file of which it is a backup.
func (f Facts) DeniedBy(path string) (string, bool) { return f.hiding.DeniedBy(path) }

// WouldHide reports whether a file at this path in the project is hidden, or would be once it exists.
func (f Facts) WouldHide(relative string) bool {
	path := filepath.Join(f.Project.Path, relative)
	if _, denied := f.DeniedBy(path); denied || fspath.WithinAny(path, f.Hidden) {
		return true
	}
	return survey.IsEnvFile(filepath.Base(path)) && !survey.InDependencies(f.Project.Path, relative) &&
		!f.Shown(path) && !slices.Contains(f.memory.Tracked, path)
}

// hideTheRest comes last, since a pattern can match in anything that is in view.
func (g *gatherer) hideTheRest() error {
	g.surveyRest()
	if err := errors.Join(g.hideEnvFiles(), g.hideDenied()); err != nil {
		return err
	}
	if g.Hidden = outermost(g.Hidden); len(g.Hidden) > survey.MaxHidden {
		err := fmt.Errorf("%d paths are to be hidden, and the limit is %d", len(g.Hidden), survey.MaxHidden)
		return hint.With(err, "hide their directories instead: asb block-path DIR")
	}
	g.Public = map[string]string{}
	for _, path := range g.Hidden {
		if _, secret := g.SecretAt(path); g.HiddenBy[path] == "" && !secret {
			g.Public[path] = survey.PublicPart(path)
		}
	}
	g.System.UsersOwn = g.usersOwnInSystem()
	g.warnOfIdlePatterns()
	g.tellOfEnvFiles()
	g.warnOfTracked()
	g.findTrackedInHidden()
	g.hiding.Tracked = g.memory.Tracked
	g.Survey.Show(g.hiding)
	return nil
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

func (g *gatherer) relative(path string) string {
	return strings.TrimPrefix(path, g.Project.Path+"/")
}

func (g *gatherer) relatives(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, g.relative(path))
	}
	return names
}
