package ports

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"asb/netns"
)

// Tables is the part of a Loopback that asks the kernel.
type Tables struct {
	Socket func(domain, kind, protocol int) (*os.File, error) // makes one in the sandbox's namespace

	mu      sync.Mutex
	sockets [2]*os.File // for each side's table of listeners, made at the first need
}

// Listeners returns the TCP ports that are open on one side's loopback.
func (t *Tables) Listeners(of Side) (_ Set, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	socket := &t.sockets[of]
	if *socket == nil {
		if *socket, err = t.open(of); err != nil {
			return nil, err
		}
	}
	return netns.Listening(*socket)
}

func (t *Tables) open(of Side) (*os.File, error) {
	if of == inSandbox {
		return t.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG)
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "sock_diag"), nil
}

// Tap returns nil if refusals cannot be watched.
func (t *Tables) Tap() Tap {
	socket, err := t.Socket(unix.AF_PACKET, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	tap, err := netns.NewTap(socket)
	if err != nil {
		return nil
	}
	return tap
}
