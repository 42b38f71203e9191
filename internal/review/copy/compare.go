package copies

import (
	"cmp"
	"fmt"

	"asb/internal/git/ignore"
	gitstore "asb/internal/git/store"
	"asb/internal/nofollow"
	"asb/internal/review"
)

// maxChangedFile is the size of the largest file that a run brings back.
const maxChangedFile = 8 << 30

// A comparison finds the paths whose metadata differs from the baseline. It reads no content, so
// the new states of its changes have no ID yet.
type comparison struct {
	*review.Set
	source  Source
	tree    *nofollow.Dir // in which the new versions are
	tracked *tracked
	git     map[review.Name]review.GitChange // what the changes to git's files are, without the Change

	small, large size // how much a snapshot has taken on of either kind of file
}

// A spot is where a comparison is, and what the rules from before the run say of it.
type spot struct {
	rel       string
	rules     *ignore.Rules
	ignoredAs string
	database  string // the directory that it is in, if that is one
	gitPlace
}

func (c *comparison) directory(at spot, base, now *node) {
	if c.source.InPlace {
		at.noteBare(at.rel, base, now)
		if at.database == "" && at.rel != "." && review.IsDatabaseDir(base.has) {
			at.database = at.rel
		}
	} else {
		at.rules = base.rulesAt(at.rel, at.rules)
	}
	for b, n := range pairs(base, now) {
		if untouched(b, n) && !b.isDir() {
			continue
		}
		inner := at
		inner.rel = review.Join(at.rel, cmp.Or(b, n).name)
		if b.is(placeholder) || n.is(placeholder) {
			c.noteUncovered(inner, b, n)
			continue
		}
		inner.enter(inner.rel, b, n, c.source.InPlace)
		if at.ignoredAs == "" && c.isIgnored(inner, b, n) {
			inner.ignoredAs = inner.rel
		}
		c.entry(inner, b, n)
	}
}

// noteUncovered names an entry that a snapshot has left out, if something has become of it.
func (c *comparison) noteUncovered(at spot, base, now *node) {
	left := review.Leftover{Path: review.Name(at.rel)}
	switch {
	case at.gitDir != "", base.is(omitted) && Reason(base.note) == Special:
		return
	case base.is(omitted) && now == nil:
		left.Reason, left.Gone = "it is gone, and the snapshot had left it out: "+base.note, true
	case base.is(omitted) && base.info != now.info:
		left.Reason = "it has changed, and the snapshot had left it out: " + base.note
	case now.is(omitted):
		left.Reason = now.note
	default:
		return
	}
	c.Leftovers = append(c.Leftovers, left)
}

// isIgnored keeps in a run's review a file that gave way to an ignored directory.
func (c *comparison) isIgnored(at spot, base, now *node) bool {
	if c.source.InPlace {
		return cmp.Or(base, now).is(ignored)
	}
	matches := func(n *node) bool { return n == nil || at.rules.Match(at.rel, n.isDir()) }
	return matches(base) && matches(now)
}

func (c *comparison) entry(at spot, base, now *node) {
	change := review.Change{Path: review.Name(at.rel)}
	if reason := c.unfit(at, now); reason != "" {
		if moved := c.leave(at, now, reason); moved {
			return
		}
		if now.ordinary() { // it stays in the project, where the old version cannot go then
			change.Withheld = reason
		}
		now = nil
	}
	if base != nil {
		change.Old = review.StateOf(base.copied, base.contentID())
	}
	if now != nil {
		change.New = review.StateOf(now.info, "")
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

// leave names an entry that is unfit, and reports whether it is to be moved out of the copy.
func (c *comparison) leave(at spot, n *node, reason string) (moved bool) {
	left := review.Leftover{Path: review.Name(at.rel), Reason: reason, Ignored: at.ignoredAs != ""}
	if n.ordinary() && !c.source.InPlace {
		left.From = review.Name(review.Join(review.ProjectRoot, at.rel))
	}
	if at.gitDir == "" {
		c.Leftovers = append(c.Leftovers, left)
	}
	return left.From != ""
}

func (c *comparison) unfit(at spot, n *node) string {
	switch {
	case n == nil, n.ordinary() && at.gitDir == at.rel:
		return ""
	case c.source.InPlace && n.info.IsFile() && !c.hasRoomFor(at.rel, n):
		return string(NoRoom)
	case c.source.InPlace:
		return unfit(n)
	}
	return unfitForRun(n)
}

func unfitForRun(n *node) string {
	if n.info.Size > maxChangedFile {
		return fmt.Sprintf("larger than %d GiB", maxChangedFile>>30)
	}
	return unfit(n)
}

// hasRoomFor counts a new version against a snapshot's limits. Large files have a count of their
// own, so that they cannot crowd out the rest.
func (c *comparison) hasRoomFor(rel string, n *node) bool {
	needs, taken := size{1, sizeOnDisk(c.tree, rel, n)}, &c.small
	if needs.bytes > c.source.large() {
		taken = &c.large
	}
	if taken.plus(needs).exceeds(c.source.limit()) {
		return false
	}
	*taken = taken.plus(needs)
	return true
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
	}
	return ""
}

func (c *comparison) add(at spot, change review.Change) {
	role := at.roleOf(change)
	if role != "" {
		c.git[change.Path] = review.GitChange{
			Role: role, Repository: review.Name(at.repository), GitDir: review.Name(at.gitDir),
		}
	}
	if at.ignoredAs != "" && (c.source.InPlace || (role == "" && !c.wasTracked(change))) {
		change.IgnoredAs = review.Name(at.ignoredAs)
	}
	if review.Protects(c.source.Protected, c.InProject(change), change.New.Kind == review.Link) {
		change.Withheld = "a protected path"
	}
	change.Database = review.Name(at.database)
	c.Changes = append(c.Changes, change)
}

func (c *comparison) wasTracked(change review.Change) bool {
	return change.Old.Kind != review.Nothing && c.tracked.has(string(change.Path))
}
