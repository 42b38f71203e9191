package rule

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"asb/internal/hint"
)

// Matching backtracks, and a project's config may hold patterns that nobody approved.
const (
	maxPathLength      = 1024
	maxPathCommas      = 12
	maxPathDoubleStars = 4
)

// A Path is a pattern of files, absolute or relative to the project. As in .gitignore, a pattern
// with no slash before its end matches at any depth, and a directory covers what is under it.
type Path struct {
	text string
	glob string // clean, and anchored at the root or at the project
}

// ParsePath checks a pattern. The caller has expanded ~.
func ParsePath(s string) (Path, error) {
	if err := checkPath(s); err != nil {
		return Path{}, err
	}
	glob := path.Clean(s)
	if !strings.Contains(strings.TrimRight(s, "/"), "/") && glob != "**" {
		glob = "**/" + glob
	}
	if !doublestar.ValidatePattern(glob) {
		return Path{}, hint.With(fmt.Errorf("%q is not a valid pattern", s),
			`close each [ and {, or write it as \[ or \{`)
	}
	return Path{s, glob}, nil
}

func checkPath(s string) error {
	switch {
	case strings.TrimSpace(s) == "":
		return errors.New("the pattern is empty")
	case len(s) > maxPathLength:
		return fmt.Errorf("the pattern is longer than %d bytes", maxPathLength)
	case strings.ContainsAny(s, "\x00\n\r"):
		return fmt.Errorf("the pattern %q has a control character", s)
	case s[0] == '!':
		return hint.With(fmt.Errorf("the pattern %q is negated, and patterns cannot be", s),
			`for a name that starts with !, write \!`)
	case slices.Contains(strings.Split(s, "/"), ".."):
		return hint.With(fmt.Errorf("the pattern %q has .. in it", s),
			"name a path outside the project by its absolute path")
	case path.Clean(s) == "." || path.Clean(s) == "/":
		return fmt.Errorf("the pattern %q names everything", s)
	case strings.Count(s, ",") > maxPathCommas || strings.Count(s, "**") > maxPathDoubleStars:
		return fmt.Errorf("the pattern %q has more than %d commas or %d **", s, maxPathCommas, maxPathDoubleStars)
	}
	return nil
}

// QuotePath returns the pattern that matches name and nothing else.
func QuotePath(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		if strings.IndexByte(`\*?[]{}`, c) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String()
}

// String returns the pattern as it was written.
func (p Path) String() string { return p.text }

// Absolute reports whether the pattern starts at the root instead of the project.
func (p Path) Absolute() bool { return path.IsAbs(p.glob) }

// Base returns the deepest path that holds every match, and whether it is itself the only match.
func (p Path) Base(project string) (base string, literal bool) {
	base, rest := doublestar.SplitPattern(strings.TrimSuffix(p.glob, "/**") + "/")
	if !p.Absolute() {
		base = path.Join(project, base)
	}
	return strings.ReplaceAll(base, `\\`, `\`), rest == ""
}

// Match reports whether name, a clean absolute path, or a directory above it fits the pattern.
func (p Path) Match(project, name string) bool {
	if !p.Absolute() {
		var inside bool
		name, inside = strings.CutPrefix(name, strings.TrimSuffix(project, "/")+"/")
		if !inside {
			return false
		}
	}
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if doublestar.MatchUnvalidated(p.glob, name[:end]) {
			return true
		}
	}
	return false
}
