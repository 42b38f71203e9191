package tool

import (
	"crypto/sha256"
	"encoding/base64"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/lend/sight"
	"asb/internal/tool/known"
)

const poetryName = "Poetry"

// addPoetry shows the environments that Poetry has made for this project, and no other project's.
func (f *finder) addPoetry() {
	var patterns []string
	for dir := range fspath.Parents(f.Cwd + "/.") {
		if fspath.Within(dir, f.Project) && fspath.Exists(filepath.Join(dir, "pyproject.toml")) {
			sum := sha256.Sum256([]byte(dir)) // as Poetry names them
			patterns = append(patterns, "*-"+base64.URLEncoding.EncodeToString(sum[:])[:8]+"-py*")
		}
	}
	if len(patterns) == 0 {
		return
	}
	root := known.Root{
		Name: poetryName, Env: "POETRY_VIRTUALENVS_PATH", Versions: strings.Join(patterns, " "), Pieces: "envs.toml",
	}
	place, ok := f.Genuine(f.poetryDir())
	if !ok {
		return
	}
	environments := f.Globs(place.Path, root.Versions)
	if len(environments) > 0 && f.splits(root, place) {
		f.addSplitRoot(root, place)
		return
	}
	for _, path := range environments {
		if environment, ok := f.Genuine(path); ok {
			f.add(Dir{Place: environment, Name: poetryName})
		}
	}
}

// poetryDir returns where the user's variables and settings put Poetry's environments.
func (f *finder) poetryDir() string {
	settings, _ := f.ReadOwn(f.InHome(".config/pypoetry/config.toml"), sight.MaxSettings)
	choose := func(variable, key, usual string) string {
		if value := f.Env[variable]; value != "" {
			return value
		}
		if m := regexp.MustCompile(`(?m)^\s*` + key + `\s*=\s*["'](.*)["']`).FindStringSubmatch(settings); m != nil {
			return m[1]
		}
		return usual
	}
	caches := []string{f.InHome("Library/Caches/pypoetry"), f.InHome(".cache/pypoetry")}
	cache := choose("POETRY_CACHE_DIR", "cache-dir", caches[max(0, slices.IndexFunc(caches, fspath.Exists))])
	dir := choose("POETRY_VIRTUALENVS_PATH", `(?:virtualenvs\.)?path`, "{cache-dir}/virtualenvs")
	return f.InHome(strings.TrimPrefix(strings.ReplaceAll(dir, "{cache-dir}", cache), "~/"))
}
