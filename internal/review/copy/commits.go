package copies

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"asb/internal/git"

	"asb/internal/nofollow"
	"asb/internal/review"
)

func collectCommits(s *review.Set, files *nofollow.Dir, base baseline, now *node) (err error) {
	for _, r := range base.source.roots() {
		var visit func(rel string, b, n *node)
		visit = func(rel string, b, n *node) {
			if b.is(inGit) && isRepository(b) && refsChanged(b, n) {
				err = errors.Join(err, exportCommits(s, files, base.source, r, rel, b, n))
			}
			for cb, cn := range pairs(b, n) {
				switch {
				case cb.isDir() && cn.isDir():
					visit(review.Join(rel, cb.name), cb, cn)
				case cn.isDir() && (b.is(inGit) || cb.is(inGit)) && holdsRepository(cn):
					leave(s, r, review.Join(rel, cn.name), "a git repository that the project does not have")
				}
			}
		}
		visit(".", base.top.child(r.name), now.child(r.name))
	}
	// What lies inside another leftover must move first.
	slices.SortStableFunc(s.Leftovers, func(a, b review.Leftover) int { return cmp.Compare(b.From, a.From) })
	return err
}

func refsChanged(base, now *node) bool {
	places := []string{"HEAD", "refs", "packed-refs", "logs", "reftable", "worktrees"}
	return slices.ContainsFunc(places, func(name string) bool {
		return now.has(name) && !untouchedTree(base.child(name), now.child(name))
	})
}

func isRepository(n *node) bool { return git.IsGitDir(n.has) }

func holdsRepository(n *node) bool {
	return isRepository(n) || slices.ContainsFunc(n.children, holdsRepository)
}

func leave(s *review.Set, r root, rel, reason string) {
	shown := rel
	if r.name != review.ProjectRoot {
		shown = filepath.Join(r.host, rel)
	}
	from := review.Name(path.Join(r.name, rel))
	s.Leftovers = append(s.Leftovers, review.Leftover{Path: review.Name(shown), Reason: reason, From: from})
}
