package copies

import (
	"cmp"
	"slices"

	"asb/internal/review"
)

// An Omission is a path of the project that is not in the copy or the snapshot.
type Omission struct {
	Path   review.Name `json:"path"`
	Reason Reason      `json:"reason"`
}

// A Reason is why a path was left out.
type Reason string

// The reasons.
const (
	TooLarge   Reason = "ignored by git and too large"
	NoRoom     Reason = "larger than a snapshot may be"
	Unreadable Reason = "unreadable"
	Special    Reason = "a FIFO, socket or device"
	TooDeep    Reason = "too long a path"
	movedHere  Reason = "it moved here, and git ignored it or the snapshot left it out"
)

// omit leaves an entry out, and has that said.
func (n *node) omit(why Reason) {
	n.flags, n.note, n.children = n.flags|placeholder|omitted, string(why), nil
}

// omissionsUnder returns what was left out of every root, by path.
func omissionsUnder(top *node) (found []Omission) {
	var visit func(rel string, n *node)
	visit = func(rel string, n *node) {
		for _, c := range n.children {
			if c.is(omitted) {
				found = append(found, Omission{review.Name(review.Join(rel, c.name)), Reason(c.note)})
			} else if len(c.children) > 0 {
				visit(review.Join(rel, c.name), c)
			}
		}
	}
	for _, root := range top.children {
		visit(".", root)
	}
	slices.SortFunc(found, byOmittedPath)
	return found
}

func byOmittedPath(a, b Omission) int { return cmp.Compare(a.Path, b.Path) }
