package protect

import (
	"path/filepath"
	"sync"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/lend/exposure"
	"asb/internal/nofollow"
	"asb/internal/store"
)

// A look can come to a file that the first one did not, and that is the user's all the same. This
// file recognises those, so that they stay. Age alone does not do: a hostile package may have brought
// a config long ago, which a command only has to rename into git's way.

// recogniseUsers adds to the user's control files those of a repository that was renamed, and those
// of one that the first look did not reach.
func (s *scan) recogniseUsers() {
	homes := sync.OnceValue(s.configsByDir)
	for path, now := range s.found {
		if _, known := s.Controls[path]; !known && now.Dir != 0 && homes()[now.Dir] != "" {
			s.followRename(homes()[now.Dir], path)
		}
	}
	history := exposure.Read(store.Dir(s.Lent.State))
	for path, now := range s.found {
		_, known := s.Controls[path]
		if known || now.Role == pointer || now.changed >= s.Began || !s.stoodInGitDir(path, history) {
			continue
		}
		s.Controls[path], s.learnt = now, true
		if settings, _ := git.ParseConfig(string(now.Data)); isConfig(path) {
			s.adoptNamed(path, settings)
		}
	}
}

// configsByDir returns the user's config files by the inodes of their directories.
func (w *Watcher) configsByDir() map[uint64]string {
	configs := map[uint64]string{}
	for path, e := range w.Controls {
		if e.Dir != 0 {
			configs[e.Dir] = path
		}
	}
	return configs
}

// followRename has what the user had in a repository go with it, from the config at former to that
// at path. It gives a command nothing new: the files are judged against the user's, and whatever they
// name from their new place is judged too.
func (s *scan) followRename(former, path string) {
	from, to, users := filepath.Dir(former), filepath.Dir(path), s.Controls[former]
	if st, err := nofollow.Lstat(from); users.Dir == 0 || (err == nil && st.Inode == users.Dir) {
		return
	}
	settings, _ := git.ParseConfig(string(users.Data))
	if named := settings.Get("core.worktree"); named != "" && !s.canBeWorkTree(to, named) {
		return
	}
	if filepath.Base(from) == ".git" && filepath.Base(to) == ".git" && !fspath.Exists(filepath.Dir(from)) {
		from, to = filepath.Dir(from), filepath.Dir(to)
	}
	s.Controls = fspath.MoveKeys(fspath.Moves{from: to}, s.Controls)
	s.learnt = true
}

// stoodInGitDir reports whether path has been in a .git, as it is, since before any sandbox could
// have changed it. Git checks out no .git, and a rename changes the times of a directory and its parent.
func (s *scan) stoodInGitDir(path string, history exposure.History) bool {
	if history.MayHaveChanged(path) {
		return false
	}
	for ; filepath.Base(path) != ".git"; path = filepath.Dir(path) {
		dir := filepath.Dir(path)
		if s.root(dir) == "" || (history.MayHaveChanged(dir) && history.MayHaveChanged(filepath.Dir(dir))) {
			return false
		}
	}
	return true
}

// adoptNamed takes for the user's the files that settings of the user's name for the first time, if
// they have not changed since the sandbox began. The settings are in the file config.
func (s *scan) adoptNamed(config string, settings git.Config) {
	named := s.newScan(true)
	file, _ := git.Load(config, s.Git.Home, func(path string) git.Config {
		if path == config {
			return settings
		}
		if named.program(path, control); named.found[fspath.Find(path).Path].changed >= s.Began {
			return nil
		}
		return named.usersSettings(path)
	})
	for _, use := range s.uses[config] {
		named.programs(use.gitDir, use.tree, file.All().Where(git.Entry.NamesCode))
	}
	for _, e := range named.found {
		if e.Link != "" && e.changed >= s.Began {
			return // a command may have chosen where the settings lead
		}
	}
	for path, e := range named.found {
		if before, known := s.Controls[path]; e.changed < s.Began && (!known || e.Role < before.Role) {
			s.Controls[path] = e
		}
	}
	s.learnt = true
}
