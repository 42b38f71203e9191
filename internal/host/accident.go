package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/agent"
	"asb/internal/fspath"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/store"
)

// DirectoryVariable holds the directory that the user named with -C, and so does not work in by accident.
const DirectoryVariable = "_ASB_DIRECTORY"

// unfit says why dir must not become a project by accident, or returns "".
func unfit(state store.Dir, dir, home string) string {
	top, _, _ := strings.Cut(strings.TrimPrefix(dir, home+"/"), "/")
	ofPrograms := fspath.Within(dir, home) && (strings.HasPrefix(top, ".") || top == "Library")
	remembered, err := readMemory(state, dir)
	if err == nil && remembered.WorkTree && !ofPrograms { // which spares most starts the look-ups below
		return ""
	}
	// An ordinary project may hold a linked ~/.ssh, which is hidden, or a .venv/bin.
	concerns := func(path string) bool { return path == dir || (ofPrograms && fspath.Within(path, dir)) }
	g := &gatherer{}
	g.Platform, g.State, g.Env = plan.Darwin, state, Variables() // whose list of secrets includes Linux's
	g.read = exposure.NewReader(exposure.Read(state), g.Env)
	g.User = User{UID: os.Getuid(), Home: g.Env["HOME"], RealHome: Place{Path: home}}
	_ = g.secrets() // it cannot fail
	for _, secret := range g.Secrets {
		if fspath.Within(dir, secret.Path) || concerns(secret.Path) {
			return "holds keys, logins or their settings"
		}
	}
	for _, a := range agent.Locate(g.read, nil) {
		if slices.ContainsFunc(a.RealDirs, func(path string) bool { return concerns(g.read.Place(path).Path) }) {
			return "holds an agent's login"
		}
	}
	for _, entry := range filepath.SplitList(g.Env["PATH"]) {
		if filepath.IsAbs(entry) && concerns(g.read.Place(entry).Path) {
			return "holds programs on your PATH"
		}
	}
	if ofPrograms && !hasGit(dir) && manifestsIn(dir) == nil {
		return "may hold a program's logins"
	}
	return ""
}
