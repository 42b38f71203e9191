package undo

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	"asb/internal/review"
)

// going returns the git directories whose HEAD is to be removed: the repositories and worktrees that
// the command made or, when it is made again, removed.
func (r *root) going() (gitDirs []review.Name) {
	for _, c := range r.changes {
		if gitDir := r.files[c.Path].GitDir; c.Path == headIn(gitDir) && gitDir != "" && c.Status() == 'D' {
			gitDirs = append(gitDirs, gitDir)
		}
	}
	return gitDirs
}

func headIn(gitDir review.Name) review.Name { return review.Name(path.Join(string(gitDir), "HEAD")) }

// leaveWhatIsInUse keeps whole each repository or worktree that would go, if someone has worked in it since.
func (r *Restoration) leaveWhatIsInUse() {
	project := r.roots[0]
	for _, root := range r.roots {
		for _, gitDir := range root.going() {
			workTree, inProject := project.relative(root.workTreeOf(gitDir))
			workTreeGoes := inProject && project.removes(workTree)
			switch used := root.usedSince(gitDir); {
			case workTreeGoes && (used || project.usedSince(workTree)):
				project.leave(review.Change{Path: workTree}, inUse)
				project.keepUnder(workTree)
				root.keepUnder(gitDir)
			case used:
				root.leave(review.Change{Path: gitDir}, inUse)
				root.keepUnder(gitDir)
				project.keepUnder(review.Name(review.Join(string(workTree), ".git")))
			}
		}
	}
}

// keepUnder leaves as they are the files and the refs at or under a path.
func (r *root) keepUnder(rel review.Name) {
	r.drop(func(c review.Change) bool { return fspath.Within(c.Path, rel) })
	for i, ref := range r.refs {
		if fspath.Within(ref.Repository, rel) {
			r.refs[i].Withheld = inUse
		}
	}
}

const inUse = "a repository or worktree that has been worked in since"

// workTreeOf returns the full path at which a git directory is checked out.
func (r *root) workTreeOf(gitDir review.Name) string {
	full := r.Root.Path(string(gitDir))
	if linked := git.WorkTreeOf(full); linked != "" {
		return linked
	}
	if named := git.ReadConfig(filepath.Join(full, "config")).Get("core.worktree"); named != "" {
		return filepath.Clean(git.Join(full, named))
	}
	return filepath.Dir(full)
}

func (r *root) relative(full string) (rel review.Name, within bool) {
	name, err := filepath.Rel(string(r.set.Project), full)
	return review.Name(name), err == nil && filepath.IsLocal(name)
}

func (r *root) removes(dir review.Name) bool {
	return slices.ContainsFunc(r.changes, func(c review.Change) bool {
		return c.Path == dir && c.Old.Kind == review.Directory && c.New.Kind != review.Directory
	})
}

// usedSince reports whether dir has a file that was written after the command ended, or an object
// that the set has no version of.
func (r *root) usedSince(dir review.Name) bool {
	for rel := range r.altered {
		if fspath.Within(rel, dir) {
			return true
		}
	}
	known := map[review.Name]bool{}
	for _, c := range r.changes {
		known[c.Path] = true
	}
	isNews := func(rel review.Name) bool {
		inside := strings.TrimPrefix(string(rel), string(dir)+"/")
		isObject := r.files[headIn(dir)].GitDir == dir && git.RoleOf(inside) == git.ObjectFile
		return !known[rel] && (isObject || r.changedSince(rel))
	}
	return r.findFile(dir, isNews) != ""
}

// findFile returns the first file or link under dir that match accepts, or "".
func (r *root) findFile(dir review.Name, match func(rel review.Name) bool) review.Name {
	sub, err := r.Root.Sub(string(dir))
	if err != nil {
		return ""
	}
	entries, _ := sub.File().ReadDir(-1) // what cannot be listed cannot be removed either
	sub.Close()
	for _, entry := range entries {
		rel := review.Name(review.Join(string(dir), entry.Name()))
		if entry.IsDir() {
			rel = r.findFile(rel, match)
		} else if !match(rel) {
			continue
		}
		if rel != "" {
			return rel
		}
	}
	return ""
}
