package review

import (
	"path"
	"slices"
	"strings"
	"sync"

	"asb/internal/fspath"

	"asb/internal/tool/known"
)

// DependencyTrees returns the rules for what is ignored even in a project that does not say so. Its
// own rules win.
var DependencyTrees = sync.OnceValue(func() string {
	return strings.Join(known.DependencyDirs(func(d known.Dependencies) bool { return d.Ignored }), "/\n") + "/\n"
})

func inDependencyTree(rel string) bool {
	for tree := range strings.FieldsSeq(DependencyTrees()) {
		if strings.Contains("/"+rel, "/"+tree) {
			return true
		}
	}
	return false
}

// caches gives, by name, the marks of each directory that tools fill and can fill again.
var caches = sync.OnceValue(func() map[string][]string {
	marks := map[string][]string{}
	for _, name := range known.Caches() {
		marks[name] = nil
	}
	for _, t := range known.All() {
		for _, d := range t.Dependencies {
			marks[d.Name] = strings.Fields(d.Marks)
		}
	}
	return marks
})

// IsCache reports whether a directory with that name is a dependency tree or a cache, given which
// names it has.
func IsCache(name string, has func(name string) bool) bool {
	marks, named := caches()[name]
	if named && (len(marks) == 0 || slices.ContainsFunc(marks, has)) {
		return true
	}
	return slices.ContainsFunc(known.CacheMarks(), has)
}

// Output returns the ignored files that a run wrote, but for those in dependency trees and caches.
func (s *Set) Output() (output []Name) {
	judged := map[string]bool{".": false}
	var inCache func(dir string) bool
	inCache = func(dir string) bool {
		if _, ok := judged[dir]; !ok {
			judged[dir] = inCache(DirOf(dir)) || IsCache(path.Base(dir), func(name string) bool {
				mark := Change{Path: Name(Join(dir, name))}
				return fspath.Exists(s.NewVersion(mark)) || fspath.Exists(s.InProject(mark))
			})
		}
		return judged[dir]
	}
	for _, c := range s.Changes {
		if c.IgnoredAs != "" && c.New.HasContent() && !inCache(DirOf(string(c.Path))) {
			output = append(output, c.Path)
		}
	}
	return output
}

// IsBuild reports whether a directory with that name, if git ignores it, usually holds what a build made.
func IsBuild(name string) bool { return slices.Contains(known.Builds(), name) }

// disposable reports whether programs make and remove such a file in their ordinary work.
func (c Change) disposable() bool {
	name := path.Base(string(c.Path))
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	editors := strings.HasPrefix(name, ".#") || slices.ContainsFunc(strings.Fields(".swp .swo .swx ~ .tmp"), hasSuffix)
	if editors || DatabaseOf(c.Path) != c.Path {
		return true
	}
	made := strings.Fields(".log .pid .lock .o .obj .a .so .d .pyc .class .map .tsbuildinfo")
	inBuild := slices.ContainsFunc(strings.Split(DirOf(string(c.Path)), "/"), IsBuild)
	built := inBuild || c.Old.runnable() || slices.ContainsFunc(made, hasSuffix)
	return built && c.IgnoredAs != ""
}
