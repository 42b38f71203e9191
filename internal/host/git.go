package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/text"
)

// A Repository is a git work tree whose config and hooks are protected.
type Repository struct {
	WorkTree  string
	GitDir    string
	CommonDir string // GitDir, but for a linked worktree
	Outside   bool   // CommonDir is under no writable root, so it has to be mounted

	Config     string     // the text of its config file
	HasConfig  bool       // that is a regular file
	Ignore     string     // the text of the effective core.excludesFile
	Attributes string     // and of core.attributesFile
	Signs      bool       // the effective commit.gpgsign
	Signing    git.Config // what git inside needs to sign as it does outside; empty if it cannot
	Siblings   []Link     // each other worktree's .git file, and its git directory
	Alternates []string
	Portable   git.Config // its config as in UserGit, if it includes other files

	Hooks     []Place  // directories of which the sandbox can have a private copy
	Announced []string // hooks that git tracks, and their directories
	Controls  []Place  // whatever else tells git what to run: programs, what hooks link to, included files
	HooksDir  Place    // the one in force
	PrePush   bool     // it has that hook
}

// UserGit is what git inside needs of the user's own settings, beyond those in force in the project.
type UserGit struct {
	Portable git.Config            // with each include in its place, and each includeIf naming one of Included
	Included map[string]git.Config // likewise
	All      git.Config            // every entry, whether or not its condition holds today
	Files    []string              // that they come from
	Shown    []Place               // the user's hooks
	Hooks    string                // their directory, if the sandbox can have a private copy
	Signing  git.Config            // as in Repository
	Signers  string                // the text of gpg.ssh.allowedSignersFile
	HasGH    bool                  // gh is installed
	JJ       string                // the text of a config for Jujutsu
}

func (g *gatherer) git() error {
	g.UserGit.Included = map[string]git.Config{}
	g.userGitConfig(Repository{WorkTree: g.Project.Path})
	for _, root := range g.Writable {
		if hasGit(root) {
			if err := g.protect(root); err != nil {
				return err
			}
		}
	}
	g.Nested = slices.DeleteFunc(g.Nested, func(dir string) bool { return dir == g.Project.Path })
	for _, dir := range g.Nested {
		if hasGit(dir) && !slices.Contains(g.memory.Repositories, dir) &&
			!g.read.MayHaveMade(filepath.Join(dir, ".git")) {
			g.learn(&g.memory.Repositories, dir)
		}
	}
	g.Nested = union(g.Nested, g.memory.Repositories)
	for _, dir := range g.Nested {
		if g.needsProtection(dir) {
			if err := g.protect(dir); err != nil {
				return err
			}
		}
	}
	g.GitIgnore = g.gitFile(g.GitConfig, "core.excludesfile", ".config/git/ignore")
	g.UserGit.JJ = g.jjIdentity()
	g.UserGit.Signing = g.signing(g.GitConfig)
	if g.SSH.Agent != "" {
		g.UserGit.Signers = g.allowedSigners()
	}
	_, err := exec.LookPath("gh")
	g.UserGit.HasGH = err == nil
	g.globalHooks()
	return nil
}

// needsProtection picks submodules, and repositories whose git has hidden files to ignore. The
// others are only watched, since builds clone and remove them.
func (g *gatherer) needsProtection(dir string) bool {
	gitDir, err := git.DirOf(dir)
	if err != nil || git.CommonDirOf(gitDir) != gitDir {
		return false
	}
	return slices.ContainsFunc(
		g.Repositories,
		func(r Repository) bool { return fspath.Within(gitDir, filepath.Join(r.GitDir, "modules")) },
	) ||
		fspath.Within(gitDir, dir) &&
			slices.ContainsFunc(g.Hidden, func(path string) bool { return fspath.Within(path, dir) })
}

func (g *gatherer) protect(workTree string) error {
	gitDir, err := git.DirOf(workTree)
	if errors.Is(err, fs.ErrPermission) {
		return closedGitDir(workTree, err)
	}
	r := Repository{WorkTree: workTree, GitDir: gitDir, CommonDir: git.CommonDirOf(gitDir)}
	if err != nil ||
		slices.ContainsFunc(g.Repositories, func(other Repository) bool { return other.GitDir == gitDir }) {
		return nil
	}
	r.Outside = !fspath.WithinAny(r.CommonDir, g.Writable) &&
		!slices.ContainsFunc(
			g.Repositories,
			func(other Repository) bool { return fspath.Within(r.CommonDir, other.CommonDir) },
		)
	if r.Outside && (workTree != g.Project.Path || !g.pointsBack(r)) {
		if workTree == g.Project.Path {
			g.warn(fmt.Sprintf("git will not work: .git names %s, which does not point back to the project", gitDir),
				"if it is this project's: git worktree repair, or --rw "+text.Quote(r.CommonDir))
		}
		return nil
	}
	if err := g.readRepository(&r); err != nil {
		return err
	}
	g.Repositories = append(g.Repositories, r)
	return nil
}

func (g *gatherer) pointsBack(r Repository) bool {
	if fspath.WithinAny(r.GitDir, g.Writable) || g.isSecret(r.CommonDir) ||
		fspath.Within(g.User.RealHome.Path, r.CommonDir) ||
		!fspath.Exists(filepath.Join(r.CommonDir, "objects")) {
		return false
	}
	if r.GitDir != r.CommonDir {
		return git.WorkTreeOf(r.GitDir) == r.WorkTree
	}
	own := git.ReadConfig(filepath.Join(r.GitDir, "config.worktree"))
	back := append(git.ReadConfig(filepath.Join(r.GitDir, "config")), own...).Get("core.worktree")
	return back != "" && g.read.Place(git.Join(r.GitDir, back)).Path == r.WorkTree
}

// siblings returns the other worktrees that still point to the repository.
func siblings(r Repository) []Link {
	var found []Link
	add := func(workTree, gitDir string) {
		if target, err := git.DirOf(workTree); err == nil && target == gitDir && gitDir != r.GitDir {
			found = append(found, Link{Path: filepath.Join(workTree, ".git"), Target: gitDir})
		}
	}
	for _, name := range names(filepath.Join(r.CommonDir, "worktrees")) {
		gitDir := filepath.Join(r.CommonDir, "worktrees", name)
		if workTree := git.WorkTreeOf(gitDir); workTree != "" {
			add(workTree, gitDir)
		}
	}
	return found
}
