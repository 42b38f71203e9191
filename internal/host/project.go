package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/config"
	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/hint"
	"asb/internal/lend/exposure"
	"asb/internal/store"
	"asb/internal/text"
)

// NoProject stands in for the project of a command that has none. Only root could make it on the
// host, and no sandbox is shown the host's.
const NoProject = "/run/no-project"

// NoProjectVariable makes FindProject return NoProject, unless it is empty.
const NoProjectVariable = "ASB_NO_PROJECT"

// ErrNotAProject is why FindProject fails in a directory such as the home.
var ErrNotAProject = errors.New("cannot be a project")

// A Project is the tree that a command works on. Paths have their links resolved.
type Project struct {
	Path       string
	Cwd        string // at or under Path
	Repository string // the main work tree, if Path is a linked one
	Ignored    string // a nearer work tree that was passed over, as a sandbox may have made it

	Copied bool     // set by the caller of Gather: the command gets a copy or a layer, and not the project itself
	Holds  []string // set by Gather: the user's repositories in it, if it is not one itself

	// If the user's shell came through a link, Gather sets these.
	SpeltCwd string // $PWD
	Links    []Link // on the way to the project, or if that has no such name, to Cwd
}

// projectLinks finds the name by which the user knows the project. Tools write it into files, and
// scripts are given it.
func (g *gatherer) projectLinks() error {
	p, spelt := &g.Project, g.Env["PWD"]
	p.Holds = g.held()
	if spelt == p.Cwd || spelt != filepath.Clean(spelt) || !filepath.IsAbs(spelt) || g.read.Place(spelt).Path != p.Cwd {
		return nil
	}
	p.SpeltCwd, p.Links = spelt, g.read.Place(spelt).Links
	for dir := range fspath.Parents(spelt) {
		if place := g.read.Place(dir); place.Path == p.Path {
			p.Links = place.Links
		}
	}
	return nil
}

// FindProject returns the enclosing git work tree, or else the current directory. What asb
// remembers comes before what is on disk, so that making or removing a .git moves nothing.
func FindProject(state store.Dir) (Project, error) {
	if os.Getenv(NoProjectVariable) != "" {
		return Project{Path: NoProject, Cwd: NoProject}, nil
	}
	found, err := findWorkTree(state)
	if err != nil {
		return Project{}, err
	}
	project := ProjectAt(found.Path)
	project.Cwd, project.Ignored = found.Cwd, found.Ignored
	return project, nil
}

// ProjectAt returns the project whose top is dir, such as that of a running sandbox.
func ProjectAt(dir string) Project {
	project := Project{Path: dir, Cwd: dir}
	gitDir, err := git.DirOf(dir)
	if err != nil {
		return project
	}
	// The git directory has to point back, from where this project's sandboxes cannot have made it.
	common := git.CommonDirOf(gitDir)
	if common != gitDir && !fspath.Within(gitDir, dir) && git.WorkTreeOf(gitDir) == dir {
		project.Repository = strings.TrimSuffix(common, "/.git")
	}
	return project
}

// Sources says where the project's settings come from. Whatever reads or edits them asks here, so
// that all agree on the layers. The zero Project has only the user's own.
func (p Project) Sources(state store.Dir, flags *config.Flags) config.Sources {
	return config.Sources{State: state, Project: p.Path, Repository: p.Repository, Flags: flags}
}

func findWorkTree(state store.Dir) (Project, error) {
	cwd, err := os.Getwd()
	if err == nil {
		cwd, err = filepath.EvalSymlinks(cwd)
	}
	if err != nil {
		return Project{}, fmt.Errorf("find the current directory: %w", err)
	}
	home := realOrSame(os.Getenv("HOME"))
	if err := checkProject(cwd, home, state); err != nil {
		return Project{}, err
	}
	project := Project{Path: cwd, Cwd: cwd}
	written := exposure.Read(state)
	for dir := cwd; dir != "/" && !fspath.Within(home, dir); dir = filepath.Dir(dir) {
		known, err := readMemory(state, dir)
		switch {
		case err == nil && (known.WorkTree || dir == cwd):
			project.Path = dir
			return project, nil
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return Project{}, err
		case !hasGit(dir):
		case err == nil || !planted(state, written, dir):
			project.Path = dir
			return project, nil
		case project.Ignored == "":
			project.Ignored = dir
		}
	}
	return project.orEnclosing(state), nil
}

// orEnclosing keeps a planted work tree in the remembered project around it, if there is one.
func (p Project) orEnclosing(state store.Dir) Project {
	if p.Ignored != "" {
		if dir, _, ok := enclosingMemory(state, p.Ignored); ok {
			p.Path = dir
		}
	}
	return p
}

func checkProject(dir, home string, state store.Dir) error {
	var what string
	switch {
	case dir == "/":
		what = "the root directory"
	case dir == home:
		what = "your home directory"
	case fspath.Within(home, dir):
		what = dir + ", which holds your home directory,"
	case fspath.Within(dir, string(state)):
		what = "asb's own state"
	default:
		return nil
	}
	return hint.With(fmt.Errorf("%s %w", text.Safe(what), ErrNotAProject),
		"name a project with -C DIR, use none with --no-project, or make one: mkdir -p ~/scratch && cd ~/scratch")
}

// held returns the repositories in a project that is not one itself, relative to it.
func (g *gatherer) held() (names []string) {
	for _, dir := range g.memory.Repositories {
		if !g.memory.WorkTree && hasGit(dir) {
			names = append(names, g.relative(dir))
		}
	}
	return names
}

// hasGit reports whether dir is the top of a work tree. Anyone can put a .git in /tmp.
func hasGit(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return false
	}
	var st unix.Stat_t
	if unix.Stat(dir, &st) != nil {
		return false
	}
	usersOwn := int(st.Uid) == os.Getuid() && dir != "/tmp"
	return usersOwn || st.Mode&unix.S_ISVTX == 0
}

// planted reports whether a sandbox may have made the .git in dir.
func planted(state store.Dir, written exposure.History, dir string) bool {
	for parent := range fspath.Parents(dir) {
		if known, err := readMemory(state, parent); err == nil && slices.Contains(known.Repositories, dir) {
			return false
		}
	}
	return written.MayHaveMade(filepath.Join(dir, ".git"))
}
