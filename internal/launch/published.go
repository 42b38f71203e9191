package launch

import (
	"time"

	"asb/internal/tool"
)

// notePublished exempts what the user has just published from the release age.
func (l *Launch) notePublished(names []string) {
	if err := tool.NotePublished(l.State, names, time.Now()); err != nil {
		l.warnf("installs will hold back what you have published: %s", err)
	}
}
