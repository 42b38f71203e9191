package review

import (
	"bytes"
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"asb/internal/fspath"
	"asb/internal/lend/hostrun"
)

// An inspection is what Inspect works with, and none of it is stored.
type inspection struct {
	hidden    []func(rel string) bool
	host      hostrun.Project
	byPath    map[Name]*Change
	resolver  fspath.Resolver // of the project as it would be once the run is applied
	inspected bool
}

// Inspect judges the changes, and the tip of each branch, by the project and the PATH as they are
// now. It sets their warnings, and withholds what must not reach the project. A tip is held to
// hidden, which may be nil, and to whatever Withhold was given.
func (s *Set) Inspect(hidden func(rel string) bool) {
	if hidden != nil {
		s.hidden, s.inspected = append(s.hidden, hidden), false
	}
	if s.inspected {
		return
	}
	var links []string
	for _, link := range s.Links {
		links = append(links, string(link))
	}
	s.host, s.byPath, s.Tips = hostrun.In(string(s.Project), os.Getenv("PATH"), links), map[Name]*Change{}, nil
	s.resolver = fspath.Resolver{}
	for i, c := range s.Changes {
		s.byPath[c.Path] = &s.Changes[i]
		switch c.New.Kind {
		case Link:
			s.resolver.Assume(s.InProject(c), string(Version(s.NewVersion(c)).Start()))
		case Directory:
			s.resolver.Assume(s.InProject(c), "")
		}
	}
	for i, c := range s.Changes {
		s.judge(&s.Changes[i], s.contentOf(c))
	}
	for _, c := range s.Commits {
		s.Tips = append(s.Tips, s.readTips(c)...)
	}
	s.inspected = true
}

func (s *Set) contentOf(c Change) func() (before, after []byte) {
	before, after := s.Versions(c)
	return func() ([]byte, []byte) { return before.Start(), after.Start() }
}

// barred says why a path of a commit must not reach the project, or returns "".
func (s *Set) barred(c Change) string {
	if slices.ContainsFunc(s.hidden, func(hidden func(string) bool) bool { return hidden(string(c.Path)) }) {
		return "a hidden path"
	}
	if Protects(s.Protected, s.InProject(c), c.New.Kind == Link) {
		return "a protected path"
	}
	return ""
}

// Protects reports whether a change at path would decide what one of the protected paths holds.
// Case is ignored, as the project's file system may ignore it.
func Protects(protected []Name, path string, link bool) bool {
	path = strings.ToLower(path)
	return slices.ContainsFunc(protected, func(p Name) bool {
		guarded := strings.ToLower(string(p))
		leadsThere := link && fspath.Within(guarded, path)
		return leadsThere || fspath.Within(path, guarded)
	})
}

// judge sets what the user must know of one change, whose two versions content returns.
func (s *Set) judge(c *Change, content func() (before, after []byte)) {
	if c.Status() == 0 {
		return
	}
	rel := string(c.Path)
	c.Runs = s.runBy(*c, content)
	onPath := c.New.runnable() && s.host.OnPath(rel)
	leadsToPath := c.New.Kind == Link && s.host.LeadsToPath(rel)
	if onPath || leadsToPath {
		c.Runs = cmp.Or(c.Runs, "your shell (it is on PATH)")
	}
	if c.New.runnable() && !c.Old.runnable() && s.host.Shadows(rel) {
		c.Withheld = cmp.Or(c.Withheld, "a program on your PATH with the name of one that you rely on")
	}
	switch {
	case c.New.Kind == Link:
		_, target := content()
		place := s.follow(*c, string(target))
		if !fspath.Within(place, s.Project) {
			c.Warning = "is a link that leads out of the project, to " + QuotePath(Name(target))
		}
		if leadsToPath && s.bringsEssential(place) {
			const why = "a link that puts on your PATH a program with the name of one that you rely on"
			c.Withheld = cmp.Or(c.Withheld, why)
		}
	case c.Binary && c.New.Kind == File:
		before, after := content()
		if c.Old.Kind == File && !c.OldLost && IsText(before) {
			c.Warning = "was text and is now binary, so the diff does not show its content"
		} else if c.Old.Kind != File && nearlyText(after) {
			c.Warning = "looks like text but counts as binary, so the diff does not show its content"
		}
	}
}

// follow returns where a changed link will lead, be it by way of other links.
func (s *Set) follow(c Change, target string) string {
	if !filepath.IsAbs(target) {
		target = filepath.Dir(s.InProject(c)) + "/" + target
	}
	place, _ := s.resolver.Resolve(target) // it need not exist
	return place.Path
}

// bringsEssential reports whether the run leaves a program with an essential name under dir.
func (s *Set) bringsEssential(dir string) bool {
	return slices.ContainsFunc(s.Changes, func(c Change) bool {
		return c.New.runnable() && hostrun.Essential(path.Base(string(c.Path))) && fspath.Within(s.InProject(c), dir)
	})
}

// nearlyText reports whether content begins like source code, in which a NUL may be hidden.
func nearlyText(content []byte) bool {
	start := content[:min(len(content), 8000)]
	return bytes.Count(start, []byte{0}) <= len(start)/16 && len(bytes.ToValidUTF8(start, nil)) > len(start)-utf8.UTFMax
}

// runBy says what on the host would run the changed file by itself, or returns "".
func (s *Set) runBy(c Change, content func() (before, after []byte)) string {
	rel, link := string(c.Path), c.Old.Kind == Link || c.New.Kind == Link
	by, name := s.host.By(rel, link)
	installed := c.IgnoredAs != "" && inDependencyTree(rel)
	if by == "" || installed {
		return ""
	}
	if link || !strings.EqualFold(path.Base(name), "package.json") {
		return by
	}
	before, after := content()
	runsTheSame := len(after) <= MaxText && hostrun.Part(name, before) == hostrun.Part(name, after)
	if c.IgnoredAs != "" || runsTheSame {
		return ""
	}
	return by
}
