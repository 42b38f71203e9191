// Package gather reads the user's git settings and the repositories that a sandbox is about to be
// given, and returns what a Plan needs of them. It changes nothing.
package gather

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/plan"
	"asb/internal/text"
)

// A Host is what gathering needs to know. Paths have their links resolved.
type Host struct {
	Platform               plan.Platform
	Read                   exposure.Reader
	RealHome, Project, Cwd string
	Writable               []string
	WorkTrees              []string // those of Writable that are the top of one
	Nested                 []string // other directories that git may take for a repository
	Hidden                 []string
	SSH                    plan.SSH // the agent that the sandbox gets, if any

	IsSecret func(path string) bool
	Withheld func(path string) bool           // a secret, or hidden in any other way
	ReadOwn  func(path string) (string, bool) // a file of the user's, unless a sandbox may have written it
}

// Found is what Git returns.
type Found struct {
	Repositories []Repository // those that are protected; the project's comes first
	Config       git.Config   // the user's settings, as they hold in the project
	Ignore       string       // the user's own rules
	User         User
	HookManager  bool // a repository uses one, and on this platform it cannot install its hooks inside
	Notices      []hint.Notice
}

// A Repository is a git work tree whose config and hooks are protected.
type Repository struct {
	WorkTree  string
	GitDir    string
	CommonDir string // GitDir, but for a linked worktree
	Outside   bool   // CommonDir is under no writable root, so it has to be mounted

	Config     string        // the text of its config file
	HasConfig  bool          // that is a regular file
	Ignore     string        // the text of the effective core.excludesFile
	Attributes string        // and of core.attributesFile
	Signs      bool          // the effective commit.gpgsign
	Signing    git.Config    // what git inside needs to sign as it does outside; empty if it cannot
	Siblings   []fspath.Link // each other worktree's .git file, and its git directory
	Alternates []string
	Portable   git.Config // its config as in User, if it includes other files

	Hooks     []fspath.Place // directories of which the sandbox can have a private copy
	Announced []string       // hooks that git tracks, and their directories
	Controls  []fspath.Place // whatever else tells git what to run: programs, what hooks link to, included files
	HooksDir  fspath.Place   // the one in force
	HookNames []string       // those in it that git would run
	PrePush   bool           // it has that hook
}

// User is what git inside needs of the user's own settings, beyond those in force in the project.
type User struct {
	Portable   git.Config            // with each include in its place, and each includeIf naming one of Included
	Included   map[string]git.Config // likewise
	All        git.Config            // every entry, whether or not its condition holds today
	Files      []string              // that they come from
	Shown      []fspath.Place        // the user's hooks
	Hooks      string                // their directory, if the sandbox can have a private copy
	Template   map[string]string     // the hooks that git init copies, by their names
	Signing    git.Config            // as in Repository
	Signers    string                // the text of gpg.ssh.allowedSignersFile
	Attributes string                // the text of core.attributesFile
	HasGH      bool                  // gh is installed
	JJ         string                // the text of a config for Jujutsu
}

type gatherer struct {
	Host
	Found
	userFiles []*git.File
	tracked   map[string][]string // by work tree
}

// Git finds the repositories to protect. It guarantees that one whose git directory lies outside the
// writable roots is among them only if it is the project's, and points back to the project.
func Git(h Host) (Found, error) {
	g := &gatherer{Host: h, tracked: map[string][]string{}}
	g.readUser()
	for _, root := range h.WorkTrees {
		if err := g.protect(root); err != nil {
			return Found{}, err
		}
	}
	for _, dir := range h.Nested {
		if g.needsProtection(dir) {
			if err := g.protect(dir); err != nil {
				return Found{}, err
			}
		}
	}
	g.Ignore = g.gitFile(g.Config, "core.excludesfile", ".config/git/ignore")
	g.User.Attributes = g.gitFile(g.Config, "core.attributesfile", ".config/git/attributes")
	g.User.JJ = h.jjIdentity(g.Config)
	g.User.Signing, g.User.Signers = h.signing(g.Config), h.allowedSigners(g.Config)
	_, err := exec.LookPath("gh")
	g.User.HasGH = err == nil
	g.User.Shown, g.User.Hooks = h.globalHooks(g.Config)
	g.User.Template = h.templateHooks(g.Config)
	return g.Found, nil
}

func (g *gatherer) warn(text, next string) {
	g.Notices = append(g.Notices, hint.Notice{Text: text, Hint: next, Warning: true})
}

// needsProtection picks submodules, and repositories whose git has hidden files to ignore. The
// others are only watched, since builds clone and remove them.
func (g *gatherer) needsProtection(dir string) bool {
	gitDir, err := git.DirOf(dir)
	if err != nil || git.CommonDirOf(gitDir) != gitDir {
		return false
	}
	isParent := func(r Repository) bool { return fspath.Within(gitDir, filepath.Join(r.GitDir, "modules")) }
	if slices.ContainsFunc(g.Repositories, isParent) {
		return true
	}
	inDir := func(path string) bool { return fspath.Within(path, dir) }
	return inDir(gitDir) && slices.ContainsFunc(g.Hidden, inDir)
}

func (g *gatherer) protect(workTree string) error {
	gitDir, err := git.DirOf(workTree)
	if errors.Is(err, fs.ErrPermission) {
		return closedGitDir(workTree, err)
	}
	if err != nil || slices.ContainsFunc(g.Repositories, func(r Repository) bool { return r.GitDir == gitDir }) {
		return nil
	}
	r := Repository{WorkTree: workTree, GitDir: gitDir, CommonDir: git.CommonDirOf(gitDir)}
	holdsIt := func(other Repository) bool { return fspath.Within(r.CommonDir, other.CommonDir) }
	r.Outside = !fspath.WithinAny(r.CommonDir, g.Writable) && !slices.ContainsFunc(g.Repositories, holdsIt)
	switch {
	case r.Outside && workTree != g.Project:
		return nil
	case r.Outside && !g.pointsBack(r):
		g.warn(fmt.Sprintf("git will not work: .git names %s, which does not point back to the project", gitDir),
			"if it is this project's: git worktree repair, or --rw "+text.Quote(r.CommonDir))
		return nil
	}
	if err := g.readRepository(&r); err != nil {
		return err
	}
	g.Repositories = append(g.Repositories, r)
	return nil
}

// pointsBack reports whether a git directory that no sandbox of the project can write names r's work tree.
func (h Host) pointsBack(r Repository) bool {
	exposesMore := h.IsSecret(r.CommonDir) || fspath.Within(h.RealHome, r.CommonDir)
	if exposesMore || fspath.WithinAny(r.GitDir, h.Writable) || !git.IsDir(r.CommonDir) {
		return false
	}
	if r.GitDir != r.CommonDir {
		return git.WorkTreeOf(r.GitDir) == r.WorkTree
	}
	shared, own := filepath.Join(r.GitDir, "config"), filepath.Join(r.GitDir, "config.worktree")
	back := slices.Concat(git.ReadConfig(shared), git.ReadConfig(own)).Get("core.worktree")
	return back != "" && h.Read.Place(git.Join(r.GitDir, back)).Path == r.WorkTree
}

// names lists a directory, sorted. One that cannot be read is empty.
func names(dir string) (list []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return list
}
