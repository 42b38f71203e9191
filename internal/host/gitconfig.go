package host

import (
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
	return hint.With(
		fmt.Errorf("cannot protect the repository: %w", err),
		"make it readable: chmod -R u+rwX %s",
		text.Quote(filepath.Join(workTree, ".git")),
	)
}

func (g *gatherer) readRepository(r *Repository) error {
	path := filepath.Join(r.CommonDir, "config")
	place, err := g.read.Resolve(path)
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
	user := g.userGitConfig(*r)
	own := includer{gatherer: g, repository: *r, textOf: readAny}
	shared, portable := own.load(path)
	if len(own.files) > 1 {
		r.Portable = portable
	}
	perWorktree, _ := own.load(filepath.Join(r.GitDir, "config.worktree"))
	effective := slices.Concat(user, shared, perWorktree)
	r.Signs, r.Signing = effective.Bool("commit.gpgsign"), g.signing(effective)
	r.Ignore = g.gitFile(effective, "core.excludesfile", ".config/git/ignore")
	r.Attributes = g.gitFile(user, "core.attributesfile", ".config/git/attributes")
	r.Siblings = siblings(*r)
	r.Alternates = g.alternates(filepath.Join(r.CommonDir, "objects"), 5)
	g.gitPrograms(r, effective.Get("core.hookspath"), slices.Concat(g.UserGit.All, own.all))
	for _, place := range own.files {
		if place.Path != path && (place.Exists || filepath.Base(place.Path) != "config.worktree") {
			r.Controls = append(r.Controls, place)
		}
	}
	if r.WorkTree == g.Project.Path || slices.Contains(g.Writable, r.WorkTree) {
		if dotGit := g.read.Place(filepath.Join(r.WorkTree, ".git")); !dotGit.Mode.IsDir() {
			r.Controls = append(r.Controls, dotGit)
		} else if len(dotGit.Links) > 0 {
			r.Controls = append(r.Controls, Place{Links: dotGit.Links})
		}
	}
	return nil
}

// gitFile returns the text of the ignore or attributes file that key names. A repository's config
// could name any file of the user's, so the name has to say what it is.
func (g *gatherer) gitFile(config git.Config, key, fallback string) string {
	path := g.read.InHome(fallback)
	if named := config.Get(key); named != "" {
		path = g.read.Expand(g.Project.Path, named)
		name := strings.ToLower(filepath.Base(g.read.Place(path).Path))
		if named != g.GitConfig.Get(key) && !strings.Contains(name, "ignore") && !strings.Contains(name, "exclude") {
			return ""
		}
	}
	content, _ := g.readHarmless(path)
	return content
}

// userGitConfig returns the system's and the user's settings, as they apply to r. It keeps those
// of the project in the Facts.
func (g *gatherer) userGitConfig(r Repository) git.Config {
	in := includer{gatherer: g, repository: r, textOf: g.readSettings}
	paths := []string{"/etc/gitconfig", g.read.InHome(".config/git/config"), g.read.InHome(".gitconfig")}
	if path := g.Env["GIT_CONFIG_GLOBAL"]; path != "" {
		paths = []string{paths[0], fspath.From(g.Project.Cwd, path)}
	}
	var config, portable git.Config
	for _, path := range paths {
		inForce, asWritten := in.load(path)
		config, portable = append(config, inForce...), append(portable, asWritten...)
	}
	if r.WorkTree == g.Project.Path {
		g.GitConfig, g.UserGit.Portable, g.UserGit.All, g.UserGit.Files = config, portable, in.all, nil
		for _, file := range in.files {
			g.UserGit.Files = append(g.UserGit.Files, file.Path)
		}
	}
	return config
}

func readAny(path string) (string, bool) {
	data, err := nofollow.ReadFile(realOrSame(path), git.MaxConfig)
	return string(data), err == nil
}
