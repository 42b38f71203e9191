package copies

import (
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strconv"

	"asb/internal/git"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
	"asb/internal/review/apply"
)

// replayCommits is replayGit for a run that has its commits but none of git's files. The first line
// is checked out with nothing staged, and the others come back under the names that an apply gives them.
func (c Copy) replayCommits(s *review.Set, name string) error {
	base, err := readBaseline(string(c))
	if err != nil {
		return err
	}
	roots := base.source.roots()
	for _, commits := range s.Commits {
		i := slices.IndexFunc(roots, func(r root) bool { return r.host == string(commits.Root) })
		if i < 0 {
			return fmt.Errorf("%s is no longer a repository of the project", commits.Dir())
		}
		head := commits.HeadFile(base.source.GitDir)
		commits.Root = review.Name(c.path("files", roots[i].name))
		err := s.WithRepository(commits, func(objects, common *nofollow.Dir) error {
			if err := apply.ImportObjects(commits, objects, common); err != nil {
				return err
			}
			return replayBranches(commits.Branches, common, head, name)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func replayBranches(branches []review.Branch, common *nofollow.Dir, head, name string) (err error) {
	for _, b := range branches {
		switch {
		case err != nil:
		case b.Suffix == "":
			err = checkOut(common, head, b.Tip)
		case b.Tag:
			_, err = gitstore.CreateRef(common, "refs/tags/", b.Suffix[1:], b.Tip)
		default:
			_, err = gitstore.CreateRef(common, "refs/heads/", name+b.Suffix, b.Tip)
		}
	}
	return err
}

// checkOut moves what the file head names, and the index beside it, to a commit.
func checkOut(common *nofollow.Dir, head string, commit gitstore.ID) error {
	objects := gitstore.OpenStore(common).FollowAlternates()
	defer objects.Close()
	files, err := objects.Compare("", commit)
	if err != nil {
		return err
	}
	var entries []git.IndexEntry
	for rel, d := range files {
		mode, _ := strconv.ParseUint(d.New.Mode, 8, 32) // Compare has checked both
		id, _ := hex.DecodeString(string(d.New.ID))
		entries = append(entries, git.IndexEntry{Path: rel, Mode: uint32(mode), ID: id})
	}
	index := git.EncodeIndex(entries, git.ReadConfig(common.Path("config")))
	if err := saveIn(common, path.Join(path.Dir(head), "index"), index); err != nil {
		return err
	}
	text, _ := common.ReadFile(head, git.MaxPointer)
	if branch, ok := git.ParseHead(text); ok {
		head = branch
	}
	return saveIn(common, head, []byte(commit+"\n"))
}

func saveIn(root *nofollow.Dir, rel string, data []byte) error {
	dir, err := root.MakeSub(path.Dir(rel), 0o755)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Save(path.Base(rel), data, 0o644)
}
