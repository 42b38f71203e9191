package tool

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// Packages is where package managers and version managers keep things, and what they must not show.
type Packages struct {
	Repositories map[string]string // the address for each login of Maven and Gradle that a build file gives

	Roots       []SplitRoot
	Secrets     []Secret
	PnpmStore   string // where pnpm has it for this project, unless its settings say otherwise
	PlugAndPlay bool   // Yarn leaves the project's packages in its cache, and records their paths

	Sharing    Sharing             // for a command with a home of its own
	Additions  []registry.Addition // what holds back young releases
	Publishing []string            // the npm packages that the command publishes
}

// pnpmStore follows pnpm, which wants its store on the project's file system.
func (f *finder) pnpmStore() string {
	top, own := f.Project, device(f.Project)
	if own != device(f.Home) {
		for dir := range fspath.Parents(f.Project) {
			if device(dir) == own && unix.Access(dir, unix.W_OK) == nil {
				top = dir
			}
		}
	}
	switch {
	case top != f.Project:
		return filepath.Join(top, ".pnpm-store")
	case filepath.IsAbs(f.Env["PNPM_HOME"]):
		return filepath.Join(f.Env["PNPM_HOME"], "store")
	}
	return f.InHome(".local/share/pnpm/store")
}

func device(path string) uint64 {
	var st syscall.Stat_t
	_ = syscall.Stat(path, &st) // 0 is no device
	return uint64(st.Dev)       //nolint:unconvert // it is narrower on macOS
}

// yarnDirs returns where the project may have Yarn's files.
func (f *finder) yarnDirs() []string {
	return slices.Compact([]string{f.Cwd, f.Project})
}

// plugAndPlay reads files that a sandbox can write, and decides no more than a variable of Yarn's.
func (f *finder) plugAndPlay() bool {
	return slices.ContainsFunc(f.yarnDirs(), func(dir string) bool {
		if fspath.Exists(filepath.Join(dir, ".pnp.cjs")) {
			return true
		}
		if fspath.Exists(filepath.Join(dir, "node_modules")) {
			return false
		}
		settings, err := nofollow.ReadFile(filepath.Join(dir, ".yarnrc.yml"), sight.MaxSettings)
		manifest, _ := nofollow.ReadFile(filepath.Join(dir, "package.json"), sight.MaxSettings)
		yarn := err == nil || fspath.Exists(filepath.Join(dir, "yarn.lock")) ||
			strings.Contains(string(manifest), `"yarn@`)
		_, linker, named := strings.Cut("\n"+string(settings), "\nnodeLinker:")
		linker, _, _ = strings.Cut(linker, "\n")
		return yarn && (!named || strings.Trim(linker, " \r\"'") == "pnp")
	})
}

// addYarnCache shows Yarn's cache to a project that was installed from it outside. A map that a
// sandbox may have written does not count, as the cache holds other projects' packages too.
func (f *finder) addYarnCache() {
	installed := slices.ContainsFunc(f.yarnDirs(), func(dir string) bool {
		path := filepath.Join(dir, ".pnp.cjs")
		return fspath.Exists(path) && !f.MayHaveChanged(path)
	})
	if !installed {
		return
	}
	global := filepath.Join(f.Home, ".yarn/berry")
	if filepath.IsAbs(f.Env["XDG_DATA_HOME"]) {
		global = f.InHome(".local/share/yarn/berry")
	}
	f.addRoot(known.Root{Name: "Yarn's cache", Env: "YARN_GLOBAL_FOLDER", Paths: global, Parts: "cache"})
}
