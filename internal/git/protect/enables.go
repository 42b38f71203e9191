package protect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/exposure"
	"asb/internal/lend/held"
	"asb/internal/lend/quarantine"
	"asb/internal/nofollow"
)

// maxEnabled is the most paths that are looked at for one Item.
const maxEnabled = 16 * git.MaxHooks

// showEnabled gives each Item the code that git would run once it is accepted, and that a sandbox
// could have written. It guarantees that an Item is refused if that code cannot all be shown, or is
// no longer what was shown. It does not follow what such code loads in turn.
func showEnabled(list *held.List, changes map[*held.Item]change, home string, history exposure.History) {
	shown := map[string]quarantine.File{} // what other Items may have put in place by then
	for _, item := range list.Items() {
		maps.Copy(shown, item.Files)
		find := func(read func(string) (quarantine.File, error)) *enabled {
			e := &enabled{project: list.Project, home: home, history: history, read: read, coming: item.Files}
			e.by(item.Path, changes[item].added)
			return e
		}
		before := find(func(path string) (quarantine.File, error) { return list.Read(item, path) })
		item.Enables, item.Problem = before.files, cmp.Or(item.Problem, before.err)
		item.Check = func() error {
			now := find(func(path string) (quarantine.File, error) { return quarantine.Read(path, maxScan) })
			for path, f := range now.files {
				if !isAmong(path, f, before.files) && !isAmong(path, f, shown) {
					return fmt.Errorf("%s, which it switches on, has changed since it was shown", path)
				}
			}
			return now.err
		}
	}
}

func isAmong(path string, f quarantine.File, files map[string]quarantine.File) bool {
	other, found := files[path]
	return found && f.Equal(other)
}

// enabled collects the code that one Item switches on.
type enabled struct {
	project, home string
	history       exposure.History
	read          func(path string) (quarantine.File, error)
	coming        map[string]quarantine.File // the Item's own

	files   map[string]quarantine.File
	visited map[[2]string]bool
	err     error
}

// by starts from the settings that are added to the config file at path, and from the Item's files.
func (e *enabled) by(path string, added git.Config) {
	e.files, e.visited = map[string]quarantine.File{}, map[[2]string]bool{}
	if len(added) > 0 {
		e.settings(path, added)
	}
	for path, f := range e.coming {
		dir, name := filepath.Dir(path), filepath.Base(path)
		switch target, points := git.ParseGitFile(f.Data); {
		case f.Link != "":
			e.anything(git.Join(dir, f.Link))
		case name == ".git" && points:
			e.anything(git.Join(dir, target))
		case name == "commondir":
			e.anything(git.Join(dir, git.ParsePointer(f.Data)))
		default: // any file that reads as a config may be an included one
			settings, _ := git.ParseConfig(string(f.Data))
			e.settings(path, settings.Without(git.ReadConfig(path)))
		}
	}
}

// first reports whether a path is new for a purpose, and within the bound.
func (e *enabled) first(path, purpose string) bool {
	if len(e.visited) == maxEnabled {
		e.err = errors.New("it switches on more files than can be shown")
		return false
	}
	seen := e.visited[[2]string{path, purpose}]
	e.visited[[2]string{path, purpose}] = true
	return !seen
}

func (e *enabled) settings(config string, added git.Config) {
	if len(added) == 0 || !e.first(config, "settings") {
		return
	}
	file, err := git.Load(config, e.home, func(path string) git.Config {
		if path == config {
			return added
		}
		e.file(path)
		return git.ReadConfig(fspath.Find(path).Path)
	})
	e.err = cmp.Or(e.err, err)
	gitDir := filepath.Dir(config)
	for _, tree := range e.workTrees(gitDir, added) {
		for _, entry := range file.All().Where(git.Entry.NamesCode) {
			for _, path := range entry.Programs(gitDir, e.home) {
				e.file(git.Join(tree, path))
			}
			if entry.IsHooksPath() && entry.Value != "" {
				for _, dir := range git.Readings(entry.Value, tree, e.home) {
					e.hooks(dir, tree)
				}
			}
		}
	}
}

// workTrees returns the directories from which git may take a relative path in gitDir's settings.
func (e *enabled) workTrees(gitDir string, added git.Config) []string {
	if !git.IsDir(gitDir) {
		return []string{e.project}
	}
	trees := []string{git.WorkTreeOf(gitDir)}
	if own, _ := git.DirOf(e.project); git.CommonDirOf(own) == gitDir {
		trees = append(trees, e.project)
	}
	named := slices.Concat(git.ReadConfig(filepath.Join(gitDir, "config")), added).Get("core.worktree")
	switch {
	case named != "":
		trees = append(trees, fspath.From(gitDir, named))
	case filepath.Base(gitDir) == ".git":
		trees = append(trees, filepath.Dir(gitDir))
	default:
		trees = append(trees, gitDir)
	}
	return slices.Compact(slices.DeleteFunc(trees, func(dir string) bool { return dir == "" }))
}

// anything takes in where a link or a pointer leads: a file, a git directory or a directory of hooks.
func (e *enabled) anything(path string) {
	place := fspath.Find(path)
	switch {
	case !place.Mode.IsDir():
		e.file(path)
	case !git.IsDir(place.Path):
		e.hooks(path, e.project)
	default:
		for _, c := range git.Controls() {
			switch path := filepath.Join(place.Path, c.Path); c.Form {
			case git.Settings:
				e.file(path)
				e.settings(path, git.ReadConfig(fspath.Find(path).Path))
			case git.HookDir:
				e.hooks(path, e.project)
			}
		}
	}
}

// hooks takes in a directory of hooks with their helpers, or the hooks alone where it holds the work tree.
func (e *enabled) hooks(dir, tree string) {
	dir = fspath.Find(dir).Path
	for _, name := range git.HookNames() {
		e.file(filepath.Join(dir, name))
	}
	if fspath.Within(tree, dir) || !e.writable(dir) {
		return
	}
	entries, _ := nofollow.ReadDir(dir)
	for _, entry := range entries {
		if !git.IsSample(entry.Name()) {
			e.file(filepath.Join(dir, entry.Name()))
		}
	}
}

// writable keeps a setting from having a key of the user's printed.
func (e *enabled) writable(path string) bool {
	return fspath.Within(path, e.project) || e.history.EverLent(path)
}

// file takes in a regular file, and each link on the way to it.
func (e *enabled) file(path string) {
	place := fspath.Find(path)
	if !place.Exists || !place.Mode.IsRegular() || !e.first(path, "") {
		return
	}
	for _, step := range place.Way() {
		_, known := e.files[step]
		if _, own := e.coming[step]; own || known || !e.writable(step) {
			continue
		}
		f, err := e.read(step)
		if e.err = cmp.Or(e.err, err); err == nil {
			e.files[step] = f
		}
	}
}
