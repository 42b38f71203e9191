package tool

import (
	"path"
	"slices"
	"strings"

	"asb/internal/tool/known"
)

// RunsStrangers reports whether c, which argv is, is an agent or any command of a package manager's,
// also in a shell string. Either runs code that the user has not read.
func (c Command) RunsStrangers(argv []string) bool {
	programs := append([]string{c.Program}, argv[:max(0, len(argv)-len(c.Args))]...)
	if slices.Contains(strings.Fields(known.Shells), c.Program) {
		separates := func(r rune) bool { return strings.ContainsRune(";&|(\n", r) }
		for _, command := range strings.FieldsFunc(strings.Join(c.Args[min(1, len(c.Args)):], " "), separates) {
			words := slices.DeleteFunc(strings.Fields(command), func(w string) bool { return strings.Contains(w, "=") })
			programs = append(programs, words[:min(1, len(words))]...)
		}
	}
	return c.Agent != "" || c.Installs() || c.Kind == FetchAndRun || slices.ContainsFunc(programs, isPackageManager)
}

func isPackageManager(name string) bool {
	_, p := known.ProgramNamed(path.Base(name))
	return p != nil && p.Resolves+p.Installs+p.Globals+p.Fetches+p.FetchesNext != ""
}
