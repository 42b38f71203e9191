package protect

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/nofollow"
)

// This file goes where git goes: from a work tree to its git directory, and from the index there to
// further work trees. Each step either ends in a directory that the scan checks, or is a control file.

// leadsPlainly reports whether target, taken from dir, is a place in a writable root that only that
// spelling reaches: by no link, and through no directory that could become one.
func (s *scan) leadsPlainly(dir, target string) bool {
	path, trimmed := fspath.From(dir, target), strings.TrimSuffix(strings.TrimPrefix(target, "./"), "/")
	if s.root(path) == "" || len(path) > maxPath || filepath.Clean(trimmed) != trimmed ||
		strings.ContainsRune(target, 0) {
		return false
	}
	st, err := s.stat(path)
	link, _ := s.firstLink(path)
	return link == "" && (st.Mode != 0 || nofollow.Absent(err))
}

// firstLink returns the first link on the way to a path in a writable root.
func (s *scan) firstLink(path string) (link, target string) {
	st, err := s.stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && s.root(filepath.Dir(path)) != "" {
		return s.firstLink(filepath.Dir(path))
	}
	if !st.IsLink() {
		return "", ""
	}
	target, _ = nofollow.Readlink(path)
	return path, target
}

// follow notes a pointer, and returns where it leads.
func (s *scan) follow(path string, e entry, dir, target string) string {
	as := control
	if s.leadsPlainly(dir, target) {
		as = pointer
	}
	e.Target = fspath.Find(git.Join(dir, target)).Path
	s.note(path, e, as)
	return e.Target
}

// reach returns where a path leads. Each link on the way is a pointer.
func (s *scan) reach(path string) string {
	for hops := 0; hops < 64 && s.root(path) != "" && len(path) < unix.PathMax; hops++ {
		link, target := s.firstLink(path)
		if link == "" {
			break
		}
		path = s.follow(link, s.peek(link), filepath.Dir(link), target) + strings.TrimPrefix(path, link)
	}
	return path
}

func (s *scan) workTree(dir string) {
	if len(dir) >= unix.PathMax || !s.first(dir, "work tree") {
		return
	}
	dotGit := s.reach(filepath.Join(dir, ".git"))
	switch kind := s.kind(dotGit); {
	case s.root(dotGit) == "":
	case kind == unix.S_IFDIR:
		s.repository(dotGit, dir)
	case kind == unix.S_IFREG:
		e := s.peek(dotGit)
		target, points := git.ParseGitFile(e.Data)
		if points {
			s.repository(s.follow(dotGit, e, dir, target), dir)
		} else if e.Unread {
			s.note(dotGit, e, control)
		}
	}
	if s.isGitDir(dir) {
		s.gitDir(dir)
	}
}

func (s *scan) commonDir(gitDir string) string {
	named := git.ParsePointer(s.found[filepath.Join(gitDir, "commondir")].Data)
	if named == "" {
		return gitDir
	}
	return s.reach(fspath.From(gitDir, named))
}

// repository checks a git directory as git would use it from a work tree, or with none from the one
// that its config names.
func (s *scan) repository(gitDir, tree string) {
	s.gitDir(gitDir)
	if len(gitDir) > maxPath || len(tree) >= unix.PathMax || !s.first(gitDir, "from "+tree) {
		return
	}
	shared, own := filepath.Join(s.commonDir(gitDir), "config"), filepath.Join(gitDir, "config.worktree")
	for _, path := range []string{shared, own} {
		if named := s.layout(path).Get("core.worktree"); named != "" && tree == "" {
			s.repository(gitDir, s.reach(fspath.From(gitDir, named)))
		}
	}
	s.index(gitDir, tree, s.layout(shared), s.layout(own))
	if s.root(tree) != "" {
		// A planted commondir may be in the way of the first, until this look moves it out.
		for _, path := range slices.Compact([]string{filepath.Join(gitDir, "config"), shared, own}) {
			s.uses[path] = append(s.uses[path], use{gitDir, tree})
		}
		user, _ := git.ParseConfig(s.Git.UserConfig)
		s.programs(gitDir, tree, slices.Concat(user, s.usersOwn(shared), s.usersOwn(own)))
	}
}

// layout returns the settings of a config file that say where the work tree is and how the index is
// read. Many work trees can share the file, so it is parsed once, and little of it is kept.
func (s *scan) layout(path string) git.Config {
	layout, known := s.parsed[path]
	if e, found := s.found[path]; found && !known {
		config, _ := git.ParseConfig(string(e.Data))
		for _, key := range []string{"core.worktree", "core.sparsecheckout", "extensions.objectformat"} {
			section, name, _ := strings.Cut(key, ".")
			if values := config.All(key); len(values) > 0 {
				layout = append(layout, git.Entry{Section: section, Name: name, Value: values[len(values)-1]})
			}
		}
		s.parsed[path] = layout
	}
	return layout
}

// usersOwn returns the settings that name code in a config file as the user left it, and in all that
// it may include. It notes each included file.
func (s *scan) usersOwn(config string) git.Config {
	if code, known := s.code[config]; known {
		return code
	}
	if s.root(config) != "" && s.found[config].Mode == 0 && s.Controls[config].Mode == 0 {
		return nil
	}
	file, _ := git.Load(config, s.Git.Home, func(path string) git.Config {
		if path != config {
			s.program(path, control)
		}
		return s.usersSettings(path)
	})
	s.code[config] = file.All().Where(git.Entry.NamesCode)
	return s.code[config]
}

// usersSettings returns the settings that the user left in one file, or behind the user's link.
func (s *scan) usersSettings(path string) git.Config {
	users := s.Controls
	if s.trusting {
		users = s.found
	}
	if users[path].Data == nil {
		path = fspath.Find(path).Path
	}
	if s.root(path) == "" {
		return git.ReadConfig(path) // the command cannot write it
	}
	settings, _ := git.ParseConfig(string(users[path].Data))
	return settings
}

// programs notes what the user's settings have git run in a work tree.
func (s *scan) programs(gitDir, tree string, config git.Config) {
	for _, e := range config {
		as := control
		if e.Section == "alias" {
			as = announced
		}
		for _, path := range e.Programs(gitDir, s.Git.Home) {
			s.program(fspath.From(tree, path), as)
		}
		if e.IsHooksPath() && e.Value != "" {
			for _, dir := range git.Readings(e.Value, tree, s.Git.Home) {
				s.sharedHooks(dir, tree)
			}
		}
	}
}

// sharedHooks notes the hooks in a directory that core.hooksPath names.
func (s *scan) sharedHooks(dir, tree string) {
	s.program(dir, control) // for the links on the way
	dir = fspath.Find(dir).Path
	switch {
	case s.root(dir) == "":
	case fspath.Within(tree, dir):
		for _, name := range git.HookNames() {
			s.hook(filepath.Join(dir, name), sharedHook)
		}
	case s.first(dir, "hooks"):
		s.hooks(dir, sharedHook)
	}
}
