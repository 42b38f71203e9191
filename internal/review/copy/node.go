package copies

import (
	"encoding/hex"
	"iter"
	"slices"
	"strings"

	gitstore "asb/internal/git/store"

	"asb/internal/nofollow"
)

// A node is one entry of a scanned tree, or of the baseline: the project as it was copied.
type node struct {
	name     string
	info     nofollow.Info // in the tree that was scanned
	copied   nofollow.Info // baseline: in the copy, before the run
	id       [20]byte      // baseline: that of the content
	bytes    int64         // that a copy of it takes; set by a scan of the host
	flags    flags
	note     string  // the ignore rules that a directory adds, or the Reason for which the entry is omitted
	children []*node // sorted by name
}

type flags uint8

const (
	placeholder flags = 1 << iota // hidden, and so empty in a copy; or out of a snapshot's reach
	inGit                         // a git directory, a .git file, or something in a git directory
	workTree                      // the top of a repository, where outer ignore rules end
	racy                          // changed so lately that its metadata may not show the next change
	tooDeep                       // its path is too long to open
	ignored                       // in a snapshot: git ignores it, and tracks nothing at or under it
	omitted                       // a placeholder that the user is told of
)

func (n *node) is(f flags) bool { return n != nil && n.flags&f != 0 }

func (n *node) isDir() bool { return n != nil && n.info.IsDir() }

// ordinary reports whether n is something that a project can be made of.
func (n *node) ordinary() bool {
	return n != nil && (n.info.IsDir() || n.info.IsFile() || n.info.IsLink())
}

func (n *node) entries() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (n *node) child(name string) *node {
	i, ok := slices.BinarySearchFunc(n.entries(), name, func(c *node, name string) int {
		return strings.Compare(c.name, name)
	})
	if !ok {
		return nil
	}
	return n.children[i]
}

// isSmall holds for a directory that is looked at sooner than another processor wakes.
func (n *node) isSmall() bool {
	const few = 64
	return len(n.children) < few && !slices.ContainsFunc(n.children, func(c *node) bool { return len(c.children) > 0 })
}

func (n *node) has(name string) bool { return n.child(name) != nil }

// at returns the entry at a clean path under n, or nil.
func (n *node) at(rel string) *node {
	if rel == "." {
		return n
	}
	for name := range strings.SplitSeq(rel, "/") {
		n = n.child(name)
	}
	return n
}

func byName(a, b *node) int { return strings.Compare(a.name, b.name) }

// pairs yields the entries of two directories by name. One of a pair may be nil.
func pairs(a, b *node) iter.Seq2[*node, *node] {
	return func(yield func(*node, *node) bool) {
		for as, bs := a.entries(), b.entries(); len(as)+len(bs) > 0; {
			var x, y *node
			if len(as) > 0 && (len(bs) == 0 || as[0].name <= bs[0].name) {
				x, as = as[0], as[1:]
			}
			if len(bs) > 0 && (x == nil || x.name == bs[0].name) {
				y, bs = bs[0], bs[1:]
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// untouched reports whether the entry now in the copy is the one that the baseline put there.
// Nothing in a sandbox can set a change time, so restoring the modification time hides nothing.
func untouched(base, now *node) bool { return base != nil && now != nil && base.copied == now.info }

// untouchedTree is untouched for every file under a directory.
func untouchedTree(base, now *node) bool {
	for b, n := range pairs(base, now) {
		if !untouchedTree(b, n) {
			return false
		}
	}
	return untouched(base, now) || (base.isDir() && now.isDir()) // a lock file may have come and gone
}

// walk visits every entry under n.
func (n *node) walk(visit func(*node)) {
	for _, c := range n.children {
		visit(c)
		c.walk(visit)
	}
}

func (n *node) setID(id gitstore.ID) { _, _ = hex.Decode(n.id[:], []byte(id)) } // asb computed it

func (n *node) contentID() gitstore.ID { return gitstore.ID(hex.EncodeToString(n.id[:])) }
