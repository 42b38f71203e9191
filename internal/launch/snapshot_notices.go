package launch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/review"
	copies "asb/internal/review/copy"
	"asb/internal/review/runs"
	"asb/internal/text"
)

// asbIn returns the start of a command that works on the records of dir.
func (c *cover) asbIn(dir string) string {
	if dir == c.Project.Path {
		return "asb"
	}
	return "asb -C " + text.Quote(dir)
}

// tellStart says what a snapshot has left out, or that there is none. It returns why not if one was demanded.
func (c *cover) tellStart(s *snapshot) error {
	where := ""
	if dir := s.records.Project.Path; dir != c.Project.Path {
		where = " in " + dir
	}
	if s.err == nil {
		c.tellLeftOut(s, where)
		return nil
	}
	err := ExplainFullDisk(fmt.Errorf("take a snapshot%s: %w", where, s.err))
	tooLarge := errors.As(err, new(copies.TooLargeError))
	switch {
	case errors.Is(err, runs.ErrStillTooLarge):
		return nil
	case tooLarge && s.care == routine:
		c.Notify(hint.Notice{
			Text: fmt.Sprintf("ordinary commands get no snapshot%s, for asb undo: %s; this is said once", where, s.err),
			Hint: "agents and asb sh still get one, and so does any command with --snapshot",
		})
		return nil
	case tooLarge:
		err = hint.With(err, "have git ignore what is large, or raise review.max_snapshot_size in asb's config")
	}
	if s.care == demanded {
		return err
	}
	c.Notify(hint.Notice{Warning: true, Text: "asb undo will not work: cannot " + err.Error(), Hint: hints(err)})
	return nil
}

// tellLeftOut names each path once. Only what git would keep is named to an agent's user every time.
func (c *cover) tellLeftOut(s *snapshot, where string) {
	for _, reason := range []copies.Reason{copies.NoRoom, copies.TooLarge, copies.Unreadable, copies.TooDeep} {
		leftOut := s.open.NewLeftOut
		if reason == copies.NoRoom && s.care > routine {
			leftOut = s.open.LeftOut
		}
		var paths []review.Name
		for _, o := range leftOut {
			if o.Reason == reason {
				paths = append(paths, o.Path)
			}
		}
		if len(paths) > 0 {
			c.Notify(hint.Notice{
				Warning: reason == copies.NoRoom && s.care > routine,
				Text:    fmt.Sprintf("left out of the snapshot%s (%s): %s", where, reason, review.Some(paths)),
			})
		}
	}
}

// tellEnd says what an agent changed. Of another command's changes it tells only if work is missing,
// since they may as well be the user's own.
func (c *cover) tellEnd(s *snapshot, end runs.Ending, shared bool) {
	run, asb, where := s.open.Run, "asb", ""
	if shared {
		asb, where = "asb -C "+text.Quote(end.Path), "in "+end.Path+", "
	}
	revert := asb + " undo"
	if run.Changes.Files() == 0 && run.Snapshot.GitFiles == 0 && onlyEditsIgnored(run.Changes) {
		revert += " --ignored"
	}
	next := fmt.Sprintf("review: %s diff %s; revert: %s", asb, run.RunID, revert)
	if uncovered := c.uncovered(); len(uncovered) > 0 && !shared {
		next = "not covered: " + text.Some(uncovered) + "; " + next
	}
	if s.care >= agent {
		c.notef("%s%s; %s", where, run.Describe(), next)
	} else if len(end.Missing) > 0 {
		c.warnf("%swork that git does not have is gone: %s; %s", where, review.Some(end.Missing), next)
	}
	if len(end.Beyond) > 0 {
		c.warnf("%sgone, and not in the snapshot: %s", where, review.Some(end.Beyond))
	}
}

func onlyEditsIgnored(changes review.Summary) bool {
	deletes := func(p review.IgnoredPath) bool { return p.Deleted > 0 }
	return len(changes.Ignored) > 0 && !slices.ContainsFunc(changes.Ignored, deletes)
}

// uncovered returns the shares that have no snapshot of their own.
func (c *cover) uncovered() []string {
	return slices.DeleteFunc(slices.Clone(c.shares), func(dir string) bool {
		return slices.ContainsFunc(c.taken, func(s *snapshot) bool {
			return s.open != nil && s.records.Project.Path == dir
		})
	})
}

// hints joins those of an error into one.
func hints(err error) string { return strings.Join(hint.Of(err), "; or ") }
