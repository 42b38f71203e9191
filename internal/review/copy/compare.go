package copies

import (
	"cmp"
	"fmt"

	"asb/internal/git/ignore"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// maxChangedFile bounds the time that a huge sparse file can cost.
const maxChangedFile = 8 << 30

// A comparison finds the paths whose metadata differs from the baseline. It reads no content, so
// the new states of its changes have no ID yet.
type comparison struct {
	*review.Set
	source  Source
	tracked *tracked
	git     map[review.Name]review.GitChange // what the changes to git's files are, without the Change
}

// A spot is where a comparison is, and what the rules from before the run say of it.
type spot struct {
	rel       string
	rules     *ignore.Rules
	ignoredAs string
	gitPlace
}

func (c *comparison) directory(at spot, base, now *node) {
	if c.source.InPlace {
		at.noteBare(at.rel, base, now)
	} else {
		at.rules = base.rulesAt(at.rel, at.rules)
	}
	for b, n := range pairs(base, now) {
		if b.is(placeholder) || n.is(placeholder) || untouched(b, n) && !b.isDir() {
			continue
		}
		inner := at
		inner.rel = review.Join(at.rel, cmp.Or(b, n).name)
		inner.enter(inner.rel, b, n, c.source.InPlace)
		if at.ignoredAs == "" && ignoredOnBothSides(inner, b, n) {
			inner.ignoredAs = inner.rel
		}
		c.entry(inner, b, n)
	}
}

// ignoredOnBothSides keeps in the review a file that gave way to an ignored directory.
func ignoredOnBothSides(at spot, base, now *node) bool {
	return (base == nil || at.rules.Match(at.rel, base.isDir())) && (now == nil || at.rules.Match(at.rel, now.isDir()))
}

func (c *comparison) entry(at spot, base, now *node) {
	if reason := c.unfit(at, now); reason != "" {
		left := review.Leftover{Path: review.Name(at.rel), Reason: reason, Ignored: at.ignoredAs != ""}
		if now.ordinary() && !c.source.InPlace {
			left.From = review.Name(review.Join(review.ProjectRoot, at.rel))
		}
		if at.gitDir == "" {
			c.Leftovers = append(c.Leftovers, left)
		}
		if left.From != "" {
			return
		}
		now = nil
	}
	change := review.Change{Path: review.Name(at.rel)}
	if base != nil {
		change.Old = review.StateOf(base.copied, base.id)
	}
	if now != nil {
		change.New = review.StateOf(now.info, [20]byte{})
		change.New.ID = ""
	}
	first := len(c.Changes)
	if change.Old != change.New {
		c.add(at, change)
	}
	if !base.isDir() && !now.isDir() {
		return
	}
	// A read-only directory is listed, so that apply closes it again after writing in it.
	closed := change.Old == change.New && change.New.Perm&0o200 == 0
	if closed {
		c.add(at, change)
	}
	if c.directory(at, base, now); closed && len(c.Changes) == first+1 {
		c.Changes = c.Changes[:first]
	}
}

func (c *comparison) unfit(at spot, n *node) string {
	switch {
	case n == nil, n.ordinary() && at.gitDir == at.rel:
		return ""
	case c.source.MaxSize > 0 && n.info.IsFile() && n.info.Size > c.source.MaxSize:
		return "larger than a snapshot may be"
	}
	return unfit(n)
}

// unfit says why an entry cannot be part of a change set.
func unfit(n *node) string {
	switch {
	case !n.ordinary():
		return string(Special)
	case n.is(tooDeep):
		return string(TooDeep)
	case gitstore.IsDotGit(n.name):
		return "a new git repository, whose config and hooks the host would run"
	case n.name == nofollow.TempName:
		return "a name that apply needs for itself"
	case n.info.Size > maxChangedFile:
		return fmt.Sprintf("larger than %d GiB", maxChangedFile>>30)
	}
	return ""
}

func (c *comparison) add(at spot, change review.Change) {
	if role := at.roleOf(change); role != "" {
		c.git[change.Path] = review.GitChange{Role: role, Repository: review.Name(at.repository), GitDir: review.Name(at.gitDir)}
	} else if at.ignoredAs != "" && (change.Old.Kind == review.Nothing || !c.tracked.has(at.rel)) {
		change.IgnoredAs = review.Name(at.ignoredAs)
	}
	if review.Protects(c.source.Protected, c.InProject(change), change.New.Kind == review.Link) {
		change.Withheld = "a protected path"
	}
	c.Changes = append(c.Changes, change)
}
