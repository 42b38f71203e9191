package review

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// headFile returns the HEAD of the work tree whose git directory is gitDir, as a path in Dir.
func (c Commits) headFile(gitDir Name) string {
	if linked, ok := strings.CutPrefix(string(gitDir), c.Dir()+"/worktrees/"); ok {
		return "worktrees/" + linked + "/HEAD"
	}
	return "HEAD"
}

// maxTags is the most tags that come back from one repository. More come from a fetch.
const maxTags = 100

// A Branch is a line of new commits, or a new tag. The first line of a repository has no suffix.
type Branch struct {
	Suffix string      `json:"suffix,omitempty"` // made of the name that it had in the run
	Tip    gitstore.ID `json:"tip"`
	Tag    bool        `json:"tag,omitempty"`
}

func (s *Set) collectCommits(files *nofollow.Dir, base baseline, now *node) (err error) {
	s.noteProject(base)
	for _, r := range base.source.roots() {
		var visit func(rel string, b, n *node)
		visit = func(rel string, b, n *node) {
			if b.is(inGit) && isRepository(b) && refsChanged(b, n) {
				err = errors.Join(err, s.exportCommits(files, base.source, r, rel, b, n))
			}
			for cb, cn := range pairs(b, n) {
				switch {
				case cb.isDir() && cn.isDir():
					visit(join(rel, cb.name), cb, cn)
				case cn.isDir() && (b.is(inGit) || cb.is(inGit)) && holdsRepository(cn):
					s.leave(r, join(rel, cn.name), "a git repository that the project does not have")
				}
			}
		}
		visit(".", base.top.child(r.name), now.child(r.name))
	}
	// What lies inside another leftover must move first.
	slices.SortStableFunc(
		s.Leftovers,
		func(a, b Leftover) int { return strings.Compare(string(b.From), string(a.From)) },
	)
	return err
}

func refsChanged(base, now *node) bool {
	return slices.ContainsFunc(
		[]string{"HEAD", "refs", "packed-refs", "logs", "reftable", "worktrees"},
		func(name string) bool {
			return now.child(name) != nil && !untouchedTree(base.child(name), now.child(name))
		},
	)
}

func isRepository(n *node) bool { return n.child("HEAD") != nil && n.child("objects") != nil }

func holdsRepository(n *node) bool {
	return isRepository(n) || slices.ContainsFunc(n.children, holdsRepository)
}

func (s *Set) leave(r root, rel, reason string) {
	shown := rel
	if r.name != treeName {
		shown = filepath.Join(r.host, rel)
	}
	s.Leftovers = append(s.Leftovers, Leftover{Path: Name(shown), Reason: reason, From: Name(path.Join(r.name, rel))})
}

// withRepository opens the run's objects and the repository that they are for.
func (s *Set) withRepository(c Commits, do func(objects, common *nofollow.Dir) error) error {
	objects, err := openUnder(
		s.dir,
		func(run *nofollow.Dir) (*nofollow.Dir, error) { return run.MakeSub("objects", 0o700) },
	)
	if err != nil {
		return err
	}
	defer objects.Close()
	common, err := openUnder("/", func(top *nofollow.Dir) (*nofollow.Dir, error) { return top.Sub(c.Dir()[1:]) })
	if err != nil {
		return err
	}
	defer common.Close()
	return do(objects, common)
}

func openUnder(trusted string, open func(*nofollow.Dir) (*nofollow.Dir, error)) (*nofollow.Dir, error) {
	dir, err := nofollow.OpenTree(trusted)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return open(dir)
}

// CheckCommits fails if the commits no longer fit their repositories.
func (s *Set) CheckCommits() error {
	for _, c := range s.Commits {
		if err := s.withRepository(c, func(_, common *nofollow.Dir) error { return c.Check(common) }); err != nil {
			return err
		}
	}
	return nil
}

// An Arrival is a ref that holds a run's commits.
type Arrival struct {
	Repository Name   `json:"repository"`
	Branch     string `json:"branch"`             // the name by which git finds it
	Tag        bool   `json:"tag,omitempty"`      // it was one in the run
	Withheld   string `json:"withheld,omitempty"` // why it is neither a branch nor a tag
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

// ImportCommits adds the commits to their repositories, under refs whose names begin with name. A
// tip that Inspect withholds gets a name that begins with "withheld/", so it is merged only on purpose.
func (s *Set) ImportCommits(name string) (arrived []Arrival, err error) {
	s.Inspect(nil)
	for _, c := range s.Commits {
		err := s.withRepository(c, func(objects, common *nofollow.Dir) (err error) {
			for _, file := range c.LFS {
				if err := gitstore.CopyLFS(objects, common, file); err != nil {
					return fmt.Errorf("%s: %w", file, err)
				}
			}
			if err := c.Import(objects, common); err != nil {
				return err
			}
			for _, b := range c.Branches {
				a := Arrival{Name(c.Dir()), name + b.Suffix, b.Tag, s.Tips[len(arrived)].Withheld}
				prefix := "refs/heads/"
				if a.Withheld != "" {
					prefix, a.Branch = "refs/", "withheld/"+a.Branch
				} else if b.Tag {
					prefix = "refs/tags/"
				}
				if a.Branch, err = gitstore.CreateRef(common, prefix, a.Branch, b.Tip); err != nil {
					return err
				}
				arrived = append(arrived, a)
			}
			return nil
		})
		if err != nil {
			return arrived, err
		}
	}
	return arrived, nil
}
