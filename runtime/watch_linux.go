package runtime

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"asb/internal/fspath"
	"asb/internal/plan"

	"golang.org/x/sys/unix"
)

// watch puts covers back. The kernel detaches a mount when the host replaces the file under it,
// as editors and git do. It returns only when it cannot go on.
func (cs *coverSet) watch(report func(Restored)) error {
	buf := make([]byte, 16<<10)
	for {
		n, err := unix.Read(cs.inotify, buf)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return fmt.Errorf("watch the protected files: %w", err)
		}
		if err := cs.handle(buf[:n], report); err != nil {
			return err
		}
	}
}

func (cs *coverSet) handle(events []byte, report func(Restored)) error {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for len(events) >= unix.SizeofInotifyEvent {
		event := (*unix.InotifyEvent)(unsafe.Pointer(&events[0]))
		name := bytes.TrimRight(events[unix.SizeofInotifyEvent:][:event.Len], "\x00")
		events = events[unix.SizeofInotifyEvent+event.Len:]
		if event.Mask&unix.IN_IGNORED != 0 {
			delete(cs.dirs, event.Wd)
			continue
		}
		if event.Mask&unix.IN_OPEN != 0 {
			continue // see noteOpened
		}
		// When the queue overflows there is neither directory nor name, and every path is within "".
		if err := cs.restore(filepath.Join(cs.dirs[event.Wd], string(name)), report); err != nil {
			return err
		}
	}
	return nil
}

// restore covers again whatever is at or under a path that has just appeared.
func (cs *coverSet) restore(appeared string, report func(Restored)) error {
	for i := range cs.stage.covers {
		c := &cs.stage.covers[i]
		if !fspath.Within(c.Path, cmp.Or(appeared, "/")) {
			continue
		}
		if c.Path == appeared {
			c.mount = 0 // the detached mount's id may be another's by now
		}
		if err := cs.hold(c, map[string]bool{}); err != nil {
			return err
		}
		mounted, err := cs.place(c)
		if err != nil {
			return err
		}
		if mounted && !c.generated && c.Kind != plan.Copy {
			report(Restored{Path: c.Path, Reason: c.Reason})
		}
	}
	return nil
}
