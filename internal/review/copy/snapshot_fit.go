package copies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/text"

	"asb/internal/review"
)

func (s Source) limit() size { return size{s.MaxFiles, s.MaxSize} }

// large returns the size above which a file is left out, rather than that the rest should not fit.
func (s Source) large() int64 { return s.MaxSize / 16 }

func (s Source) newTally(limit size) *tally { return &tally{limit: limit, large: s.large()} }

// A build writes its directory afresh each time, so a thrifty snapshot keeps one only while that is cheap.
const (
	maxBuildFiles = 2000
	maxBuildBytes = 32 << 20
)

// A candidate is something that a snapshot keeps if there is room.
type candidate struct {
	size
	name     string
	leaveOut func() error
}

func largeCandidates(t *tally, why Reason) (list []candidate) {
	for _, n := range t.largeFiles {
		list = append(list, candidate{size{bytes: n.bytes}, n.name, func() error { n.omit(why); return nil }})
	}
	return list
}

// fit gives the room that the essential files leave first to the large ones that are not ignored,
// and then to what is ignored. Among each the smaller come first, and what does not fit is left out.
func (t *taking) fit(project *hostScan, essential *tally) error {
	used, err := t.admit(essential.size(), largeCandidates(essential, NoRoom))
	if err != nil {
		return err
	}
	var wanted []candidate
	for _, e := range project.ignored {
		more, err := t.measure(project, e, used)
		if err != nil {
			return err
		}
		wanted = append(wanted, more...)
	}
	_, err = t.admit(used, wanted)
	return err
}

func (t *taking) admit(used size, wanted []candidate) (size, error) {
	slices.SortStableFunc(wanted, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.bytes, b.bytes), strings.Compare(a.name, b.name))
	})
	for _, c := range wanted {
		if !used.plus(c.size).exceeds(t.limit()) {
			used = used.plus(c.size)
		} else if err := c.leaveOut(); err != nil {
			return used, err
		}
	}
	return used, nil
}

// measure reads an ignored entry, and leaves it out at once if it could not fit even alone.
func (t *taking) measure(project *hostScan, e ignoredEntry, used size) ([]candidate, error) {
	if t.wasTooLarge(e) {
		return nil, project.leaveOut(e, TooLarge)
	}
	found, why := t.newTally(t.limit()), TooLarge
	if t.Thrifty && e.n.isDir() && review.IsBuild(e.n.name) {
		found, why = &tally{limit: size{maxBuildFiles, maxBuildBytes}}, ""
	}
	leaveOut := func() error { return project.leaveOut(e, why) }
	if err := project.readIgnored(e, found); err != nil {
		return nil, err
	}
	if found.full() || used.plus(found.size()).exceeds(t.limit()) {
		return nil, leaveOut()
	}
	return append(largeCandidates(found, TooLarge), candidate{found.size(), e.at.rel, leaveOut}), nil
}

// wasTooLarge spares each command the reading of a huge directory, until its own entries change.
func (t *taking) wasTooLarge(e ignoredEntry) bool {
	was := t.last.top.child(review.ProjectRoot).at(e.at.rel)
	leftOut := was.isDir() && was.is(omitted) && Reason(was.note) == TooLarge
	return leftOut && was.info == e.n.info && t.last.source.limit() == t.limit()
}

// checkRoom fails before anything is stored if that would take most of what is left of the disk, which
// the command and its sandbox need too.
func (t *taking) checkRoom(top *node) error {
	var disk unix.Statfs_t
	if unix.Fstatfs(int(t.contents.dir.File().Fd()), &disk) != nil || disk.Blocks == 0 {
		return nil // a write will tell
	}
	const plenty = 1 << 30
	free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // its type differs on macOS
	if needs := newBytes(top, t.last.top); needs > free-min(free/2, plenty) {
		return fmt.Errorf("it needs %s, and the disk has %s left: %w", text.Size(needs), text.Size(free), unix.ENOSPC)
	}
	return nil
}

func newBytes(n, last *node) (bytes int64) {
	for c, was := range pairs(n, last) {
		if c != nil && !c.is(placeholder) {
			bytes += newBytes(c, was)
			if !was.vouchesFor(c) {
				bytes += c.bytes
			}
		}
	}
	return bytes
}
