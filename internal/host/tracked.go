package host

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/survey"
	"asb/internal/nofollow"
	"asb/internal/text"
)

// warnOfTracked says that hiding a file does not hide its history.
func (g *gatherer) warnOfTracked() {
	var fresh []string
	for _, path := range g.Hidden {
		pattern := g.HiddenBy[path]
		if pattern != "" && fspath.Within(path, g.Project.Path) &&
			!slices.Contains(g.memory.Told, "hide "+pattern) {
			fresh = append(fresh, g.relative(path))
		}
	}
	if len(fresh) == 0 {
		return
	}
	tracked, _ := git.Tracked(g.Project.Path)
	for _, pattern := range g.HiddenBy {
		g.learn(&g.memory.Told, "hide "+pattern)
	}
	fresh = slices.DeleteFunc(fresh, func(path string) bool {
		_, file := slices.BinarySearch(tracked, path)
		i, _ := slices.BinarySearch(tracked, path+"/")
		return !file && (i == len(tracked) || !fspath.Within(tracked[i], path))
	})
	if len(fresh) > 0 {
		g.warn("hidden, but tracked by git, so `git show` can read what was committed: "+text.Some(fresh),
			"hide the history too: --hide .git")
	}
}

// findTrackedInHidden reads an index only if its work tree has a hidden directory.
func (g *gatherer) findTrackedInHidden() {
	hidden := slices.Clone(g.Hidden)
	for _, secret := range g.Secrets {
		hidden = append(hidden, secret.Path)
	}
	g.TrackedIn = map[string][]string{}
	for _, r := range g.Repositories {
		dirs := slices.DeleteFunc(slices.Clone(hidden),
			func(path string) bool { return !fspath.Within(path, r.WorkTree) || !g.read.Place(path).Mode.IsDir() })
		if len(dirs) == 0 {
			continue
		}
		tracked, _ := git.Tracked(r.WorkTree)
		for _, dir := range dirs {
			prefix := strings.TrimPrefix(dir, r.WorkTree+"/") + "/"
			first, _ := slices.BinarySearch(tracked, prefix)
			for _, path := range tracked[first:min(len(tracked), first+survey.MaxHidden)] {
				if name, ok := strings.CutPrefix(path, prefix); ok && filepath.IsLocal(name) {
					g.TrackedIn[dir] = append(g.TrackedIn[dir], name)
				}
			}
		}
	}
}

// gitHas reports whether the file holds what git has, and so nothing that a command could not read
// anyway. A forged index proves no more, since its writer has to know the content. The digest of
// content that has passed is remembered, which spares later starts the index.
func (g *gatherer) gitHas(path string) (digest string, ok bool) {
	data, err := nofollow.ReadFile(path, maxSettings)
	if err != nil {
		return path, false
	}
	digest = fmt.Sprintf("%x", sha256.Sum256(data))
	if slices.Contains(g.memory.Committed, digest) {
		return digest, true
	}
	ok = g.tracker.Has(path, data)
	if ok {
		g.learn(&g.memory.Committed, digest)
	}
	return digest, ok
}

// trackedAtFirstSight trusts an index that a sandbox could write only where it proves that the
// content is known: a command could add a name, and wait for the user to create the file.
func (g *gatherer) trackedAtFirstSight(path string) bool {
	if tracked := g.tracker.Tracks(path); !tracked || !g.read.EverLent(path) {
		return tracked
	}
	_, ok := g.gitHas(path)
	return ok
}

// teamConfig finds out whether git may have to write the project's config: it is tracked, or absent
// and perhaps on another branch.
func (g *gatherer) teamConfig() error {
	path := filepath.Join(g.Project.Path, config.ProjectFile)
	if !hasGit(g.Project.Path) {
		return nil
	}
	g.TeamConfig = !fspath.Exists(path) || g.memory.TeamConfig
	if g.TeamConfig {
		return nil
	}
	if g.tracker.Tracks(path) {
		g.TeamConfig, g.memory.TeamConfig, g.stale = true, true, true
	}
	return nil
}
