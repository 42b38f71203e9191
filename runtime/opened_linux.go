package runtime

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"asb/internal/plan"
)

// Opened returns the hidden files that a command has opened since the last call.
func (c *Container) Opened() []string {
	a, _ := c.call(request{Opened: true}) // a sandbox that has ended has nothing to tell
	return a.Opened
}

// noteOpened watches what each hidden file shows, and marks those that were opened. A watch ends at the
// first open, so no command can flood the queue on which the guards rest; asking for it again then gives
// a new number. It runs in the keeper's own mount namespace, with cs.mu held.
func (cs *coverSet) noteOpened() {
	for i := range cs.stage.covers {
		c := &cs.stage.covers[i]
		if c.Kind != plan.Hide || c.Sealed || len(c.Names) > 0 {
			continue
		}
		source := filepath.Join(cs.stage.inside.Name(), strings.TrimPrefix(c.source, plan.Inside))
		watch, err := unix.InotifyAddWatch(cs.inotify, source, unix.IN_OPEN|unix.IN_ONESHOT)
		if err == nil { // with no watch left, the file is hidden all the same
			c.opened, c.watch = c.opened || (c.watch != 0 && c.watch != watch), watch
		}
	}
}

func (cs *coverSet) takeOpened() (paths []string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.noteOpened()
	for i := range cs.stage.covers {
		if c := &cs.stage.covers[i]; c.opened {
			paths, c.opened = append(paths, c.Path), false
		}
	}
	return paths
}
