package terminal

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

const getTermios, setTermios = unix.TCGETS, unix.TCSETS

// readable waits, and returns the first of the descriptors that has input, or -1.
func readable(timeout time.Duration, fds ...int) int {
	polls := make([]unix.PollFd, len(fds))
	for i, fd := range fds {
		polls[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	for {
		if _, err := unix.Poll(polls, int(timeout.Milliseconds())); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	for _, p := range polls {
		if p.Revents != 0 {
			return int(p.Fd)
		}
	}
	return -1
}
