package survey

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/lend/hostrun"
	"asb/internal/store"
	"asb/internal/tool/known"
)

// A Question is all that decides what a survey notes.
type Question struct {
	State  store.Dir
	Hiding Hiding
	Path   string   // the host's PATH
	Caches []string // the tools' caches, which are dependency trees by their place
	Skip   []string // asb's own directories, which no sandbox sees
}

// A zone says whose the files of a directory are, and so what is looked for there. It never falls
// on the way down.
type zone uint8

const (
	own       zone = iota
	vendored       // a dependency tree that deny_read still reaches
	installed      // one that a package manager fills
	inGit
)

func (z zone) wants() Kind {
	switch z {
	case own:
		return ^Kind(0)
	case vendored:
		return Denied | HardLink
	}
	return HardLink
}

// A context is what a directory passes on to those in it.
type context struct {
	zone  zone
	folds bool // it, or one above it, ignores case
}

var dependencyTrees = sync.OnceValue(func() map[string]known.Dependencies {
	trees := map[string]known.Dependencies{}
	for _, t := range known.All() {
		for _, d := range t.Dependencies {
			if !d.Mixed {
				trees[d.Name] = d
			}
		}
	}
	return trees
})

// zoneOf returns the zone of the directory rel, which holds names, in a directory of the zone outer.
func (t *tree) zoneOf(rel string, names []string, outer context) zone {
	name := path.Base(rel)
	d, named := dependencyTrees()[name]
	switch {
	case rel == "." && t.GitDir, isName(name, ".git", outer.folds):
		return inGit
	case slices.Contains(t.q.Caches, join(t.Path, rel)) && join(t.Path, rel) != t.q.Hiding.Project:
		return max(outer.zone, installed)
	case !named || !t.marked(rel, strings.Fields(d.Marks), names):
		return outer.zone
	case d.Installed:
		return max(outer.zone, installed)
	}
	return max(outer.zone, vendored)
}

// marked reports whether a directory with a common name, such as vendor, is a dependency tree. A
// sandbox cannot end the search of a directory of the user's by planting a mark in it.
func (t *tree) marked(rel string, marks, names []string) bool {
	if len(marks) == 0 {
		return true
	}
	history, dir := exposure.Read(t.q.State), join(t.where(), rel)
	return slices.ContainsFunc(marks, func(mark string) bool {
		if !slices.Contains(names, mark) {
			return false
		}
		return !history.BornInSandbox(filepath.Join(dir, mark)) || history.BornInSandbox(dir)
	})
}

// InDependencies reports whether the file rel of a project lies deep in a dependency tree, or will once
// a directory with such a name is made.
func InDependencies(project, rel string) bool {
	for dir := path.Dir(path.Dir(rel)); dir != "."; dir = path.Dir(dir) {
		d, named := dependencyTrees()[path.Base(dir)]
		has := func(name string) bool { return fspath.Exists(path.Join(project, dir, name)) }
		if named && (d.Marks == "" || !has(".") || slices.ContainsFunc(strings.Fields(d.Marks), has)) {
			return true
		}
	}
	return false
}

func isName(name, want string, folds bool) bool {
	return name == want || (folds && strings.EqualFold(name, want))
}

// kindsOf returns those of the wanted kinds that the entry at rel has by its name and its type.
func (t *tree) kindsOf(rel string, entry fs.DirEntry, wanted Kind, folds bool) (kinds Kind) {
	name := entry.Name()
	if folds {
		name = strings.ToLower(name)
	}
	note := func(kind Kind, test func() bool) {
		if wanted&kind != 0 && test() {
			kinds |= kind
		}
	}
	note(Denied, func() bool {
		_, denied := t.q.Hiding.DeniedBy(join(cmp.Or(t.Named, t.Path), rel))
		return denied
	})
	if entry.IsDir() {
		return kinds
	}
	note(EnvFile, func() bool { return hasEnvName(name) })
	note(Lookalike, func() bool { return !hasEnvName(name) && (LooksSecret(name) || LooksSecret(entry.Name())) })
	note(Symlink, func() bool { return entry.Type() == fs.ModeSymlink })
	note(HostRuns, func() bool {
		return hostrun.Leads(t.prefix()+rel, folds) || t.anywhere.Shadows(rel, folds)
	})
	return kinds
}

func (t *tree) prefix() string { return Prefix(t.Path, t.q.Hiding.Project) }

// Prefix returns what comes before a path from root, for hostrun's table to be asked about it. The
// name of a share such as .vscode counts, and that of the project does not.
func Prefix(root, project string) string {
	if name := path.Base(root); name[0] == '.' && root != project {
		return name + "/"
	}
	return ""
}
