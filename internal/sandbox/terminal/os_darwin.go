package terminal

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TIOCGETA, unix.TIOCSETA

// readable waits, and returns the first of the descriptors that has input, or -1. On macOS poll
// does not work on every terminal.
func readable(timeout time.Duration, fds ...int) int {
	for {
		var set unix.FdSet
		for _, fd := range fds {
			set.Set(fd)
		}
		limit := unix.NsecToTimeval(timeout.Nanoseconds())
		if _, err := unix.Select(slices.Max(fds)+1, &set, nil, nil, &limit); errors.Is(err, unix.EINTR) {
			continue
		}
		if i := slices.IndexFunc(fds, set.IsSet); i >= 0 {
			return fds[i]
		}
		return -1
	}
}

// beingRead cannot be told on macOS.
func beingRead(int) bool { return false }
