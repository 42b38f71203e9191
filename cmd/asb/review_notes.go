package main

import (
	"fmt"
	"slices"
	"strings"

	"asb/internal/hint"
	"asb/internal/review"
	"asb/internal/text"
)

// reviewNotes returns what the user must know of the chosen changes, and a patch cannot say.
// Warnings come first.
func reviewNotes(set *review.Set, choice review.Choice) []hint.Notice {
	set.Inspect(nil)
	var notes []hint.Notice
	warn := func(format string, args ...any) {
		notes = append(notes, hint.Notice{Text: fmt.Sprintf(format, args...), Warning: true})
	}
	note := func(format string, args ...any) {
		notes = append(notes, hint.Notice{Text: fmt.Sprintf(format, args...)})
	}
	covered := slices.DeleteFunc(slices.Clone(set.Changes), func(c review.Change) bool { return !choice.Covers(c) })
	for _, tip := range set.Tips {
		if tip.Withheld != "" && len(choice.Paths) == 0 {
			warn("%s is withheld: %s", tipName(tip), tip.Withheld)
		}
	}
	for _, c := range covered {
		if c.Runs != "" && c.Withheld == "" {
			warn("%s %s", review.QuotePath(c.Path), runsOnHost(c))
		}
		if c.Warning != "" && choice.Takes(c) {
			warn("%s %s", review.QuotePath(c.Path), c.Warning)
		}
	}
	for _, tip := range set.Tips {
		for _, c := range tip.Changes {
			for _, what := range []string{runsOnHost(c), c.Warning, isWithheld(c)} {
				if what != "" && choice.Covers(c) {
					warn("on %s, %s %s", placeOnTip(tip, c), review.QuotePath(c.Path), what)
				}
			}
		}
	}
	for _, c := range covered {
		switch {
		case c.Withheld != "" && c.New.ID != "":
			warn("%s is %s, and is never applied; the run's version is %s", review.QuotePath(c.Path), c.Withheld,
				text.Quote(set.NewVersion(c)))
		case c.Withheld != "" && c.Status() != 0:
			warn("%s is %s, so its deletion is never applied", review.QuotePath(c.Path), c.Withheld)
		case c.OldLost:
			warn("%s changed in the project during the run, and no first version is left to compare with",
				review.QuotePath(c.Path))
		}
	}
	for i, left := range set.Leftovers {
		switch kept := set.KeptAt(i); {
		case left.Ignored || !choice.Covers(review.Change{Path: left.Path}):
		case kept == "":
			warn("%s is not brought back: %s", review.QuotePath(left.Path), left.Reason)
		default:
			warn("%s is not brought back: %s; it is kept as %s", review.QuotePath(left.Path), left.Reason,
				text.Quote(kept))
		}
	}
	for _, tip := range set.Tips {
		var paths []string
		for _, c := range tip.Changes {
			if c.Commit == "" {
				paths = append(paths, review.QuotePath(c.Path))
			}
		}
		if len(paths) > 0 && len(choice.Paths) == 0 {
			note("%s differs from the run's files in %s", tipName(tip), text.Some(paths))
		}
	}
	if choice.Ignored {
		return notes
	}
	for _, ignored := range review.Summarize(covered).Ignored {
		note("ignored files in %s: %s", review.QuotePath(ignored.Path), ignoredCounts(ignored))
	}
	return notes
}

func tipName(tip review.Tip) string {
	if tag, ok := strings.CutPrefix(tip.Suffix, "/"); ok {
		return "the run's tag " + tag
	}
	return strings.TrimSpace("the run's branch " + strings.TrimPrefix(tip.Suffix, "-"))
}

// placeOnTip names the commit too if the tip itself no longer has that version.
func placeOnTip(tip review.Tip, c review.Change) string {
	if c.Commit == "" {
		return tipName(tip)
	}
	return fmt.Sprintf("%s, in the earlier commit %.12s", tipName(tip), c.Commit)
}

func runsOnHost(c review.Change) string {
	switch {
	case c.Runs == "":
		return ""
	case c.New.Kind == review.Nothing:
		return "is deleted, and was run on the host by " + c.Runs
	case c.IgnoredAs != "":
		return "is run on the host by " + c.Runs + " (an ignored file: see it with --ignored)"
	}
	return "is run on the host by " + c.Runs
}

func isWithheld(c review.Change) string {
	if c.Withheld == "" {
		return ""
	}
	return "is " + c.Withheld
}

func ignoredCounts(p review.IgnoredPath) string {
	var parts []string
	for i, n := range []int{p.Created, p.Modified, p.Deleted} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", [...]string{"created", "modified", "deleted"}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// sayNotes prints the first few of each kind of note.
func sayNotes(con *console, notes []hint.Notice, runID string) {
	seen := map[bool]int{}
	for _, n := range notes {
		seen[n.Warning]++
		if seen[n.Warning] <= maxListed {
			con.notice(n)
		}
	}
	if more := max(seen[true]-maxListed, 0) + max(seen[false]-maxListed, 0); more > 0 {
		con.notice(hint.Notice{
			Text:    fmt.Sprintf("and %d more; see: asb diff %s --stat", more, runID),
			Warning: seen[true] > maxListed,
		})
	}
}

// totals returns a line such as "2 files changed, 3 insertions(+), 1 deletion(-)".
func totals(s review.Summary) string {
	if s.Files() == 0 {
		return "no files changed"
	}
	return fmt.Sprintf("%s changed, %s(+), %s(-)", text.Count(s.Files(), "file"), text.Count(s.Insertions, "insertion"),
		text.Count(s.Deletions, "deletion"))
}
