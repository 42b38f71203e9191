package host

import (
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/nofollow"
	"asb/internal/plan"
)

// gitPrograms finds what git runs in a repository. config has every entry that may come to hold.
func (g *gatherer) gitPrograms(r *Repository, hooksPath string, config git.Config) {
	dir := filepath.Join(r.CommonDir, "hooks")
	g.hooks(r, dir)
	if hooksPath != "" {
		dir = g.read.Expand(r.WorkTree, hooksPath)
		g.hooks(r, dir)
	}
	r.HooksDir = g.read.Place(dir)
	r.PrePush = g.read.Place(filepath.Join(dir, "pre-push")).Exists
	for _, e := range config.Where(func(e git.Entry) bool { return e.Section != "alias" }) {
		for _, path := range e.Programs(r.GitDir, g.User.Home) {
			place := g.read.Place(fspath.From(r.WorkTree, path))
			if place.Exists && place.Mode.IsRegular() {
				r.Controls = append(r.Controls, place)
			}
		}
	}
	installs := func(name string) bool { return fspath.Exists(filepath.Join(r.WorkTree, name)) }
	if g.Platform == plan.Darwin &&
		slices.ContainsFunc([]string{".husky", "lefthook.yml", ".pre-commit-config.yaml"}, installs) {
		g.once(
			"hooks",
			"on macOS git's config and hooks are read-only inside, so husky, lefthook and pre-commit cannot install theirs",
			"install them outside; inside, set HUSKY=0",
		)
	}
}

// hooks decides how a hooks directory is protected. One that git tracks, or may once it exists, has
// to take a checkout's writes.
func (g *gatherer) hooks(r *Repository, dir string) {
	place := g.read.Place(dir)
	inTree := fspath.Within(place.Path, r.WorkTree) && !fspath.Within(place.Path, r.CommonDir)
	switch {
	case !fspath.WithinAny(place.Path, g.Writable) && !fspath.Within(place.Path, r.CommonDir):
		r.Controls = append(r.Controls, Place{Links: place.Links})
	case slices.ContainsFunc(g.Writable, func(root string) bool { return fspath.Within(root, place.Path) }):
		for _, name := range git.HookNames() { // the whole project cannot be made read-only
			r.Controls = append(r.Controls, g.read.Place(filepath.Join(dir, name)))
		}
		return
	case inTree && (tracks(r.WorkTree, place.Path) || !place.Exists && filepath.Base(dir) != "_"):
		r.Announced, r.Controls = append(r.Announced, place.Path), append(r.Controls, Place{Links: place.Links})
	case g.copyable(place):
		r.Hooks = append(r.Hooks, place)
	default:
		r.Controls = append(r.Controls, place)
	}
	for name, target := range g.linkedHooks(place) {
		if !git.RunsOnReading(name) && tracks(r.WorkTree, target.Path) {
			r.Announced = append(r.Announced, target.Path)
		} else {
			r.Controls = append(r.Controls, target)
		}
	}
}

// linkedHooks yields the hooks that are links, in order, with where each leads.
func (g *gatherer) linkedHooks(dir Place) iter.Seq2[string, Place] {
	return func(yield func(string, Place) bool) {
		all := names(dir.Path)
		for _, name := range all[:min(len(all), git.MaxHooks)] {
			if strings.HasSuffix(name, ".sample") {
				continue
			}
			target := g.read.Place(filepath.Join(dir.Path, name))
			if len(target.Links) > 0 && !target.Mode.IsDir() && !yield(name, target) {
				return
			}
		}
	}
}

// tracks reports whether git tracks path, or a file under it.
func tracks(workTree, path string) (found bool) {
	name, within := strings.CutPrefix(path, workTree+"/")
	if within && !fspath.Within(name, ".git") {
		_ = git.WalkIndex(workTree, func(e git.IndexEntry, _ git.Config) { found = found || fspath.Within(e.Path, name) })
	}
	return found
}

// copyable reports whether a hooks directory is small enough to copy at each start, and has no secret.
func (g *gatherer) copyable(dir Place) bool {
	if !dir.Exists {
		return g.read.Place(filepath.Dir(dir.Path)).Mode.IsDir()
	}
	files, size := 0, int64(0)
	return dir.Mode.IsDir() && filepath.WalkDir(dir.Path, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".sample") {
			return err
		}
		st, _ := nofollow.Lstat(path)
		files, size = files+1, size+st.Size
		if files > git.MaxHooks || size > git.MaxConfig || g.withheld(path) {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// globalHooks finds the hooks that the user's own config names, outside what the command can write.
func (g *gatherer) globalHooks() {
	show := func(path string) (Place, bool) {
		place, ok := g.read.Genuine(path)
		ok = ok && !fspath.WithinAny(place.Path, g.Writable) && !g.withheld(place.Path) &&
			!fspath.Within(g.User.RealHome.Path, place.Path)
		if ok {
			g.UserGit.Shown = append(g.UserGit.Shown, place)
		}
		return place, ok
	}
	for _, e := range g.GitConfig.Where(func(e git.Entry) bool { return e.Section == "hook" }) {
		for _, path := range e.Programs("", g.User.Home) {
			if filepath.IsAbs(path) && g.read.Place(path).Mode.IsRegular() {
				show(path)
			}
		}
	}
	named := g.GitConfig.Get("core.hookspath")
	if !filepath.IsAbs(named) && !strings.HasPrefix(named, "~/") {
		return
	}
	dir, ok := show(g.read.Expand("", named))
	if !ok {
		return
	}
	for name := range g.linkedHooks(dir) {
		show(filepath.Join(dir.Path, name))
	}
	if g.copyable(dir) {
		g.UserGit.Hooks = dir.Path
	}
}

// alternates returns the directories from which a repository borrows objects.
func (g *gatherer) alternates(objects string, depth int) (dirs []string) {
	data, _ := nofollow.ReadFile(filepath.Join(objects, "info/alternates"), 8192)
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\n")
		if line != "" && line[0] != '#' && depth > 0 && len(dirs) < 8 {
			dir := g.read.Place(fspath.From(objects, line)).Path
			dirs = slices.Concat(dirs, []string{dir}, g.alternates(dir, depth-1))
		}
	}
	return dirs
}
