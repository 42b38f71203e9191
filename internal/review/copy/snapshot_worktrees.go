package copies

import (
	"cmp"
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

// A sparing marks the changes to git's files that belong to a work tree whose own files an undo
// leaves: one outside the project, or one that the project ignores. Reverting them would undo another
// person's commits, or leave a HEAD that does not match the files. A deleted ref comes back all the same.
type sparing struct {
	*freezer
	tree        *review.GitTree
	before, now *nofollow.Dir
}

// A spare says how the changes of one work tree are marked.
type spare struct {
	withheld  string
	ignoredAs review.Name
}

func (s *sparing) spareOthers() {
	byGitDir := map[review.Name][]*review.GitChange{}
	for i, c := range s.tree.Changes {
		if c.GitDir != "" {
			byGitDir[c.GitDir] = append(byGitDir[c.GitDir], &s.tree.Changes[i])
		}
	}
	marks := map[review.Name]spare{} // by the path of a file or a ref
	for _, files := range byGitDir {
		how, whole := s.spareOf(*files[0]), files[0].IgnoredAs != ""
		for _, c := range files {
			c.IgnoredAs = ""
		}
		if how == (spare{}) || slices.ContainsFunc(files, breaks) {
			continue
		}
		for _, c := range files {
			if c.Role != git.ObjectFile && (whole || !isShared(*c)) {
				marks[c.Path] = how
			}
		}
		for _, name := range s.refsOf(files, whole) {
			marks[review.Name(path.Join(string(files[0].Repository), name))] = how
		}
	}
	for i, c := range s.tree.Changes {
		deletedRef := c.Role == git.RefFile && c.New.Kind == review.Nothing
		if how, ok := marks[c.Path]; ok && !deletedRef {
			s.tree.Changes[i].Withheld, s.tree.Changes[i].IgnoredAs = cmp.Or(c.Withheld, how.withheld), how.ignoredAs
		}
	}
	for i, r := range s.tree.Refs {
		if how := marks[r.Path()]; r.New != "" {
			s.tree.Refs[i].Withheld, s.tree.Refs[i].Ignored = how.withheld, how.ignoredAs != ""
		}
	}
}

// breaks reports whether the change is a deletion that no one who works in a work tree makes.
func breaks(c *review.GitChange) bool {
	vital := slices.Contains([]string{"HEAD", "index", "commondir", "gitdir"}, below(string(c.Path), string(c.GitDir)))
	return c.Status() == 'D' && (vital || c.Path == c.GitDir) // which is a .git file
}

// isShared reports whether a file belongs to all the work trees of its repository.
func isShared(c review.GitChange) bool {
	own := c.IsIndex() || strings.HasSuffix(string(c.Path), "HEAD")
	return c.GitDir == c.Repository && !own
}

// spareOf returns nothing if the file's work tree is covered, or is not there.
func (s *sparing) spareOf(c review.GitChange) spare {
	full := s.now.Path(string(c.GitDir))
	linkedOrOutside := c.GitDir != c.Repository || c.GitDir == "."
	if !linkedOrOutside || full == string(s.source.GitDir) {
		return spare{ignoredAs: c.IgnoredAs}
	}
	workTree := cmp.Or(git.WorkTreeOf(full), full)
	if _, err := nofollow.Lstat(workTree); err != nil {
		return spare{}
	}
	if !fspath.Within(workTree, s.source.Project) {
		return spare{withheld: "another worktree's"}
	}
	rel, _ := filepath.Rel(string(s.source.Project), workTree)
	for dir := rel; dir != "."; dir = review.DirOf(dir) {
		if s.project.at(dir).is(placeholder) {
			return spare{withheld: "that of a worktree that the snapshot does not cover"}
		}
	}
	if s.top.child(review.ProjectRoot).at(rel).is(ignored) {
		return spare{ignoredAs: review.Name(rel)}
	}
	return spare{}
}

// refsOf returns the refs that were moved from one git directory, and their logs, as paths in the repository.
func (s *sparing) refsOf(files []*review.GitChange, whole bool) (names []string) {
	if !whole && !slices.ContainsFunc(files, movesHead) {
		return nil
	}
	repository := files[0].Repository
	work := s.workIn(string(files[0].GitDir))
	own, _ := git.HeadOf(string(s.source.GitDir))
	for _, r := range s.tree.Refs {
		name := string(r.Name)
		theirs := work.branches[name] || work.commits[r.New] || (name == "refs/stash" && s.stashed(r, work))
		if r.Repository == repository && (whole || (theirs && name != own)) {
			names = append(names, name, "logs/"+name)
		}
	}
	return append(names, "reftable/tables.list") // it stands for every branch
}

// movesHead reports whether the index, HEAD or its log was rewritten, as a commit does.
func movesHead(c *review.GitChange) bool {
	return c.New.Kind == review.File && (c.IsIndex() || path.Base(string(c.Path)) == "HEAD")
}

// A worktreeWork is what was done in one work tree while the snapshot was open.
type worktreeWork struct {
	branches map[string]bool      // that were checked out there at some time
	commits  map[gitstore.ID]bool // that were made there
}

func (s *sparing) workIn(gitDir string) worktreeWork {
	work := worktreeWork{map[string]bool{}, map[gitstore.ID]bool{}}
	for _, tree := range []*nofollow.Dir{s.before, s.now} {
		head, _ := tree.ReadFile(path.Join(gitDir, "HEAD"), git.MaxPointer)
		if branch, ok := git.ParseHead(head); ok {
			work.branches[branch] = true
		}
	}
	for _, entry := range s.logged(path.Join(gitDir, "logs/HEAD")) {
		if move, ok := strings.CutPrefix(entry.Message, "checkout: moving from "); ok {
			from, to, _ := strings.Cut(move, " to ")
			work.branches["refs/heads/"+from], work.branches["refs/heads/"+to] = true, true
		} else if strings.HasPrefix(entry.Message, "commit") {
			work.commits[entry.New] = true
		}
	}
	return work
}

// stashed reports whether a new stash was made on one of the branches of that work.
func (s *sparing) stashed(stash review.RefChange, work worktreeWork) bool {
	own, _ := git.HeadOf(string(s.source.GitDir))
	entries := s.logged(path.Join(string(stash.Repository), "logs/refs/stash"))
	return slices.ContainsFunc(entries, func(entry gitstore.LogEntry) bool {
		on, _, _ := strings.Cut(entry.Message, ":") // "WIP on NAME" or "On NAME"
		branch := "refs/heads/" + on[strings.LastIndexByte(on, ' ')+1:]
		return work.branches[branch] && branch != own
	})
}

// logged returns the entries that a reflog has gained.
func (s *sparing) logged(rel string) []gitstore.LogEntry {
	changed := slices.ContainsFunc(s.tree.Changes, func(c review.GitChange) bool { return string(c.Path) == rel })
	if !changed {
		return nil
	}
	earlier := map[gitstore.LogEntry]bool{}
	for _, entry := range gitstore.ReadLog(s.before, rel) {
		earlier[entry] = true
	}
	return slices.DeleteFunc(gitstore.ReadLog(s.now, rel), func(e gitstore.LogEntry) bool { return earlier[e] })
}
