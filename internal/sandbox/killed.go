package sandbox

import (
	"time"

	"golang.org/x/sys/unix"

	"asb/internal/hint"
)

// ExplainKill returns why a joined command that began then ended with that status, if it was
// killed for memory. A joined command with no terminal gets no notices while it runs.
func (r Remote) ExplainKill(status int, began time.Time) (hint.Notice, bool) {
	if status != 128+int(unix.SIGKILL) {
		return hint.Notice{}, false
	}
	if now, err := r.Status(); err == nil {
		for _, limit := range now.Limits {
			if limit.LastKill != nil && limit.LastKill.At.After(began) {
				return limit.LastKill.Notice, true
			}
		}
	}
	return hint.Notice{}, false
}
