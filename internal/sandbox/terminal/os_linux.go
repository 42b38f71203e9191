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

// beingRead reports whether a process is waiting in a read of the pty. A terminal takes one reader
// at a time, so the kernel then turns away even a read of no bytes.
func beingRead(master int) bool {
	tty, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER,
		unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC)
	if errno != 0 {
		return false
	}
	defer unix.Close(int(tty))
	_, err := unix.Read(int(tty), nil)
	return errors.Is(err, unix.EAGAIN)
}
