package copies

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// A gitPlace says which git directory a path is in.
type gitPlace struct {
	gitDir     string // the innermost; empty in the work tree
	repository string // its common directory
	bare       string // in the work tree: the directory that git would take for a repository
}

func below(rel, dir string) string { return strings.TrimPrefix(rel, dir+"/") }

func (p *gitPlace) enter(rel string, base, now *node, newToo bool) {
	switch top, _, _ := strings.Cut(below(rel, p.gitDir), "/"); {
	case p.gitDir == "":
		if base.is(inGit) || (newToo && gitstore.IsDotGit(path.Base(rel))) {
			p.gitDir, p.repository = rel, rel
		}
	case base.child("HEAD") == nil && now.child("HEAD") == nil:
	case top == "modules":
		p.gitDir, p.repository = rel, rel
	case top == "worktrees":
		p.gitDir = rel
	}
}

func (p *gitPlace) noteBare(rel string, base, now *node) {
	has := func(name string) bool { return base.has(name) || now.has(name) }
	if git.IsGitDir(has) {
		p.bare = rel
	}
}

// roleOf returns "" for a file of the work tree that tells git nothing.
func (p gitPlace) roleOf(c review.Change) git.Role {
	if p.gitDir == "" {
		if _, obeyed := git.ControlAt(below(string(c.Path), p.bare)); p.bare != "" && obeyed {
			return git.ControlFile
		}
		return ""
	}
	if c.Old.Kind == review.Link || c.New.Kind == review.Link || string(c.Path) == p.gitDir {
		return git.ControlFile
	}
	return git.RoleOf(below(string(c.Path), p.gitDir))
}

// takeGitFiles moves the changes to git's files out of the comparison of the root with that name.
func (c *comparison) takeGitFiles(name string) review.GitTree {
	t := review.GitTree{Name: name}
	if name != review.ProjectRoot {
		t.Host = c.Project
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change review.Change) bool {
		found, ok := c.git[change.Path]
		if ok {
			found.Change = change
			t.Changes = append(t.Changes, found)
		}
		return found.GitDir != ""
	})
	return t
}

// headOf returns the commit that is checked out in the file's git directory.
func headOf(c review.GitChange, root *nofollow.Dir) review.RefChange {
	name, _ := filepath.Rel(string(c.Repository), path.Join(string(c.GitDir), "HEAD"))
	head := review.RefChange{Repository: c.Repository, Name: review.Name(name)}
	dir, err := root.Sub(string(c.Repository))
	if err == nil {
		defer dir.Close()
		head.New = review.RefsAt(dir, ".").Head(dir, name)
	}
	return head
}
