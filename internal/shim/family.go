package shim

import (
	"os"
	"path"
	"slices"
	"strings"

	"asb/internal/store"
	"asb/internal/tool/known"
)

// WithFamilies returns the names, each followed by the other programs on PATH that are the same tool.
func WithFamilies(state store.Dir, names []string) (all []string) {
	var installed []string
	for _, dir := range withoutShims(state) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			installed = append(installed, entry.Name())
		}
	}
	slices.Sort(installed)
	for _, name := range names {
		for _, other := range append([]string{name}, Family(name, installed)...) {
			if !slices.Contains(all, other) && (other == name || program(state, other) != "") {
				all = append(all, other)
			}
		}
	}
	return all
}

// Family returns those of the commands that start the same tool as name does, such as npx for npm.
func Family(name string, commands []string) (family []string) {
	_, row := known.ProgramNamed(name)
	if row == nil {
		return nil
	}
	for _, command := range commands {
		// python3-config is no python.
		if !validName(command) || strings.Contains(command, "-") {
			continue
		}
		if slices.ContainsFunc(strings.Fields(row.Names+" "+row.Family), func(pattern string) bool {
			fits, _ := path.Match(pattern, command)
			return fits
		}) {
			family = append(family, command)
		}
	}
	return family
}
