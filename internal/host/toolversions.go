package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/plan"
	"asb/internal/tool"
)

// maxPiece is the size up to which a manager's settings file is copied. It rewrites such files.
const maxPiece = 16 << 10

// A SplitRoot is a version manager's directory, of which the sandbox has its own. The host's
// versions are Tools in it.
type SplitRoot struct {
	Place
	Name     string
	Env      string            // the variable that says where it is
	Hidden   []string          // credentials in its versions
	OnPath   map[string]string // where entries of PATH lead, if that is in it and in none of its pieces
	Versions []string          // patterns of the paths of versions
	Files    map[string]string // the text of its small files, by path
	Aliases  []Link            // its links, such as a name for the latest version
}

// splits reports whether the sandbox can have its own root at place: that must lie in the private
// home, and the system must have mounts.
func (g *gatherer) splits(root tool.Root, place Place) bool {
	home := g.User.RealHome.Path
	shared := fspath.WithinAny(place.Path, g.Writable) || g.inShare(place.Path)
	return root.Versions != "" && g.Platform == plan.Linux && g.settings.Identity.User == "" &&
		place.Path != home && fspath.Within(place.Path, home) && !shared && !g.withheld(place.Path)
}

func (g *gatherer) inShare(path string) bool {
	return slices.ContainsFunc(g.Shares, func(s Share) bool { return fspath.Within(path, s.Path) })
}

func (g *gatherer) addSplitRoot(root tool.Root, place Place) {
	split := SplitRoot{
		Place:  place,
		Name:   root.Name,
		Env:    root.Env,
		Hidden: g.globs(place.Path, root.Hide),
		Files:  map[string]string{},
		OnPath: map[string]string{},
	}
	for pattern := range strings.FieldsSeq(root.Versions) {
		split.Versions = append(split.Versions, filepath.Join(place.Path, pattern))
	}
	for pattern := range strings.FieldsSeq(root.Versions + " " + root.Pieces + " " + root.Shims) {
		for _, path := range g.entries(place.Path, pattern) {
			g.addPiece(&split, path, pattern == root.Shims)
		}
	}
	g.Packages.Roots = append(g.Packages.Roots, split)
}

func (g *gatherer) addPiece(split *SplitRoot, path string, shims bool) {
	piece, ok := g.read.Genuine(path)
	switch {
	case !ok:
	case len(piece.Links) > 0:
		// Like any link in a root that is shown whole, it brings nothing into view.
		split.Aliases = append(split.Aliases, piece.Links[0])
	case isSmallText(piece):
		split.Files[path], _ = g.readHarmless(path)
	case piece.Mode.IsDir() || piece.Mode.IsRegular():
		g.addTool(Tool{Place: piece, Name: split.Name, Shims: shims})
	}
}

func isSmallText(place Place) bool {
	if place.Mode&(fs.ModeType|0o111) != 0 {
		return false
	}
	info, err := os.Lstat(place.Path)
	return err == nil && info.Size() > 0 && info.Size() <= maxPiece
}

// entries lists what fits a pattern in dir. Only the last part of such a path may be a link.
func (g *gatherer) entries(dir, pattern string) (paths []string) {
	first, rest, deeper := strings.Cut(pattern, "/")
	candidates := []string{first}
	if strings.Contains(first, "*") {
		candidates = slices.DeleteFunc(names(dir), func(name string) bool { return !fits(first, name) })
	}
	for _, name := range candidates {
		place := g.read.Place(filepath.Join(dir, name))
		if place.Exists && (!deeper || len(place.Links) > 0) {
			paths = append(paths, filepath.Join(dir, name))
		} else if place.Mode.IsDir() {
			paths = append(paths, g.entries(place.Path, rest)...)
		}
	}
	return paths
}

// fits matches a name as a shell does.
func fits(pattern, name string) bool {
	ok, _ := filepath.Match(pattern, name)
	return ok && (name[0] != '.' || pattern[0] == '.')
}
