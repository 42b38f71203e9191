package text

import (
	"fmt"
	"strings"
	"time"
)

// Day is the unit d of a Duration.
const Day = 24 * time.Hour

// Duration writes one as people do: 2d, 12h or 1h30m.
func Duration(d time.Duration) string {
	if d >= Day && d%Day == 0 {
		return fmt.Sprint(int64(d/Day), "d")
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}
