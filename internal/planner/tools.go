package planner

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/lend/survey"
	"asb/internal/plan"
	"asb/internal/tool"
)

// showTools shows the user's toolchains, read-only and without their credentials. It returns the
// patterns of where versions of them are mounted in the private home.
func showTools(v *view, tools []tool.Dir, packages tool.Packages) (versions []string) {
	tools = slices.Clone(tools)
	slices.SortStableFunc(tools, func(x, y tool.Dir) int { return cmp.Compare(x.Path, y.Path) })
	for _, dir := range tools {
		v.reveal(dir.Place, "a tool ("+dir.Name+")")
		hideInTool(v, dir.Hidden, dir.Name)
		if m, _ := v.covering(dir.Path); dir.Shims && m.Path == dir.Path && !m.Writable {
			m.Layered, m.Reason = true, "the shims of "+dir.Name+"; changes are gone at exit"
			v.mount(m)
		}
	}
	for _, root := range packages.Roots {
		versions = append(versions, splitRoot(v, root)...)
	}
	for _, secret := range packages.Secrets {
		if _, inView := v.showing(secret.Path); inView && secret.Rest != "" {
			v.generate(secret.Path, secret.Rest, 0o644, "your own, without credentials")
			continue
		}
		for _, path := range v.paths(secret.Path) {
			v.guard(plan.Guard{
				Kind: plan.Hide, Path: path, Sealed: !survey.IsEnvFile(filepath.Base(path)),
				Reason: "credentials beside a tool", Fix: showFlag(secret.Path),
			})
		}
	}
	return versions
}

func hideInTool(v *view, paths []string, tool string) {
	for _, path := range paths {
		if !v.secrecy.Shown(path) {
			v.hide(path, "credentials or a cache of "+tool, showFlag(path))
		}
	}
}

// splitRoot completes the private copy of a version manager's directory, in which the host's
// versions are mounted. At each start they cover whatever a sandbox has left under their names.
func splitRoot(v *view, root tool.SplitRoot) (versions []string) {
	inHome := func(path string) string { return strings.TrimPrefix(path, v.home+"/") }
	v.link(slices.Concat(root.Links, root.Aliases)...)
	v.point(plan.Point{Path: inHome(root.Path)})
	for _, pattern := range root.Versions {
		versions = append(versions, inHome(pattern))
	}
	for _, path := range slices.Sorted(maps.Keys(root.Files)) {
		merge := filepath.Ext(path) == ".toml"
		v.carryFile(plan.Carried{Path: inHome(path), Content: root.Files[path], Merge: merge, Reason: "your own"})
	}
	if len(root.OnPath) > 0 {
		reason := "the programs in " + root.Path
		v.mount(plan.Mount{Kind: plan.Bind, Source: root.Path, Path: programsOf(root), Reason: reason})
	}
	hideInTool(v, root.Hidden, root.Name)
	return versions
}

// programsOf returns where the host's root is shown if PATH leads into it: the private one can be written.
func programsOf(root tool.SplitRoot) string { return filepath.Join(plan.Inside, "tools", root.Name) }

// toolPath returns the host's PATH with the directories that a sandbox can fill moved to its end, so
// that a program left in the private home never takes the place of one of the user's.
func toolPath(v *view, roots []tool.SplitRoot, path string) string {
	var first, last []string
	for _, dir := range filepath.SplitList(path) {
		for _, root := range roots {
			if target, ok := root.OnPath[dir]; ok {
				first = append(first, programsOf(root)+strings.TrimPrefix(target, root.Path))
			}
		}
		if m, _ := v.covering(v.resolved(dir)); m.Private {
			last = append(last, dir)
		} else {
			first = append(first, dir)
		}
	}
	return strings.Join(append(first, last...), ":")
}
