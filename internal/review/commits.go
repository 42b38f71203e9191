package review

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
)

// Commits is the new history of one repository: the project's, or a submodule's.
type Commits struct {
	Root     Name     `json:"root"` // the project, or a git directory outside it
	Path     Name     `json:"path"` // of the common directory, under Root
	Branches []Branch `json:"branches"`
	LFS      []string `json:"lfs,omitempty"` // new large files, by their paths in the git directory
	gitstore.Bundle
}

// Dir returns the repository's common directory.
func (c Commits) Dir() string { return filepath.Join(string(c.Root), string(c.Path)) }

// HeadFile returns the HEAD of the work tree whose git directory is gitDir, as a path in Dir.
func (c Commits) HeadFile(gitDir Name) string {
	if linked, ok := strings.CutPrefix(string(gitDir), c.Dir()+"/worktrees/"); ok {
		return "worktrees/" + linked + "/HEAD"
	}
	return "HEAD"
}

// MaxTags is the most tags that come back from one repository. More come from a fetch.
const MaxTags = 100

// A Branch is a line of new commits, or a new tag. The first line of a repository has no suffix.
type Branch struct {
	Suffix string      `json:"suffix,omitempty"` // made of the name that it had in the run
	Tip    gitstore.ID `json:"tip"`
	Tag    bool        `json:"tag,omitempty"`
}

// An Arrival is a ref that holds a run's commits.
type Arrival struct {
	Repository Name   `json:"repository"`
	Branch     string `json:"branch"`             // the name by which git finds it
	Tag        bool   `json:"tag,omitempty"`      // it was one in the run
	Withheld   string `json:"withheld,omitempty"` // why it is neither a branch nor a tag
}

// Ref returns the full name of a branch, a tag, or a ref that was withheld from being either.
func (a Arrival) Ref() string {
	switch {
	case a.Withheld != "":
		return "refs/" + a.Branch
	case a.Tag:
		return "refs/tags/" + a.Branch
	}
	return "refs/heads/" + a.Branch
}

// Tags counts the new tags.
func (s *Set) Tags() (n int) {
	for _, c := range s.Commits {
		for _, b := range c.Branches {
			if b.Tag {
				n++
			}
		}
	}
	return n
}

// WithRepository opens the run's objects and the repository that they are for.
func (s *Set) WithRepository(c Commits, do func(objects, common *nofollow.Dir) error) error {
	if err := os.MkdirAll(filepath.Join(s.Dir, "objects"), 0o700); err != nil {
		return err
	}
	objects, err := nofollow.OpenTree(filepath.Join(s.Dir, "objects"))
	if err != nil {
		return err
	}
	defer objects.Close()
	common, err := nofollow.OpenDir(c.Dir())
	if err != nil {
		return err
	}
	defer common.Close()
	return do(objects, common)
}

// CommonDir returns where a work tree's objects and config are, or "". Nothing vouches for it.
func CommonDir(workTree string) string {
	gitDir, err := git.DirOf(workTree)
	if err != nil {
		return ""
	}
	return git.CommonDirOf(gitDir)
}

// workTreeOf returns where in the project a repository is checked out.
func (s *Set) workTreeOf(c Commits, common *nofollow.Dir) string {
	if c.Dir() == CommonDir(string(s.Project)) {
		return "."
	}
	text, _ := common.ReadFile("config", git.MaxConfig)
	config, _ := git.ParseConfig(string(text))
	dir := cmp.Or(config.Get("core.worktree"), "..")
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(c.Dir(), dir)
	}
	rel, _ := filepath.Rel(string(s.Project), dir)
	return rel
}

// Merged returns the paths whose changes are in the run's commits, if the project's history has come
// to include those, and otherwise nil. What the command left uncommitted is not among them.
func (s *Set) Merged() map[Name]bool {
	committed, workTrees := map[Name]State{}, []string(nil)
	for _, c := range s.Commits {
		err := s.WithRepository(c, func(_, common *nofollow.Dir) error {
			workTree := s.workTreeOf(c, common)
			files, err := s.mergedFiles(c, common, workTree)
			for path, d := range files {
				committed[Name(Join(workTree, path))] = entryState(d.New)
			}
			workTrees = append(workTrees, workTree)
			return err
		})
		if err != nil {
			return nil
		}
	}
	if len(committed) == 0 {
		return nil
	}
	merged := map[Name]bool{}
	for _, c := range s.Changes {
		inRepository := slices.ContainsFunc(workTrees, func(dir string) bool { return fspath.Within(c.Path, dir) })
		if inRepository && c.IgnoredAs == "" && s.leavesAs(c, committed[c.Path]) {
			merged[c.Path] = true
		}
	}
	return merged
}

var errNotMerged = errors.New("not merged")

// mergedFiles returns the files at the tip of the run's first line, if that is in the history of
// what is checked out. The other lines are safe under their own names.
func (s *Set) mergedFiles(c Commits, common *nofollow.Dir, workTree string) (map[string]gitstore.Difference, error) {
	objects := gitstore.OpenStore(common).FollowAlternates()
	defer objects.Close()
	gitDir, _ := git.DirOf(filepath.Join(string(s.Project), workTree))
	baseOf := objects.Bases(RefsAt(common, ".").Head(common, c.HeadFile(Name(gitDir))), nil)
	first := c.Branches[0]
	if first.Suffix != "" || !objects.Has(first.Tip) || baseOf(first.Tip) != first.Tip {
		return nil, errNotMerged
	}
	return objects.Compare("", first.Tip)
}
