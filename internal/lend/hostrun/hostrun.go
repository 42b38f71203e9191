// Package hostrun is the one table of the files in a project that something on the host runs or
// obeys. A change to what it runs with no one asking is held, and any other is worth a warning.
// Paths are relative to the project.
package hostrun

import (
	"path"
	"strings"
	"sync"

	"asb/internal/lend/autoload"
)

// Manifest is the file of which only a Part runs.
const Manifest = "package.json"

// A row is one name of the table.
type row struct {
	parts    []string
	under    bool // it stands for the files under it
	by       string
	autoload *autoload.Row // nil for a file that is only named
}

// An index holds the rows by the first part of their names, since every file of a project is looked up.
type index struct {
	plain map[string][]row // in lower case
	wild  []row
}

var rows = sync.OnceValue(func() index {
	x := index{plain: map[string][]row{}}
	for _, group := range Groups() {
		for i := range group.Autoloads {
			x.add(group.Autoloads[i].Names, row{by: group.By, autoload: &group.Autoloads[i]})
		}
		x.add(group.Named, row{by: group.By})
	}
	return x
})

func (x *index) add(names string, r row) {
	for _, name := range Expand(names) {
		name, r.under = strings.CutSuffix(name, "/")
		r.parts = strings.Split(name, "/")
		if first := strings.ToLower(r.parts[0]); strings.Contains(first, "*") {
			x.wild = append(x.wild, r)
		} else {
			x.plain[first] = append(x.plain[first], r)
		}
	}
}

// Expand returns each name in a list of the table's, with every choice between braces made.
func Expand(list string) (names []string) {
	for name := range strings.FieldsSeq(list) {
		before, rest, braces := strings.Cut(name, "{")
		if !braces {
			names = append(names, name)
			continue
		}
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			names = append(names, Expand(before+choice+after)...)
		}
	}
	return names
}

// fits reports whether the row names the file at parts or, with link, one that lies under it.
func (r row) fits(parts []string, link, folds bool) bool {
	for i := range min(len(parts), len(r.parts)) {
		pattern, name := r.parts[i], parts[i]
		if folds {
			pattern, name = strings.ToLower(pattern), strings.ToLower(name)
		}
		if !matches(pattern, name) {
			return false
		}
	}
	switch {
	case len(parts) > len(r.parts):
		return r.under
	case len(parts) < len(r.parts):
		return link
	}
	return true
}

// matches takes only * for a wildcard, since keys have brackets and slashes in them.
func matches(pattern, name string) bool {
	start, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, start)
	for ok {
		piece, after, more := strings.Cut(rest, "*")
		if !more {
			return strings.HasSuffix(name, piece)
		}
		_, name, ok = strings.Cut(name, piece)
		rest = after
	}
	return false
}

// lookUp returns the strictest of the rows that fit rel, at any depth.
func lookUp(rel string, link, folds bool) (found row) {
	x, parts := rows(), strings.Split(rel, "/")
	for i, part := range parts {
		for _, candidates := range [][]row{x.plain[strings.ToLower(part)], x.wild} {
			for _, r := range candidates {
				if r.fits(parts[i:], link, folds) && r.strictness(rel, link) > found.strictness(rel, link) {
					found = r
				}
			}
		}
	}
	if found.strictness(rel, link) < prose {
		found.autoload = nil
	}
	return found
}

// How much of a file a row holds.
const (
	unlisted = iota
	named
	prose
	loaded
)

func (r row) strictness(rel string, link bool) int {
	switch {
	case r.by == "":
		return unlisted
	case r.autoload == nil:
		return named
	case r.autoload.Form != autoload.FrontMatter:
		return loaded
	case link || strings.EqualFold(path.Ext(rel), ".md"):
		return prose
	}
	return named
}

// By returns what acts on the file at rel, or "". With folds, the file system ignores case.
func By(rel string, folds bool) string { return lookUp(rel, false, folds).by }

// Leads reports whether the host acts on a file at rel, or would by way of a symbolic link there: one
// in place of .vscode decides what .vscode/tasks.json is.
func Leads(rel string, folds bool) bool { return lookUp(rel, true, folds).by != "" }

// ByLink is By for a symbolic link, in any case.
func ByLink(rel string) string { return lookUp(rel, true, true).by }

// Loaded reports whether the host loads the file at rel with no one asking or, with link, a file
// that a link there leads to. Like Unasked it takes any case, so rel must be one that Leads.
func Loaded(rel string, link bool) bool { return lookUp(rel, link, true).autoload != nil }

// TakesCopy reports whether rel is one of the few files at the top of a project that the host loads,
// and that a private copy can stand in for.
func TakesCopy(rel string) bool {
	r := lookUp(rel, false, true)
	return r.autoload != nil && !r.autoload.Replaced && !r.under && len(r.parts) == strings.Count(rel, "/")+1
}
