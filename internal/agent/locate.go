// Package agent finds what the user has of a coding agent on the host, and takes the credentials out of
// its settings. The table of agents is in the package known.
package agent

import (
	"path/filepath"
	"strings"

	"asb/internal/agent/known"
	"asb/internal/fspath"
	"asb/internal/lend/exposure"
)

// Locate returns every agent, built-in or defined, with the directories in which the user really has it.
func Locate(read exposure.Reader, defined []known.Agent) known.Set {
	all := known.With(defined)
	for i, a := range all {
		for _, dir := range a.Dirs {
			all[i].RealDirs = append(all[i].RealDirs, RealPath(read, a, dir))
		}
	}
	return all
}

// RealPath returns where the user has a file that the agent's row names.
func RealPath(read exposure.Reader, a known.Agent, path string) string {
	dir, home := read.Env[a.DirEnv], read.Env[a.HomeEnv]
	inDir := fspath.Within(path, a.Dirs[0])
	switch {
	case inDir && filepath.IsAbs(dir):
		return filepath.Join(dir, strings.TrimPrefix(path, a.Dirs[0]))
	case inDir && filepath.IsAbs(home):
		return filepath.Join(home, path)
	case filepath.IsAbs(dir) && fspath.Exists(filepath.Join(dir, path)): // what lay beside it has moved into it
		return filepath.Join(dir, path)
	}
	return read.InHome(path)
}
