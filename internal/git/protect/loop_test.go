package protect

import (
	"fmt"
	"testing"
	"time"
)

func TestWhatCountsAsALoop(t *testing.T) {
	same := func(int) string { return "x" }
	each := func(i int) string { return fmt.Sprint(i) }
	for name, c := range map[string]struct {
		path, detail func(i int) string
		pause        time.Duration
		endedAt      int // 0 for never
	}{
		"one file":                 {same, same, time.Millisecond, sameAgain},
		"one file, slowly":         {same, same, 3 * time.Second, fileAgain},
		"one file, now and then":   {same, same, 20 * time.Second, 0},
		"ever other settings":      {same, each, time.Millisecond, fileAgain},
		"ever other files":         {each, same, time.Millisecond, anyFileAgain},
		"many files in one look":   {each, same, 0, 0},
		"a file in each of a list": {each, same, time.Second, 0},
	} {
		var ps plants
		endedAt, at := 0, time.Now()
		for i := 1; i <= 1000 && endedAt == 0; i, at = i+1, at.Add(c.pause) {
			if ps.add(plant{c.path(i), c.detail(i), at}) {
				endedAt = i
			}
		}
		if endedAt != c.endedAt {
			t.Errorf("%s: ended at %d, want %d", name, endedAt, c.endedAt)
		}
	}
}
