package runtime

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A socket belongs to the network namespace that it was made in, whoever holds it. So the keeper
// only makes them, and asb connects and binds them.

func loopbacks(port uint16) []unix.Sockaddr {
	return []unix.Sockaddr{
		&unix.SockaddrInet4{Port: int(port), Addr: [4]byte{127, 0, 0, 1}},
		&unix.SockaddrInet6{Port: int(port), Addr: [16]byte{15: 1}},
	}
}

func (c *Container) socket(addr unix.Sockaddr, kind int) (*os.File, error) {
	family := unix.AF_INET
	if _, ok := addr.(*unix.SockaddrInet6); ok {
		family = unix.AF_INET6
	}
	return c.callForFile(request{Family: family, Type: kind})
}

func (c *Container) callForFile(r request) (*os.File, error) {
	a, err := c.call(r)
	if err != nil {
		return nil, err
	}
	if len(a.files) != 1 {
		return nil, unix.EMFILE // the kernel drops a descriptor that there is no room for
	}
	return a.files[0], nil
}

// Dial connects to a port on the sandbox's loopback, by IPv4 or else IPv6.
func (c *Container) Dial(ctx context.Context, port uint16) (_ net.Conn, err error) {
	for _, addr := range loopbacks(port) {
		conn, failure := c.dial(ctx, addr)
		if failure == nil {
			return conn, nil
		}
		if err == nil {
			err = fmt.Errorf("connect to port %d in the sandbox: %w", port, failure)
		}
	}
	return nil, err
}

func (c *Container) dial(ctx context.Context, addr unix.Sockaddr) (net.Conn, error) {
	f, err := c.socket(addr, unix.SOCK_STREAM|unix.SOCK_NONBLOCK)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	raw, err := f.SyscallConn()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = f.SetWriteDeadline(time.Now()) })()
	waitErr := raw.Write(func(fd uintptr) bool {
		err = unix.Connect(int(fd), addr)
		return !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY)
	})
	if err != nil || waitErr != nil {
		return nil, errors.Join(waitErr, err)
	}
	return net.FileConn(f)
}

// Listen listens at a port on the sandbox's loopback, by IPv4 and, if the kernel has it, IPv6.
func (c *Container) Listen(port uint16) (listeners []net.Listener, err error) {
	for i, addr := range loopbacks(port) {
		l, err := c.listen(addr)
		if err != nil && i == 0 {
			return nil, fmt.Errorf("listen at port %d in the sandbox: %w", port, err)
		}
		if err == nil {
			listeners = append(listeners, l)
		}
	}
	return listeners, nil
}

func (c *Container) listen(addr unix.Sockaddr) (net.Listener, error) {
	f, err := c.socket(addr, unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	_ = unix.SetsockoptInt(int(f.Fd()), unix.SOL_SOCKET, unix.SO_REUSEADDR,
		1) // the port may have been open a moment ago
	if err := unix.Bind(int(f.Fd()), addr); err != nil {
		return nil, err
	}
	if err := unix.Listen(int(f.Fd()), unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(f)
}

// ListenPacket binds a UDP port on the sandbox's IPv4 loopback.
func (c *Container) ListenPacket(port uint16) (net.PacketConn, error) {
	addr := loopbacks(port)[0]
	f, err := c.socket(addr, unix.SOCK_DGRAM)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := unix.Bind(int(f.Fd()), addr); err != nil {
		return nil, err
	}
	return net.FilePacketConn(f)
}

// Socket returns a socket in the sandbox's network.
func (c *Container) Socket(family, kind, protocol int) (*os.File, error) {
	return c.callForFile(request{Family: family, Type: kind, Protocol: protocol})
}

// ListenUnix listens at a name in plan.SocketDir.
func (c *Container) ListenUnix(name string) (net.Listener, error) {
	f, err := c.callForFile(request{Listen: name})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return net.FileListener(f)
}
