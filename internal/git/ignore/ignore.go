// Package ignore matches paths against .gitignore files.
package ignore

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rules are the patterns in force in one directory. Nil has none.
type Rules struct {
	outer    *Rules
	prefix   string
	patterns []pattern
}

type pattern struct {
	glob     string
	negated  bool
	dirOnly  bool
	anchored bool // it matches the path below the file's directory, not just the name
	plain    bool // it has no wildcard, but perhaps for a star at the start of a name
}

// matches spares the usual patterns the matcher, which would take most of the time of a scan.
func (p pattern) matches(subject string) bool {
	switch {
	case !p.plain:
		return doublestar.MatchUnvalidated(p.glob, subject)
	case p.glob[0] == '*':
		return strings.HasSuffix(subject, p.glob[1:])
	}
	return subject == p.glob
}

// With returns the rules inside dir, a clean relative path, whose ignore file holds text.
func (r *Rules) With(dir, text string) *Rules {
	if text == "" {
		return r
	}
	inner := &Rules{outer: r}
	if dir != "." {
		inner.prefix = dir + "/"
	}
	for line := range strings.Lines(text) {
		if p, ok := parse(line); ok {
			inner.patterns = append(inner.patterns, p)
		}
	}
	return inner
}

// Match reports whether rel itself is ignored. Whether a parent is, the caller knows.
func (r *Rules) Match(rel string, isDir bool) bool {
	name := path.Base(rel)
	for ; r != nil; r = r.outer {
		for i := len(r.patterns) - 1; i >= 0; i-- {
			p, subject := r.patterns[i], name
			if p.anchored {
				subject = strings.TrimPrefix(rel, r.prefix)
			}
			if (isDir || !p.dirOnly) && p.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

func parse(line string) (pattern, bool) {
	line = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\ufeff")
	if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
		line = trimmed + " "
	} else {
		line = trimmed
	}
	if line == "" || line[0] == '#' {
		return pattern{}, false
	}
	var p pattern
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.dirOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	p.glob = escapeBraces(strings.TrimPrefix(line, "/"))
	if strings.HasSuffix(p.glob, "/**") {
		p.glob += "/*" // for git, a/** does not match a itself
	}
	rest := p.glob
	if !p.anchored {
		rest = strings.TrimPrefix(rest, "*")
	}
	p.plain = !strings.ContainsAny(rest, `*?[\`)
	return p, p.glob != "" && doublestar.ValidatePattern(p.glob)
}

// escapeBraces turns off alternatives, which git does not have.
func escapeBraces(glob string) string {
	var b strings.Builder
	escaped := false
	for _, c := range []byte(glob) {
		if !escaped && (c == '{' || c == '}') {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
		escaped = !escaped && c == '\\'
	}
	return b.String()
}
