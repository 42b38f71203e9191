package tool

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/tool/known"
)

// maxToolLinks bounds the links that are followed in one directory on PATH.
const maxToolLinks = 200

func (f *finder) addPathEntry(dir string) {
	place, ok := f.Genuine(dir)
	if !ok || !place.Mode.IsDir() {
		return
	}
	f.findSecrets(place.Path, func(t known.Toolchain) string { return t.Loose })
	if f.onPathInRoot(dir, place) || !f.add(Dir{Place: place, Name: "on PATH"}) {
		return
	}
	f.addPrefix(place.Path)
	entries, _ := nofollow.ReadDir(place.Path)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSymlink == 0 })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries[:min(len(entries), maxToolLinks)] {
		target, ok := f.Genuine(filepath.Join(place.Path, entry.Name()))
		if ok && target.Mode.IsRegular() && target.Mode&0o111 != 0 {
			f.addProgram(target)
		}
	}
}

// onPathInRoot reports whether a directory on PATH is a part of a split root that the sandbox has its own of.
func (f *finder) onPathInRoot(dir string, place fspath.Place) bool {
	i := slices.IndexFunc(f.Packages.Roots, func(r SplitRoot) bool { return fspath.Within(place.Path, r.Path) })
	if i < 0 || f.Holds(place.Path) || f.IsWritable(place.Path) {
		return false
	}
	f.Packages.Roots[i].OnPath[dir] = place.Path
	return true
}

// addProgram shows a program that a link on PATH leads to, and what it needs beside it.
func (f *finder) addProgram(program fspath.Place) {
	dir := filepath.Dir(program.Path)
	if modules, ok := ModulesAround(dir); ok {
		dir = modules
	} else if filepath.Base(dir) != "bin" {
		dir = program.Path
	}
	place := f.Place(dir)
	place.Links = program.Links
	if f.add(Dir{Place: place, Name: "linked from PATH"}) {
		f.addPrefix(dir)
	}
}

// addPrefix shows the installation that a bin directory belongs to: all of it if it is known to
// be one, and otherwise only its libraries.
func (f *finder) addPrefix(bin string) {
	prefix := filepath.Dir(bin)
	home := f.RealHome
	if filepath.Base(bin) != "bin" || fspath.Within(home, prefix) || prefix == filepath.Join(home, ".local") {
		return
	}
	has := func(name string) bool {
		path := filepath.Join(prefix, name)
		return fspath.Exists(path) && !f.MayHaveMade(path)
	}
	markers := known.Words(func(t known.Toolchain) string { return t.Markers })
	if !fspath.Exists(filepath.Join(prefix, ".git")) && slices.ContainsFunc(markers, has) {
		beside := strings.Join(known.Words(func(t known.Toolchain) string { return t.Beside }), " ")
		f.add(Dir{Place: f.Place(prefix), Name: "behind PATH", Hidden: f.Globs(prefix, beside)})
		return
	}
	for _, name := range []string{"lib", "lib64", "libexec", "include", "share"} {
		if place, ok := f.Genuine(filepath.Join(prefix, name)); ok && has(name) {
			f.add(Dir{Place: place, Name: "behind PATH"})
		}
	}
}

// ModulesAround returns the outermost node_modules that path is, or lies in, from which a program there loads.
func ModulesAround(path string) (dir string, ok bool) {
	before, _, ok := strings.Cut(path+"/", "/node_modules/")
	return before + "/node_modules", ok
}
