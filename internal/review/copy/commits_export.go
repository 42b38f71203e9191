package copies

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"asb/internal/fspath"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// An export brings what is new in one copied repository into the run's directory.
type export struct {
	review.Commits
	from     *nofollow.Dir
	tagsLeft error // why not all tags came along
}

// exportCommits keeps a repository's new commits or, if they cannot be verified, all of it.
func exportCommits(s *review.Set, files *nofollow.Dir, source Source, r root, rel string, base, now *node) error {
	from, err := files.Sub(path.Join(r.name, rel))
	e := export{Commits: review.Commits{Root: review.Name(r.host), Path: review.Name(rel)}, from: from}
	if err == nil {
		defer from.Close()
		noteWorktrees(s, e.Commits, from, base)
		err = s.WithRepository(e.Commits, func(objects, common *nofollow.Dir) error {
			return e.refs(objects, common, e.HeadFile(source.GitDir))
		})
	}
	if err == nil && len(e.Branches) > 0 {
		refuse := func(file string, why error) {
			leave(s, r, review.Join(rel, file), "a Git LFS object that cannot be verified: "+why.Error())
		}
		err = s.WithRepository(e.Commits, func(objects, _ *nofollow.Dir) error {
			return e.largeFiles(objects, gitstore.LFSDir, base.at(gitstore.LFSDir), now.at(gitstore.LFSDir), refuse)
		})
	}
	switch {
	case review.DiskFull(err), review.DiskFull(e.tagsLeft):
		return errors.Join(err, e.tagsLeft)
	case err != nil:
		leave(s, r, rel, "its commits cannot be brought back: "+err.Error())
		return nil
	case e.tagsLeft != nil:
		leave(s, r, rel, "not all of its tags can be brought back: "+e.tagsLeft.Error())
	}
	if len(e.Branches) > 0 {
		s.Commits = append(s.Commits, e.Commits)
	}
	return nil
}

func (e *export) refs(objects, common *nofollow.Dir, head string) error {
	refs, err := gitstore.AllRefs(e.from)
	if err != nil {
		return err
	}
	known, err := gitstore.AllRefs(common)
	if err != nil {
		return err
	}
	theirs, ours := gitstore.OpenStore(e.from), gitstore.OpenStore(common).FollowAlternates()
	defer theirs.Close()
	defer ours.Close()
	exporter := gitstore.NewExporter(theirs, ours, objects)
	for _, line := range refs.Lines(e.from, theirs, head) {
		if line.Tip == "" || exporter.Has(line.Tip) {
			continue
		}
		isNew, err := exporter.Add(line.Tip)
		if err != nil {
			return err
		}
		if isNew {
			e.Branches = append(e.Branches, review.Branch{Suffix: e.suffix(line.Name), Tip: line.Tip})
		}
	}
	tags := slices.DeleteFunc(refs.Under("refs/tags/"), func(tag gitstore.Line) bool {
		return known["refs/tags/"+tag.Name] == tag.Tip
	})
	if len(tags) > review.MaxTags {
		tags, e.tagsLeft = nil, fmt.Errorf("there are more than %d new ones", review.MaxTags)
	}
	for _, tag := range tags {
		if e.tagsLeft = exporter.AddTag(tag.Tip); e.tagsLeft != nil {
			break
		}
		e.Branches = append(e.Branches, review.Branch{Suffix: "/" + harmless(tag.Name), Tip: tag.Tip, Tag: true})
	}
	e.Bundle = exporter.Bundle
	return nil
}

// suffix returns the end of the name under which the next line arrives.
func (e *export) suffix(name string) string {
	if len(e.Branches) == 0 && !strings.HasPrefix(name, "stash") && !strings.HasPrefix(name, "notes/") {
		return ""
	}
	return "-" + harmless(name)
}

// harmless turns the name of a ref, which the run chose, into one part of a valid one.
func harmless(ref string) string {
	name := []byte(ref[:min(len(ref), 64)])
	for i, b := range name {
		inVersion := b == '.' && i > 0 && i+1 < len(name) && name[i+1] >= '0' && name[i+1] <= '9'
		if !inVersion && b != '_' && (b < 'a' || b > 'z') && (b < 'A' || b > 'Z') && (b < '0' || b > '9') {
			name[i] = '-'
		}
	}
	return cmp.Or(string(name), "-")
}

// largeFiles exports what Git LFS has stored at or under rel during the run.
func (e *export) largeFiles(into *nofollow.Dir, rel string, base, now *node, refuse func(rel string, why error)) error {
	for _, n := range now.entries() {
		if err := e.largeFiles(into, review.Join(rel, n.name), base.child(n.name), n, refuse); err != nil {
			return err
		}
	}
	if base != nil || now == nil || !now.info.IsFile() {
		return nil
	}
	reason := unfitForRun(now)
	err := errors.New(reason)
	if reason == "" {
		err = gitstore.CopyLFS(e.from, into, rel)
	}
	switch {
	case review.DiskFull(err):
		return err
	case err != nil:
		refuse(rel, err)
	default:
		e.LFS = append(e.LFS, rel)
	}
	return nil
}

// noteWorktrees names the worktrees that the run made outside the project.
func noteWorktrees(s *review.Set, c review.Commits, common *nofollow.Dir, base *node) {
	for _, gitDir := range gitstore.Worktrees(common) {
		pointer, _ := common.ReadFile(gitDir+"/gitdir", 4096)
		dir := filepath.Dir(strings.TrimSpace(string(pointer)))
		if !filepath.IsAbs(dir) { // worktree.useRelativePaths
			dir = filepath.Join(c.Dir(), gitDir, dir)
		}
		if base.child("worktrees").child(path.Base(gitDir)) != nil || len(pointer) == 0 ||
			fspath.Within(dir, s.Project) {
			continue
		}
		left := review.Leftover{
			Path:   review.Name(dir),
			Reason: "a new worktree outside the project; its commits come back, but not its other files",
		}
		if home, _ := os.UserHomeDir(); fspath.Within(dir, fspath.Find(home).Path) {
			left.Reason += ", which are kept in the run's home (to reach them: asb run --continue)"
			left.InHome = true
		}
		s.Leftovers = append(s.Leftovers, left)
	}
}

// Reftables returns the repositories whose commits cannot come back, as asb does not read their refs.
func (s Source) Reftables() []review.Name {
	return slices.DeleteFunc(slices.Clone(s.CommonDirs), func(dir review.Name) bool {
		_, err := os.Lstat(filepath.Join(string(dir), "reftable"))
		return err != nil
	})
}
