package copies

import (
	"sync"

	"asb/internal/git/ignore"
	gitstore "asb/internal/git/store"
	"asb/internal/review"
)

// A screen marks, while the project is scanned after a command, the entries that are not the
// command's to take back. It goes by the rules from before the command.
type screen struct {
	outside func() map[uint64]*node // by inode, the entries of the baseline that are ignored or left out
}

// A screened is what the screen knows of a directory.
type screened struct {
	base, now *node
	rules     *ignore.Rules

	inGit, ignored, inDatabase bool
}

func newScreen(base *node) *screen {
	return &screen{sync.OnceValue(func() map[uint64]*node {
		byInode := map[uint64]*node{}
		base.walk(func(n *node) {
			if n.is(ignored|placeholder) && !n.is(inGit) {
				byInode[n.info.Inode] = n
			}
		})
		return byInode
	})}
}

// enter completes what is known of a directory, whose entries have been listed.
func (d *screened) enter(rel string, base, now *node) {
	d.base, d.now, d.rules = base, now, base.rulesAt(rel, d.rules)
	d.inDatabase = d.inDatabase || (rel != "." && review.IsDatabaseDir(base.has))
}

// judge flags the entry n of the directory in, and returns what then holds under n.
func (s *screen) judge(in screened, rel string, base, n *node) screened {
	under := in
	under.inGit = in.inGit || base.is(inGit) || gitstore.IsDotGit(n.name)
	// A file that gave way to a directory is the command's work, whatever the rules say of directories.
	if (base == nil || base.isDir()) && !under.inGit {
		under.ignored = in.ignored || in.rules.Match(rel, n.isDir())
	}
	switch {
	case base.is(placeholder):
		n.flags |= placeholder
	case base != nil:
	case in.inGit:
		if isLock(n) {
			n.flags |= placeholder
		}
	case under.ignored && in.belongsToDatabase(n):
		n.flags |= ignored
	case under.ignored:
		n.flags |= placeholder
	case s.hasMoved(n):
		n.omit(movedHere)
	}
	return under
}

// belongsToDatabase reports whether a new ignored entry must go if a database is put back as it was.
func (d screened) belongsToDatabase(n *node) bool {
	main := string(review.DatabaseOf(review.Name(n.name)))
	if d.inDatabase || main == n.name {
		return d.inDatabase
	}
	if was := d.base.child(main); was != nil {
		return !was.is(placeholder)
	}
	return d.now.has(main) && !d.ignored && !d.rules.Match(main, false)
}

// hasMoved reports whether a new entry is one that was ignored or left out at another path. An inode
// alone does not tell, since a new file often gets that of one just removed.
func (s *screen) hasMoved(n *node) bool {
	was := s.outside()[n.info.Inode]
	if was == nil || was.info.Kind() != n.info.Kind() {
		return false
	}
	renamed := was.is(placeholder) && was.info.Modified == n.info.Modified
	return renamed || was.name == n.name
}
