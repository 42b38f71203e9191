package host

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"asb/internal/fspath"
	"asb/internal/lend/survey"
)

// hideDenied hides what deny_read's patterns fit. It fails rather than search less: the user asked for these.
func (g *gatherer) hideDenied() error {
	g.HiddenBy = map[string]string{}
	searched := false
	for _, pattern := range g.hiding.Deny {
		base, literal := pattern.Base(g.Project.Path)
		if literal {
			g.hide(base, pattern.String())
			for _, backup := range survey.Backups(base) {
				if g.read.Place(backup).Exists {
					g.hide(backup, pattern.String())
				}
			}
			continue
		}
		if err := g.surveyDenied(base, pattern.Absolute()); err != nil {
			return err
		}
		searched = true
	}
	for _, found := range g.Survey.Each(survey.Denied) {
		pattern, _ := g.DeniedBy(found.Named)
		g.hide(found.Named, pattern)
	}
	// A command can open a directory that it closed in an earlier run.
	for _, dir := range g.Survey.FindIn(g.Writable, survey.Closed) {
		if searched {
			g.HiddenBy[dir] = "a directory that could not be searched"
		}
	}
	for _, link := range g.memory.Links {
		if pattern, denied := g.DeniedBy(link.Path); denied {
			g.HiddenBy[link.Target] = pattern
		}
	}
	g.Hidden = slices.AppendSeq(g.Hidden, maps.Keys(g.HiddenBy))
	return nil
}

// hide takes a link for what it leads to, and goes on hiding that once the link has gone.
func (g *gatherer) hide(path, pattern string) {
	place, err := g.read.Resolve(path)
	if len(place.Links) > 0 && (errors.Is(err, fs.ErrNotExist) || fspath.Within(g.Project.Path, place.Path)) {
		return
	}
	g.HiddenBy[place.Path] = pattern
	link := Link{Path: path, Target: place.Path}
	if len(place.Links) > 0 && !slices.Contains(g.memory.Links, link) {
		g.memory.Links, g.stale = append(g.memory.Links, link), true
	}
}
