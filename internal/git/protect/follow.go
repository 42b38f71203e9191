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

const maxIncludeDepth = 10 // as in git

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
	if !filepath.IsAbs(target) {
		target = dir + "/" + target
	}
	e.Target = fspath.Find(target).Path
	s.note(path, e, as)
	return e.Target
}

// reach returns where a path leads. Each link on the way is a pointer.
func (s *scan) reach(path string) string {
	for hops := 0; hops < 64 && s.root(path) != ""; hops++ {
		link, target := s.firstLink(path)
		if link == "" {
			break
		}
		path = s.follow(link, s.peek(link), filepath.Dir(link), target) + strings.TrimPrefix(path, link)
	}
	return path
}

func (s *scan) workTree(dir string) {
	if !s.first(dir, "work tree") {
		return
	}
	dotGit := s.reach(filepath.Join(dir, ".git"))
	switch kind := s.kind(dotGit); {
	case s.root(dotGit) == "":
	case kind == unix.S_IFDIR:
		s.repository(dotGit, dir)
	case kind == unix.S_IFREG:
		e := s.peek(dotGit)
		target, points := strings.CutPrefix(strings.TrimRight(string(e.Data), "\r\n"), "gitdir: ")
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
	named := strings.TrimRight(string(s.found[filepath.Join(gitDir, "commondir")].Data), "\r\n")
	if named == "" {
		return gitDir
	}
	return s.reach(fspath.From(gitDir, named))
}

// repository checks a git directory as git would use it from a work tree, or with none from the one
// that its config names.
func (s *scan) repository(gitDir, tree string) {
	s.gitDir(gitDir)
	if !s.first(gitDir, "from "+tree) {
		return
	}
	files := []string{filepath.Join(s.commonDir(gitDir), "config"), filepath.Join(gitDir, "config.worktree")}
	shared, _ := git.ParseConfig(string(s.found[files[0]].Data))
	own, _ := git.ParseConfig(string(s.found[files[1]].Data))
	if tree == "" {
		for _, named := range slices.Concat(shared, own).All("core.worktree") {
			s.repository(gitDir, s.reach(fspath.From(gitDir, named)))
		}
	}
	s.index(gitDir, tree, shared)
	if s.root(tree) != "" {
		user, _ := git.ParseConfig(s.Git.UserConfig)
		s.programs(
			gitDir,
			tree,
			slices.Concat(user, s.usersOwn(files[0], maxIncludeDepth), s.usersOwn(files[1], maxIncludeDepth)),
		)
	}
}

// usersOwn returns a config file as the user left it, with all that it may include.
func (s *scan) usersOwn(path string, depth int) git.Config {
	e := s.Controls[path]
	if s.trusting {
		e = s.found[path]
	}
	config, _ := git.ParseConfig(string(e.Data))
	for _, include := range config.Where(git.Entry.Includes) {
		included := s.expand(filepath.Dir(path), include.Value)
		s.program(included, control)
		if depth > 0 && len(config) < 10_000 {
			config = append(config, s.usersOwn(included, depth-1)...)
		}
	}
	return config
}

func (s *scan) expand(dir, path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return filepath.Join(s.Git.Home, rest)
	}
	return fspath.From(dir, path)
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
	}
	for _, named := range config.All("core.hookspath") {
		dir := s.expand(tree, named)
		s.program(dir, control) // for the links on the way
		dir = fspath.Find(dir).Path
		switch {
		case s.root(dir) == "" || named == "":
		case fspath.Within(tree, dir):
			for _, name := range git.HookNames() {
				s.hook(filepath.Join(dir, name), sharedHook)
			}
		default:
			s.hooks(dir, sharedHook)
		}
	}
}
