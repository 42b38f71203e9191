package host

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/tool"
)

// maxToolLinks bounds the links that are followed in one directory on PATH.
const maxToolLinks = 200

func (g *gatherer) addPathEntry(dir string) {
	place, ok := g.read.Genuine(dir)
	if !ok || !place.Mode.IsDir() {
		return
	}
	g.findSecrets(place.Path, func(t tool.Toolchain) string { return t.Loose })
	if g.onPathInRoot(dir, place) || !g.addTool(Tool{Place: place, Name: "on PATH"}) {
		return
	}
	g.addPrefix(place.Path)
	entries, _ := nofollow.ReadDir(place.Path)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSymlink == 0 })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries[:min(len(entries), maxToolLinks)] {
		if target, ok := g.read.Genuine(
			filepath.Join(place.Path, entry.Name()),
		); ok && target.Mode.IsRegular() &&
			target.Mode&0o111 != 0 {
			g.addProgram(target)
		}
	}
}

// onPathInRoot reports whether a directory on PATH is a part of a split root that the sandbox has its own of.
func (g *gatherer) onPathInRoot(dir string, place Place) bool {
	i := slices.IndexFunc(g.Packages.Roots, func(r SplitRoot) bool { return fspath.Within(place.Path, r.Path) })
	if i < 0 || g.inTool(place.Path) || fspath.WithinAny(place.Path, g.Writable) {
		return false
	}
	g.Packages.Roots[i].OnPath[dir] = place.Path
	return true
}

// addProgram shows a program that a link on PATH leads to, and what it needs beside it.
func (g *gatherer) addProgram(program Place) {
	dir := filepath.Dir(program.Path)
	if before, _, ok := strings.Cut(program.Path, "/node_modules/"); ok {
		dir = before + "/node_modules"
	} else if filepath.Base(dir) != "bin" {
		dir = program.Path
	}
	place := g.read.Place(dir)
	place.Links = program.Links
	if g.addTool(Tool{Place: place, Name: "linked from PATH"}) {
		g.addPrefix(dir)
	}
}

// addPrefix shows the installation that a bin directory belongs to: all of it if it is known to
// be one, and otherwise only its libraries.
func (g *gatherer) addPrefix(bin string) {
	prefix := filepath.Dir(bin)
	home := g.User.RealHome.Path
	if filepath.Base(bin) != "bin" || fspath.Within(home, prefix) || prefix == filepath.Join(home, ".local") {
		return
	}
	has := func(name string) bool {
		path := filepath.Join(prefix, name)
		return fspath.Exists(path) && !g.read.MayHaveMade(path)
	}
	markers := tool.Words(func(t tool.Toolchain) string { return t.Markers })
	if !fspath.Exists(filepath.Join(prefix, ".git")) && slices.ContainsFunc(markers, has) {
		beside := tool.Words(func(t tool.Toolchain) string { return t.Beside })
		g.addTool(
			Tool{Place: g.read.Place(prefix), Name: "behind PATH", Hidden: g.globs(prefix, strings.Join(beside, " "))},
		)
		return
	}
	for _, name := range []string{"lib", "lib64", "libexec", "include", "share"} {
		if place, ok := g.read.Genuine(filepath.Join(prefix, name)); ok && has(name) {
			g.addTool(Tool{Place: place, Name: "behind PATH"})
		}
	}
}
