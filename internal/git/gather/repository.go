package gather

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/nofollow"
	"asb/internal/text"
)

func closedGitDir(workTree string, err error) error {
	return hint.With(fmt.Errorf("cannot protect the repository: %w", err),
		"make it readable: chmod -R u+rwX %s", text.Quote(filepath.Join(workTree, ".git")))
}

// readUser reads the system's and the user's settings.
func (g *gatherer) readUser() {
	paths := []string{g.Read.InHome(".config/git/config"), g.Read.InHome(".gitconfig")}
	if path := g.Read.Env["GIT_CONFIG_GLOBAL"]; path != "" {
		paths = []string{fspath.From(g.Cwd, path)}
	}
	system := fspath.From(g.Cwd, cmp.Or(g.Read.Env["GIT_CONFIG_SYSTEM"], "/etc/gitconfig"))
	for _, path := range append([]string{system}, paths...) {
		file := g.load(path, func(path string) git.Config {
			content, _ := g.ReadOwn(path)
			config, _ := git.ParseConfig(content)
			return config
		})
		g.userFiles, g.User.All = append(g.userFiles, file), append(g.User.All, file.All()...)
		for _, f := range file.Files() {
			g.User.Files = append(g.User.Files, g.Read.Place(f.Path).Path)
		}
	}
	g.User.Included = map[string]git.Config{}
	g.Config, g.User.Portable = g.includer(Repository{WorkTree: g.Project}, nil).resolve(g.userFiles...)
}

func (g *gatherer) load(path string, read func(path string) git.Config) *git.File {
	file, err := git.Load(path, g.Read.Home, read)
	if err != nil {
		g.warn(fmt.Sprintf("%s is read only in part, and what the rest runs is not protected: %v", path, err), "")
	}
	return file
}

func (g *gatherer) readRepository(r *Repository) error {
	path := filepath.Join(r.CommonDir, "config")
	place, err := g.Read.Resolve(path)
	if errors.Is(err, fs.ErrPermission) {
		return closedGitDir(r.WorkTree, err)
	}
	r.HasConfig = place.Exists && place.Mode.IsRegular() && len(place.Links) == 0
	if r.HasConfig {
		data, err := nofollow.ReadFile(path, git.MaxConfig)
		if err != nil {
			return closedGitDir(r.WorkTree, err)
		}
		r.Config = string(data)
	}
	read := func(path string) git.Config { return git.ReadConfig(g.Read.Place(path).Path) }
	shared, own := g.load(path, read), g.load(filepath.Join(r.GitDir, "config.worktree"), read)
	all := slices.Concat(g.User.All, shared.All(), own.All())
	effective := g.settings(r, shared, own, all)
	r.Siblings, r.Alternates = siblings(*r), g.alternates(r.CommonDir)
	g.programs(r, effective, all)
	for _, file := range slices.Concat(shared.Files(), own.Files()) {
		place := g.Read.Place(file.Path)
		if watchedOnly := file == own && !place.Exists; place.Path != path && !watchedOnly {
			r.Controls = append(r.Controls, place)
		}
	}
	if r.WorkTree == g.Project || slices.Contains(g.Writable, r.WorkTree) {
		if dotGit := g.Read.Place(filepath.Join(r.WorkTree, ".git")); !dotGit.Mode.IsDir() {
			r.Controls = append(r.Controls, dotGit)
		} else if len(dotGit.Links) > 0 {
			r.Controls = append(r.Controls, fspath.Place{Links: dotGit.Links})
		}
	}
	return nil
}

// settings fills in what follows from a repository's settings, and returns those in force there.
func (g *gatherer) settings(r *Repository, shared, own *git.File, all git.Config) git.Config {
	in := g.includer(*r, all)
	user, usersPortable := in.resolve(g.userFiles...)
	if r.WorkTree == g.Project {
		g.Config, g.User.Portable = user, usersPortable
	}
	sharedInForce, portable := in.resolve(shared)
	if len(shared.Included) > 0 {
		r.Portable = portable
	}
	ownInForce, _ := in.resolve(own)
	effective := slices.Concat(user, sharedInForce, ownInForce)
	r.Signs, r.Signing = effective.Bool("commit.gpgsign"), g.signing(effective)
	r.Ignore = g.gitFile(effective, "core.excludesfile", ".config/git/ignore")
	r.Attributes = g.gitFile(user, "core.attributesfile", ".config/git/attributes")
	return effective
}

// gitFile returns the text of the ignore or attributes file that key names. A repository's config
// could name any file of the user's, so the name has to say what it is.
func (g *gatherer) gitFile(config git.Config, key, fallback string) string {
	path := config.Path(key, g.Project, g.Read.Home)
	if path != "" && path != g.Config.Path(key, g.Project, g.Read.Home) {
		name := strings.ToLower(filepath.Base(g.Read.Place(path).Path))
		if !strings.Contains(name, "ignore") && !strings.Contains(name, "exclude") {
			return ""
		}
	}
	path = cmp.Or(path, g.Read.InHome(fallback))
	if g.Withheld(g.Read.Place(path).Path) {
		return ""
	}
	content, _ := g.ReadOwn(path)
	return content
}

// siblings returns the other worktrees that still point to the repository.
func siblings(r Repository) (found []fspath.Link) {
	for _, name := range names(filepath.Join(r.CommonDir, "worktrees")) {
		gitDir := filepath.Join(r.CommonDir, "worktrees", name)
		workTree := git.WorkTreeOf(gitDir)
		if workTree == "" || gitDir == r.GitDir {
			continue
		}
		if target, err := git.DirOf(workTree); err == nil && target == gitDir {
			found = append(found, fspath.Link{Path: filepath.Join(workTree, ".git"), Target: gitDir})
		}
	}
	return found
}

// alternates returns the directories from which a repository borrows objects, and those from which they do.
func (h Host) alternates(commonDir string) []string {
	dirs := []string{filepath.Join(commonDir, "objects")}
	for i := 0; i < len(dirs); i++ {
		list, _ := nofollow.ReadFile(filepath.Join(dirs[i], "info/alternates"), git.MaxPointer)
		named, _ := git.ParseAlternates(list)
		for _, dir := range named[:min(len(named), git.MaxAlternates-len(dirs))] {
			if dir = h.Read.Place(git.Join(dirs[i], dir)).Path; !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs[1:]
}
