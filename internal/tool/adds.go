package tool

import (
	"path/filepath"
	"slices"
)

// AddsTo returns the directory outside the project to which a command adds, if it is of that kind: an
// active environment, one of Poetry's, or rustup's toolchains.
func (c Command) AddsTo(env map[string]string, dirs []Dir, packages Packages) (dir string) {
	switch program := filepath.Base(c.Program); {
	case program == "rustup" && slices.Contains(c.Args, "add"):
		// It renames what it has unpacked into a toolchain, which fails across mounts.
		if i := slices.IndexFunc(packages.Roots, func(r SplitRoot) bool { return r.Name == program }); i >= 0 {
			return packages.Roots[i].Path
		}
		return pathOf(dirs, program)
	case !c.Installs():
		return ""
	case c.Toolchain == "conda":
		return env["CONDA_PREFIX"]
	case c.Toolchain != "python" && c.Toolchain != "uv":
		return ""
	case env["VIRTUAL_ENV"] != "":
		return env["VIRTUAL_ENV"]
	case program == "poetry" && pathOf(dirs, poetryName) != "":
		return pathOf(dirs, poetryName)
	}
	return env["CONDA_PREFIX"]
}

func pathOf(dirs []Dir, name string) string {
	if i := slices.IndexFunc(dirs, func(d Dir) bool { return d.Name == name }); i >= 0 {
		return dirs[i].Path
	}
	return ""
}
