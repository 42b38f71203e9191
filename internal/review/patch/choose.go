package patch

import (
	"fmt"
	"strings"

	"asb/internal/review"
)

// ChooseHunks shows ask each hunk of a change that is not applied yet, as a patch, and returns the
// text that the chosen ones give, or nil if that is all of them. A change that is not from one text
// to another is one hunk.
func ChooseHunks(s *review.Set, c review.Change, ask func(patch string) bool) (text []byte, some bool, err error) {
	var t review.Texts
	if c.EditsText() {
		if t, _, err = s.TextsOf(c); err != nil {
			return nil, false, err
		}
	}
	var head strings.Builder
	if t.Base == t.Theirs {
		err := Write(&head, s, []review.Change{c}, false)
		return nil, err == nil && ask(head.String()), err
	}
	fmt.Fprintf(&head, "diff --git %s %s\n", review.QuotePath("a/"+c.Path), review.QuotePath("b/"+c.Path))
	if c.Old.GitMode() != c.New.GitMode() {
		fmt.Fprintf(&head, "old mode %s\nnew mode %s\n", c.Old.GitMode(), c.New.GitMode())
	}
	lines := Lines(t.Base)
	edits := Edits(lines, Lines(t.Theirs))
	var chosen []Edit
	for _, e := range edits {
		if ask(head.String() + e.Hunk(lines)) {
			chosen = append(chosen, e)
		}
	}
	if len(chosen) == len(edits) {
		return nil, true, nil
	}
	return []byte(Apply(lines, chosen)), len(chosen) > 0, nil
}
