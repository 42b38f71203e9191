package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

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
	Ignored    string // a directory above that was passed over, as a sandbox may have made its .git or manifest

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

// FindProject returns the enclosing git work tree, or else the nearest directory with a manifest, or else
// the current directory.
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
	s := config.Sources{State: state, Project: p.Path, Repository: p.Repository, Flags: flags}
	if p.Path != "" && p.Path != NoProject {
		o, _ := boundary{state, exposure.Read(state)}.originOf(p.Path)
		s.Outer = o.Outer
	}
	return s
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
	project, err := boundary{state, exposure.Read(state)}.find(cwd, home)
	if err != nil || os.Getenv(DirectoryVariable) == cwd {
		return project, err
	}
	if why := unfit(state, project.Path, home); why != "" {
		return Project{}, hint.With(fmt.Errorf("%s %s, and %w", text.Safe(project.Path), why, ErrNotAProject),
			"use none with --no-project; or if the command should read and write all of it: asb -C . CMD")
	}
	return project, nil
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

// held returns the repositories in a project that is not one itself, relative to it. It does so once
// for each set of them that a command can write.
func (g *gatherer) held() (names []string) {
	for _, dir := range g.memory.Repositories {
		if !g.memory.WorkTree && hasGit(dir) {
			names = append(names, g.relative(dir))
		}
	}
	if len(names) < 2 || !g.lendsProject() || !g.learn(&g.memory.Told, "holds "+store.Key(fmt.Sprint(names))) {
		return nil
	}
	return names
}
