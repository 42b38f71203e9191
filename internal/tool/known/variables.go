package known

import "strings"

// Managed returns the variables that say where a tool's directories, settings and mirrors are. A sandbox has
// those elsewhere or in another form, so it gets them only as asb sets them.
func Managed() (names []string) {
	for _, t := range All() {
		names = append(names, strings.Fields(t.MirrorVariables+" "+t.RootsVariables)...)
		for _, root := range t.Roots {
			names = append(names, root.Env)
		}
		for _, file := range t.Settings {
			for _, source := range file.From {
				if !source.Active {
					names = append(names, source.Env)
				}
			}
		}
	}
	return names
}
