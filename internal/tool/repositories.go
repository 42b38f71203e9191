package tool

import (
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/lend/sight"
	"asb/internal/nofollow"
	"asb/internal/tool/known"
	"asb/internal/tool/registry"
)

// GradleScripts returns the user's scripts that Gradle runs before every build.
func GradleScripts(h sight.Host) (paths []string) {
	for _, pattern := range []string{"init.gradle", "init.gradle.kts", "init.d/*.gradle*"} {
		paths = append(paths, h.Entries(h.Located("GRADLE_USER_HOME", ".gradle"), pattern)...)
	}
	return paths
}

// A Repository is where a build file sends one of the user's logins for Maven or Gradle.
type Repository struct {
	Login, Address string
	File           string
	Doubtful       bool // a sandbox may have written the file
}

// Repositories reads the user's scripts and the project's build files. files is from ReadSettings.
func Repositories(h sight.Host, files map[string]string) (all []Repository) {
	if files[known.MavenSettings]+files[known.GradleProperties] == "" {
		return nil
	}
	paths := GradleScripts(h)
	for _, dir := range slices.Compact([]string{h.Project, h.Cwd}) {
		for _, name := range []string{
			"pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts",
		} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	for _, path := range paths {
		place, genuine := h.Genuine(path)
		data, err := nofollow.ReadFile(place.Path, sight.MaxSettings)
		if err != nil {
			continue
		}
		found := registry.Repositories(files, path, string(data))
		for _, login := range slices.Sorted(maps.Keys(found)) {
			all = append(all, Repository{login, found[login], path, !genuine || h.MayHaveChanged(place.Path)})
		}
	}
	return all
}
