package gather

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

// programs finds what git runs in a repository. all has every entry that may come to hold.
func (g *gatherer) programs(r *Repository, effective, all git.Config) {
	dir := filepath.Join(r.CommonDir, "hooks")
	g.hooks(r, dir)
	if named := effective.Path("core.hookspath", r.WorkTree, g.Read.Home); named != "" {
		dir = named
		g.hooks(r, dir)
	}
	r.HooksDir = g.Read.Place(dir)
	for _, name := range names(r.HooksDir.Path) {
		if slices.Contains(git.HookNames(), name) && g.Read.Place(filepath.Join(dir, name)).Mode&0o111 != 0 {
			r.HookNames = append(r.HookNames, name)
		}
	}
	r.PrePush = g.Read.Place(filepath.Join(dir, "pre-push")).Exists
	for _, e := range all.Where(func(e git.Entry) bool { return e.Section != "alias" }) {
		for _, path := range e.Programs(r.GitDir, g.Read.Home) {
			place := g.Read.Place(fspath.From(r.WorkTree, path))
			if place.Exists && place.Mode.IsRegular() {
				r.Controls = append(r.Controls, place)
			}
		}
	}
	has := func(name string) bool { return fspath.Exists(filepath.Join(r.WorkTree, name)) }
	if g.Platform == plan.Darwin && (has(".husky") || has("lefthook.yml") || has(".pre-commit-config.yaml")) {
		g.HookManager = true
	}
}

// hooks decides how a hooks directory is protected. One that git tracks, or may once it exists, has
// to take a checkout's writes.
func (g *gatherer) hooks(r *Repository, dir string) {
	place := g.Read.Place(dir)
	inTree := fspath.Within(place.Path, r.WorkTree) && !fspath.Within(place.Path, r.CommonDir)
	mayBeCheckedOut := !place.Exists && filepath.Base(dir) != "_"
	switch {
	case !fspath.WithinAny(place.Path, g.Writable) && !fspath.Within(place.Path, r.CommonDir):
		r.Controls = append(r.Controls, fspath.Place{Links: place.Links})
	case slices.ContainsFunc(g.Writable, func(root string) bool { return fspath.Within(root, place.Path) }):
		for _, name := range git.HookNames() { // the whole project cannot be made read-only
			r.Controls = append(r.Controls, g.Read.Place(filepath.Join(dir, name)))
		}
		return
	case inTree && (mayBeCheckedOut || g.tracks(r.WorkTree, place.Path)):
		r.Announced = append(r.Announced, place.Path)
		r.Controls = append(r.Controls, fspath.Place{Links: place.Links})
	case g.copyable(place):
		r.Hooks = append(r.Hooks, place)
	default:
		r.Controls = append(r.Controls, place)
	}
	for name, target := range g.linkedHooks(place) {
		if !git.RunsOnReading(name) && g.tracks(r.WorkTree, target.Path) {
			r.Announced = append(r.Announced, target.Path)
		} else {
			r.Controls = append(r.Controls, target)
		}
	}
}

// linkedHooks yields the hooks that are links, in order, with where each leads.
func (h Host) linkedHooks(dir fspath.Place) iter.Seq2[string, fspath.Place] {
	return func(yield func(string, fspath.Place) bool) {
		all := names(dir.Path)
		for _, name := range all[:min(len(all), git.MaxHooks)] {
			if git.IsSample(name) {
				continue
			}
			target := h.Read.Place(filepath.Join(dir.Path, name))
			if len(target.Links) > 0 && !target.Mode.IsDir() && !yield(name, target) {
				return
			}
		}
	}
}

// tracks reports whether git tracks path, or a file under it.
func (g *gatherer) tracks(workTree, path string) bool {
	name, within := strings.CutPrefix(path, workTree+"/")
	if !within || fspath.Within(name, ".git") {
		return false
	}
	tracked, known := g.tracked[workTree]
	if !known {
		tracked, _ = git.Tracked(workTree) // an index that cannot be read tracks nothing
		g.tracked[workTree] = tracked
	}
	return slices.ContainsFunc(tracked, func(file string) bool { return fspath.Within(file, name) })
}

// copyable reports whether a hooks directory is small enough to copy at each start, and has no secret.
func (h Host) copyable(dir fspath.Place) bool {
	if !dir.Exists {
		return h.Read.Place(filepath.Dir(dir.Path)).Mode.IsDir()
	}
	files, size := 0, int64(0)
	return dir.Mode.IsDir() && filepath.WalkDir(dir.Path, func(path string, _ fs.DirEntry, err error) error {
		if git.IsSample(path) {
			return err
		}
		st, _ := nofollow.Lstat(path)
		files, size = files+1, size+st.Size
		if files > git.MaxHooks || size > git.MaxConfig || h.Withheld(path) {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}

// globalHooks finds the hooks that the user's own config names, outside what the command can write.
// private is their directory, if the sandbox can have a copy of it.
func (h Host) globalHooks(config git.Config) (shown []fspath.Place, private string) {
	show := func(path string) (fspath.Place, bool) {
		place, ok := h.Read.Genuine(path)
		ok = ok && !fspath.WithinAny(place.Path, h.Writable) && !h.Withheld(place.Path) &&
			!fspath.Within(h.RealHome, place.Path)
		if ok {
			shown = append(shown, place)
		}
		return place, ok
	}
	for _, e := range config.Where(func(e git.Entry) bool { return e.Section == "hook" }) {
		for _, path := range e.Programs("", h.Read.Home) {
			if filepath.IsAbs(path) && h.Read.Place(path).Mode.IsRegular() {
				show(path)
			}
		}
	}
	named := strings.TrimPrefix(config.Get("core.hookspath"), git.Optional)
	if !filepath.IsAbs(named) && !strings.HasPrefix(named, "~") {
		return shown, ""
	}
	dir, ok := show(git.Expand(named, "", h.Read.Home))
	if !ok {
		return shown, ""
	}
	for name := range h.linkedHooks(dir) {
		show(filepath.Join(dir.Path, name))
	}
	if !h.copyable(dir) {
		return shown, ""
	}
	return shown, dir.Path
}

// templateHooks returns the hooks of init.templateDir that no sandbox may have written, less those that git
// runs when it only reads a repository.
func (h Host) templateHooks(config git.Config) map[string]string {
	dir := config.Path("init.templatedir", "/", h.Read.Home)
	if dir == "" {
		return nil
	}
	hooks := map[string]string{}
	for _, name := range git.HookNames() {
		if content, own := h.ReadOwn(filepath.Join(dir, "hooks", name)); own && !git.RunsOnReading(name) {
			hooks[name] = content
		}
	}
	return hooks
}
