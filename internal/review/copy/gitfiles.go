package copies

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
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
		if base.is(inGit) || newToo && gitstore.IsDotGit(path.Base(rel)) {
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
	has := func(name string) bool { return base.child(name) != nil || now.child(name) != nil }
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

// takeGitFiles moves the changes to git's files out of a comparison.
func takeGitFiles(g *review.GitChanges, c *comparison, name string, now, before *nofollow.Dir) {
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
	if len(t.Changes) == 0 {
		return
	}
	if c.source.InPlace {
		interpret(&t, now, before)
		spareOtherWorktrees(&t, c.source, now)
	}
	for _, file := range t.Changes {
		if file.IsIndex() && !c.source.InPlace {
			t.Heads = append(t.Heads, headOf(file, now))
		}
	}
	g.Trees = append(g.Trees, t)
}

// interpret finds the refs that changed, and each index that git only refreshed.
func interpret(t *review.GitTree, now, before *nofollow.Dir) {
	seen := map[review.Name]bool{}
	for i, c := range t.Changes {
		index := review.GitChange{
			Change:     review.Change{Path: review.Name(path.Join(string(c.GitDir), "index"))},
			Repository: c.Repository,
			GitDir:     c.GitDir,
		}
		if c.GitDir != "" && !seen[index.Path] {
			seen[index.Path], index.New.ID = true, review.Staged(index, now, now)
			t.Indexes = append(t.Indexes, index)
		}
		if c.IsIndex() && review.SameEntries(c, before, now) {
			t.Changes[i].Role = git.MinorFile
		}
		if c.Role != git.RefFile || seen[c.Repository] {
			continue
		}
		seen[c.Repository] = true
		was, is, either := review.RefsAt(before, c.Repository), review.RefsAt(now, c.Repository), gitstore.Refs{}
		maps.Copy(either, was)
		maps.Copy(either, is)
		for _, name := range slices.Sorted(maps.Keys(either)) {
			if was[name] != is[name] && filepath.IsLocal(name) && path.Clean(name) == name {
				t.Refs = append(
					t.Refs,
					review.RefChange{Repository: c.Repository, Name: review.Name(name), Old: was[name], New: is[name]},
				)
			}
		}
	}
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

// spareOtherWorktrees withholds the branch, HEAD and index of each worktree outside the project.
// The command could not see its files, so whoever works there moved them. What was deleted comes back.
func spareOtherWorktrees(t *review.GitTree, source Source, now *nofollow.Dir) {
	const why = "another worktree's"
	theirs := map[review.Name]bool{} // git directories, branches and their logs
	for _, c := range t.Changes {
		if _, seen := theirs[c.GitDir]; seen || c.GitDir == "" {
			continue
		}
		full := now.Path(string(c.GitDir))
		workTree := cmp.Or(git.WorkTreeOf(full), full)
		_, err := nofollow.Lstat(workTree)
		theirs[c.GitDir] = err == nil && !fspath.Within(workTree, source.Project) &&
			(c.GitDir != c.Repository || c.GitDir == ".") &&
			full != string(source.GitDir)
		head, _ := now.ReadFile(path.Join(string(c.GitDir), "HEAD"), 4096)
		if branch, ok := strings.CutPrefix(
			strings.TrimSpace(string(head)),
			"ref: ",
		); ok && theirs[c.GitDir] &&
			touches(t, c.GitDir) {
			theirs[review.RefChange{Repository: c.Repository, Name: review.Name(branch)}.Path()] = true
			theirs[review.RefChange{Repository: c.Repository, Name: review.Name("logs/" + branch)}.Path()] = true
			theirs[review.RefChange{Repository: c.Repository, Name: "reftable/tables.list"}.Path()] = true // it stands for every branch
		}
	}
	for i, c := range t.Changes {
		shared := c.GitDir == c.Repository && !c.IsIndex() && !strings.HasSuffix(string(c.Path), "HEAD")
		if c.New.Kind != review.Nothing && (theirs[c.Path] || theirs[c.GitDir] && !shared) {
			t.Changes[i].Withheld = why
		}
	}
	for i, r := range t.Refs {
		if r.New != "" && theirs[r.Path()] {
			t.Refs[i].Withheld = why
		}
	}
}

// touches reports whether the index or HEAD of a git directory was rewritten, as a commit there does.
func touches(t *review.GitTree, gitDir review.Name) bool {
	return slices.ContainsFunc(t.Changes, func(c review.GitChange) bool {
		return c.GitDir == gitDir && c.New.Kind == review.File && (c.IsIndex() || path.Base(string(c.Path)) == "HEAD")
	})
}
