package host

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/hint"
	"asb/internal/rule"
	"asb/internal/text"
)

// shownThroughLinks returns the files that allow_read names by a link that no sandbox made.
func (g *gatherer) shownThroughLinks(found []string) map[string]bool {
	shown := map[string]bool{}
	for _, path := range found {
		if !g.Shown(path) {
			continue
		}
		if file, ok := g.read.Genuine(path); ok {
			shown[file.Path] = true
		}
	}
	return shown
}

// stillThere counts a file in a closed directory, which a command can open again.
func (g *gatherer) stillThere(path string) bool {
	file, err := g.read.Resolve(path)
	return len(file.Links) == 0 && (file.Exists && file.Mode.IsRegular() || errors.Is(err, fs.ErrPermission))
}

// isEnvFile goes by the name alone, which for a link is the link's own.
func isEnvFile(name string) bool {
	name = backedUp(name)
	return name == ".env" || strings.HasPrefix(name, ".env.") && !isExample(name)
}

func isExample(name string) bool {
	return slices.ContainsFunc(
		strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune(".-_", r) }),
		func(word string) bool { return word == "example" || word == "sample" || word == "template" },
	)
}

// backupForms are how editors and patch tools name their copies of a file: a prefix and a suffix.
func backupForms() [][2]string {
	return [][2]string{
		{
			"",
			"~",
		},
		{"#", "#"},
		{".", ".swp"},
		{".", ".swo"},
		{".", ".un~"},
		{".", ".kate-swp"},
		{"", ".swp"},
		{"", ".swo"},
		{"", ".un~"},
		{"", ".bak"},
		{"", ".orig"},
		{"", ".save"},
		{"", ".old"},
		{"", "___jb_old___"},
		{"", "___jb_tmp___"},
	}
}

// originals returns the names of which name may be a backup.
func originals(name string) (names []string) {
	for _, form := range backupForms() {
		if len(name) > len(form[0])+len(form[1]) && strings.HasSuffix(name, form[1]) &&
			strings.HasPrefix(name, form[0]) {
			names = append(names, name[len(form[0]):len(name)-len(form[1])])
		}
	}
	return names
}

// backedUp returns the .env file of which name is a backup, or else name.
func backedUp(name string) string {
	if !strings.Contains(name, ".env") {
		return name
	}
	for _, original := range originals(name) {
		if original == ".env" || strings.HasPrefix(original, ".env.") {
			return original
		}
	}
	return name
}

// hideEnvFiles hides what the search found, and whatever an earlier one did.
func (g *gatherer) hideEnvFiles(found []string) {
	known := len(g.memory.Hidden)
	g.learnEnvFiles(found)
	shown := g.shownThroughLinks(found)
	hide := func(path string) bool {
		hidden := g.stillThere(path) && !g.Shown(path) && !shown[path]
		if hidden {
			g.Hidden = append(g.Hidden, path)
		}
		return hidden
	}
	var fresh []string
	for i, path := range g.memory.Hidden {
		if hide(path) && i >= known {
			fresh = append(fresh, g.relative(path))
		}
	}
	if len(fresh) > 0 {
		g.Notices = append(
			g.Notices,
			hint.Notice{Text: "hidden from the sandbox: " + text.Some(fresh), Hint: showHint(fresh[0])},
		)
	}
	for _, path := range g.memory.Tracked {
		if sum, ok := g.gitHas(path); !ok && hide(path) {
			name := g.relative(path)
			g.once(
				"changed "+sum,
				name+" is hidden from the sandbox while it holds what git does not have",
				showHint(name),
			)
		}
	}
}

func showHint(path string) string { return "to show it: --show " + text.Quote(rule.QuotePath(path)) }

// learnEnvFiles takes a link for the file that it leads to.
func (g *gatherer) learnEnvFiles(found []string) {
	known := map[string]bool{}
	for _, path := range slices.Concat(g.memory.Hidden, g.memory.Tracked) {
		known[path] = true
	}
	for _, path := range found {
		file := g.read.Place(path)
		if !file.Mode.IsRegular() || !file.Exists || known[file.Path] ||
			g.inSystem(file.Path) && !fspath.Within(file.Path, g.Project.Path) {
			continue
		}
		known[file.Path], g.stale = true, true
		if g.trackedAtFirstSight(file.Path) {
			g.memory.Tracked = append(g.memory.Tracked, file.Path)
		} else {
			g.memory.Hidden = append(g.memory.Hidden, file.Path)
		}
	}
}
