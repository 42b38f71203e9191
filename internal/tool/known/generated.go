package known

// Caches returns the names of directories in a project in which tools keep what only saves them time.
func Caches() []string {
	return []string{
		".cache", ".angular", ".astro", ".docusaurus", ".expo", ".next", ".nuxt", ".nx", ".parcel-cache", ".pnpm-store",
		".svelte-kit", ".turbo", ".vite", ".nyc_output", ".hypothesis", ".nox", ".pixi", ".dart_tool", ".stack-work",
		".zig-cache", ".ccls-cache", ".direnv", ".terragrunt-cache", "DerivedData",
		".wxt", ".react-router", ".contentlayer",
	}
}

// CacheMarks returns the files that show a directory of any name to be a cache or an environment.
func CacheMarks() []string { return []string{"CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"} }

// Builds returns the names of directories that, where git ignores them, usually hold what a build made.
func Builds() []string {
	return []string{
		"dist", "build", "_build", ".build", "out", ".output", "lib", "bin", "obj", "target", "coverage", "htmlcov",
		"_site", "storybook-static", "test-results", "playwright-report", "zig-out", "dist-newstyle",
		"generated", "__generated__", "esm", "cjs",
	}
}
