package survey

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/rule"
	"asb/internal/text"
)

// MaxHidden is how many paths one sandbox can have hidden.
const MaxHidden = 5_000

// Hiding is the user's rules for what is hidden.
type Hiding struct {
	Project     string
	Deny, Allow []rule.Path
	Tracked     []string // .env files that stay in view while git has their content
}

// ParseHiding reads the patterns of deny_read and allow_read.
func ParseHiding(project string, deny, allow []string) (Hiding, error) {
	var errs []error
	parse := func(texts []string) (patterns []rule.Path) {
		for _, s := range texts {
			pattern, err := rule.ParsePath(s)
			patterns, errs = append(patterns, pattern), append(errs, err)
		}
		return patterns
	}
	h := Hiding{Project: project, Deny: parse(deny), Allow: parse(allow)}
	return h, errors.Join(errs...)
}

// Shown reports whether allow_read lifts the built-in hiding of path.
func (h Hiding) Shown(path string) bool {
	_, shown := h.first(h.Allow, path)
	return shown
}

// DeniedBy returns the deny_read pattern that path fits, or the file of which it is a backup.
func (h Hiding) DeniedBy(path string) (string, bool) {
	pattern, denied := h.first(h.Deny, path)
	return pattern.String(), denied
}

func (h Hiding) first(patterns []rule.Path, path string) (rule.Path, bool) {
	dir, name := filepath.Split(path)
	names := append(originals(name), name)
	for _, pattern := range patterns {
		if slices.ContainsFunc(names, func(name string) bool { return pattern.Match(h.Project, dir+name) }) {
			return pattern, true
		}
	}
	return rule.Path{}, false
}

// ShowFlag returns the flag that lifts the built-in hiding of path.
func (h Hiding) ShowFlag(path string) string {
	return "--show " + text.Quote(rule.QuotePath(strings.TrimPrefix(path, h.Project+"/")))
}

// IsEnvFile reports whether a file of that name is hidden unless git has it. For a link it is the
// link's own name that counts. The survey finds another case only where that opens the same file.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	return hasEnvName(name) && !isExample(name)
}

// hasEnvName holds for examples too, and for the backups of either.
func hasEnvName(name string) bool {
	plain := func(name string) bool { return name == ".env" || strings.HasPrefix(name, ".env.") }
	return strings.Contains(name, ".env") && (plain(name) || slices.ContainsFunc(originals(name), plain))
}

func isExample(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(".-_~#", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return word == "example" || word == "sample" || word == "template"
	})
}

// A backup is how an editor or a patch tool names its copy of a file.
type backup struct{ prefix, suffix string }

var backups = sync.OnceValue(func() []backup {
	return []backup{
		{"", "~"}, {"#", "#"}, {".", ".swp"}, {".", ".swo"}, {".", ".un~"}, {".", ".kate-swp"},
		{"", ".swp"}, {"", ".swo"}, {"", ".un~"}, {"", ".bak"}, {"", ".orig"}, {"", ".save"}, {"", ".old"},
		{"", "___jb_old___"}, {"", "___jb_tmp___"},
	}
})

// Backups returns the paths that a backup of path may have.
func Backups(path string) (paths []string) {
	dir, name := filepath.Split(path)
	for _, b := range backups() {
		paths = append(paths, dir+b.prefix+name+b.suffix)
	}
	return paths
}

// originals returns the names of which name may be a backup.
func originals(name string) (names []string) {
	for _, b := range backups() {
		rest, begins := strings.CutPrefix(name, b.prefix)
		if original, ends := strings.CutSuffix(rest, b.suffix); begins && ends && original != "" {
			names = append(names, original)
		}
	}
	return names
}
