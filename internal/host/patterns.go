package host

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/rule"
	"asb/internal/text"
)

// warnOfIdlePatterns names each pattern that does nothing because of how it is written. One that
// merely fits no file today is left alone.
func (g *gatherer) warnOfIdlePatterns() {
	used := slices.Collect(maps.Values(g.HiddenBy))
	for _, pattern := range g.hiding.Deny {
		base, literal := pattern.Base(g.Project.Path)
		hides := slices.Contains(used, pattern.String()) && (!literal || fspath.Exists(base))
		if why, meant := misspelling(g.Project, pattern); !hides && why != "" {
			g.warn(fmt.Sprintf("deny_read's %q hides nothing: %s", pattern, why), "write "+meant)
		}
	}
	for _, pattern := range g.hiding.Allow {
		base, literal := pattern.Base(g.Project.Path)
		if !strings.Contains(pattern.String(), "/") { // it fits at any depth, and so at the top
			base, literal = filepath.Join(g.Project.Path, pattern.String()), true
		}
		by, denied := g.DeniedBy(base)
		switch why, meant := misspelling(g.Project, pattern); {
		case literal && fspath.Exists(base) && denied:
			g.warn(fmt.Sprintf("%s stays hidden by deny_read's %q, which nothing shows", g.relative(base), by),
				"asb block-path --remove "+text.Quote(by))
		case literal && fspath.Exists(base):
		case why != "":
			g.warn(fmt.Sprintf("allow_read's %q shows nothing: %s", pattern, why), "write "+meant)
		}
	}
}

// misspelling returns why a pattern cannot fit what its writer must have meant, and what would.
func misspelling(project Project, pattern rule.Path) (why, meant string) {
	s := pattern.String()
	first, _, _ := strings.Cut(strings.TrimPrefix(s, "/"), "/")
	fits := func(dir string) bool {
		found, _ := filepath.Glob(filepath.Join(rule.QuotePath(dir), first))
		return len(found) > 0
	}
	switch {
	case s != strings.TrimSpace(s):
		return "the space at its end or its start is part of the name", text.Quote(strings.TrimSpace(s))
	case strings.Trim(s, `"'`) != s:
		return "its quotes are part of the name", text.Quote(strings.Trim(s, `"'`))
	case strings.Contains(s, " #"):
		return "it takes no comment", text.Quote(strings.TrimSpace(s[:strings.Index(s, " #")]))
	case s[0] == '^' || strings.HasSuffix(s, "$") || strings.Contains(s, `.*\.`):
		return "it is a glob, and no regular expression", "* for any name, as in '*.pem'"
	case hasBackslashBetweenNames(s):
		return "a backslash does not separate names", text.Quote(strings.ReplaceAll(s, `\`, "/"))
	case strings.Contains(s, ",") && !strings.Contains(s, "{"), strings.Contains(s, " *"):
		return "it is one pattern, and no list", "each one apart"
	case pattern.Absolute() && first != "**" && !fits("/") && (fits(project.Path) || strings.Contains(first, "*")):
		return "a / at its start is the root of the file system, and not of the project", text.Quote(s[1:])
	}
	return "", ""
}

func hasBackslashBetweenNames(s string) bool {
	_, rest, found := strings.Cut(s, `\`)
	return found && rest != "" && !strings.ContainsAny(rest[:1], `\?[]{}!# `) && !strings.Contains(s, "/")
}
