package tool

import (
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/rule"
	"asb/internal/tool/known"
)

// Sharing is what a command with a home of its own has in common with the project's other commands.
// Paths are relative to the home, or start with a variable.
type Sharing struct {
	Programs []string // what those have installed: it can use them, and not change them
	Stores   []string // where it installs for them
}

// FindSharing returns what the command shares with the private home at dir. What a sandbox has left there
// or in the project decides only which places of the table count.
func FindSharing(h sight.Host, c Command, dir string, split []SplitRoot, settings map[string]string) (s Sharing) {
	exists := func(place string) bool {
		info, _ := nofollow.Lstat(filepath.Join(dir, place))
		return info.IsDir()
	}
	for _, place := range programPlaces(h, split) {
		if exists(place) {
			s.Programs = append(s.Programs, place)
		}
	}
	for _, p := range c.Programs() {
		places := p.Stores
		if c.Global {
			places += " " + p.UserStores
		}
		if c.Global || linksToCache(h, p, settings) {
			places += " " + p.Linked
		}
		for place := range strings.FieldsSeq(places) {
			if place, optional := strings.CutSuffix(place, "?"); !optional || exists(place) {
				s.Stores = append(s.Stores, place)
			}
		}
	}
	return s
}

// programPlaces returns where in a home version managers and global installs keep programs.
func programPlaces(h sight.Host, split []SplitRoot) []string {
	places := append(known.Words(func(t known.Toolchain) string { return t.Bins }), known.Prefix)
	for _, t := range known.All() {
		for _, root := range t.Roots {
			paths := strings.Fields(root.Paths)
			for _, moved := range split {
				if moved.Name == root.Name {
					paths = append(paths, strings.TrimPrefix(moved.Path, h.RealHome+"/"))
				}
			}
			for _, path := range slices.DeleteFunc(paths, filepath.IsAbs) {
				if root.Parts == "" {
					places = append(places, path)
				}
				for part := range strings.FieldsSeq(root.Parts) {
					places = append(places, filepath.Join(path, part))
				}
			}
		}
	}
	return places
}

// linksToCache reports whether the user's or the project's settings mention one of the program's LinkedBy.
func linksToCache(h sight.Host, p *known.Program, settings map[string]string) bool {
	if p.LinkedBy == "" {
		return false
	}
	var project string
	for _, age := range p.Ages {
		project += " " + age.Project
	}
	text := projectText(h, project) + userText(settings)
	return slices.ContainsFunc(strings.Fields(p.LinkedBy), func(key string) bool { return strings.Contains(text, key) })
}

// Settle completes a command with what only the host can tell: pip installs for the user, unless it is
// a virtual environment's.
func Settle(h sight.Host, c Command, argv []string) Command {
	programs := c.Programs()
	if c.Kind != Install || len(programs) == 0 || (c.Verb != "install" && c.Verb != "uninstall") {
		return c
	}
	p := programs[len(programs)-1]
	elsewhere := slices.ContainsFunc(c.Args, func(arg string) bool { return listed(p.Local, arg) })
	// A launcher with stores of its own, such as poetry run, has chosen an environment.
	launched := slices.ContainsFunc(programs, func(other *known.Program) bool {
		return other != p && other.Registry == p.Registry && other.Stores != ""
	})
	if p.Environment == "" || elsewhere || launched {
		return c
	}
	words := argv
	if sole, ok := rule.SoleCommand(argv); ok {
		words = sole
	}
	i := slices.IndexFunc(words, func(word string) bool { // pip itself, or its interpreter
		_, row := known.ProgramNamed(filepath.Base(word))
		return row != nil && row.Registry == p.Registry
	})
	inEnvironment := i >= 0 && fspath.Exists(filepath.Join(onPath(h, words[i]), "../..", p.Environment))
	c.Global = c.Global || !inEnvironment
	return c
}

// onPath returns the file that a word starts, without following a last link, or "".
func onPath(h sight.Host, word string) string {
	if strings.Contains(word, "/") {
		return fspath.From(h.Cwd, word)
	}
	for _, dir := range filepath.SplitList(h.Env["PATH"]) {
		if path := fspath.From(h.Cwd, filepath.Join(dir, word)); fspath.Exists(path) {
			return path
		}
	}
	return ""
}
