package apply

import (
	"fmt"

	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// CheckCommits fails if the commits no longer fit their repositories.
func CheckCommits(s *review.Set) error {
	for _, c := range s.Commits {
		if err := s.WithRepository(c, func(_, common *nofollow.Dir) error { return c.Check(common) }); err != nil {
			return err
		}
	}
	return nil
}

// ImportCommits adds the commits to their repositories, under refs whose names begin with name. A
// tip that Inspect withholds gets a name that begins with "withheld/", so it is merged only on purpose.
func ImportCommits(s *review.Set, name string) (arrived []review.Arrival, err error) {
	s.Inspect(nil)
	for _, c := range s.Commits {
		err := s.WithRepository(c, func(objects, common *nofollow.Dir) (err error) {
			if err := ImportObjects(c, objects, common); err != nil {
				return err
			}
			for _, b := range c.Branches {
				a := review.Arrival{Repository: review.Name(c.Dir()), Branch: name + b.Suffix, Tag: b.Tag}
				a.Withheld = s.Tips[len(arrived)].Withheld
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

// ImportObjects adds to a repository the objects and the large files of commits, and no ref.
func ImportObjects(c review.Commits, objects, common *nofollow.Dir) error {
	for _, file := range c.LFS {
		if err := gitstore.CopyLFS(objects, common, file); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return c.Import(objects, common)
}
