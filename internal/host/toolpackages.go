package host

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/nofollow"
	"asb/internal/tool"
)

// Packages is where package managers and version managers keep things, and what they must not show.
type Packages struct {
	Roots       []SplitRoot
	Secrets     []ToolSecret
	PnpmStore   string // where pnpm has it for this project, unless its settings say otherwise
	PlugAndPlay bool   // Yarn leaves the project's packages in its cache, and records their paths
}

// pnpmStore follows pnpm, which wants its store on the project's file system.
func (g *gatherer) pnpmStore() string {
	top, own := g.Project.Path, device(g.Project.Path)
	if own != device(g.User.Home) {
		for dir := range fspath.Parents(g.Project.Path) {
			if device(dir) == own && unix.Access(dir, unix.W_OK) == nil {
				top = dir
			}
		}
	}
	switch {
	case top != g.Project.Path:
		return filepath.Join(top, ".pnpm-store")
	case filepath.IsAbs(g.Env["PNPM_HOME"]):
		return filepath.Join(g.Env["PNPM_HOME"], "store")
	}
	return g.read.InHome(".local/share/pnpm/store")
}

func device(path string) uint64 {
	var st syscall.Stat_t
	_ = syscall.Stat(path, &st) // 0 is no device
	return uint64(st.Dev)       //nolint:unconvert // it is narrower on macOS
}

// yarnDirs returns where the project may have Yarn's files.
func (g *gatherer) yarnDirs() []string {
	return slices.Compact([]string{g.Project.Cwd, g.Project.Path})
}

// plugAndPlay reads files that a sandbox can write, and decides no more than a variable of Yarn's.
func (g *gatherer) plugAndPlay() bool {
	return slices.ContainsFunc(g.yarnDirs(), func(dir string) bool {
		if fspath.Exists(filepath.Join(dir, ".pnp.cjs")) {
			return true
		}
		if fspath.Exists(filepath.Join(dir, "node_modules")) {
			return false
		}
		settings, err := nofollow.ReadFile(filepath.Join(dir, ".yarnrc.yml"), maxSettings)
		manifest, _ := nofollow.ReadFile(filepath.Join(dir, "package.json"), maxSettings)
		yarn := err == nil || fspath.Exists(filepath.Join(dir, "yarn.lock")) ||
			strings.Contains(string(manifest), `"yarn@`)
		_, linker, named := strings.Cut("\n"+string(settings), "\nnodeLinker:")
		linker, _, _ = strings.Cut(linker, "\n")
		return yarn && (!named || strings.Trim(linker, " \r\"'") == "pnp")
	})
}

// addYarnCache shows Yarn's cache to a project that was installed from it outside. A map that a
// sandbox may have written does not count, as the cache holds other projects' packages too.
func (g *gatherer) addYarnCache() {
	installed := slices.ContainsFunc(g.yarnDirs(), func(dir string) bool {
		path := filepath.Join(dir, ".pnp.cjs")
		return fspath.Exists(path) && !g.read.MayHaveChanged(path)
	})
	if !installed {
		return
	}
	global := filepath.Join(g.User.Home, ".yarn/berry")
	if filepath.IsAbs(g.Env["XDG_DATA_HOME"]) {
		global = g.read.InHome(".local/share/yarn/berry")
	}
	g.addToolRoot(tool.Root{Name: "Yarn's cache", Env: "YARN_GLOBAL_FOLDER", Paths: global, Parts: "cache"})
}
