package netns

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"asb/test/harness"
)

// TestMain runs the tests again in a user and a network namespace that lead nowhere.
func TestMain(m *testing.M) {
	if os.Getenv("NETNS_TEST_INSIDE") != "" {
		os.Exit(m.Run())
	}
	harness.NotInASandbox(m)
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), "NETNS_TEST_INSIDE=1")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := cmd.Run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// Destinations that only the test's handler answers.
const (
	serverIPv4 = "198.18.0.7:443"
	serverIPv6 = "[2001:db8::7]:443"
)

// A fake is a Handler made of functions.
type fake struct {
	connect func(ctx context.Context, dst netip.AddrPort) (func(net.Conn), error)
	resolve func(ctx context.Context, query []byte) []byte
}

func (f fake) Connect(ctx context.Context, dst netip.AddrPort) (func(net.Conn), error) {
	if f.connect == nil {
		return nil, errors.New("denied")
	}
	return f.connect(ctx, dst)
}

func (f fake) Resolve(ctx context.Context, query []byte) []byte {
	if f.resolve == nil {
		return append([]byte("re: "), query...)
	}
	return f.resolve(ctx, query)
}

// serving accepts every connection, and closes it after serve.
func serving(serve func(c *client)) fake {
	return fake{connect: func(context.Context, netip.AddrPort) (func(net.Conn), error) {
		return func(c net.Conn) {
			if c != nil {
				defer c.Close()
				serve(c.(*client))
			}
		}, nil
	}}
}

// enter moves the test's goroutine into a new network namespace. Its thread ends with it.
func enter(t testing.TB, linked bool) *os.File {
	t.Helper()
	runtime.LockOSThread()
	check(t, unix.Unshare(unix.CLONE_NEWNET))
	link, err := Setup(linked)
	check(t, err)
	return link
}

func start(t testing.TB, h Handler) *Stack {
	t.Helper()
	s, err := Serve(enter(t, true), h)
	check(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// startCramped is start on a host with the usual net.core.rmem_max.
func startCramped(t testing.TB, h Handler) *Stack {
	t.Helper()
	link := enter(t, true)
	defer link.Close()
	socket, spare, err := unpack(link)
	check(t, err)
	check(t,
		control(socket, func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, 212992) }))
	w, err := newWire(socket, spare)
	check(t, err)
	s := newStack(w, h)
	w.start(s.deliver)
	t.Cleanup(func() { s.Close() })
	return s
}

func dial(t testing.TB, network, address string) net.Conn {
	t.Helper()
	c, err := net.DialTimeout(network, address, time.Minute)
	check(t, err)
	check(t, c.SetDeadline(time.Now().Add(time.Minute)))
	t.Cleanup(func() { c.Close() })
	return c
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// built returns the TCP stack, once a connection has been made. The race detector cannot see that
// order, which goes through the kernel.
func (s *Stack) built() *terminator {
	s.tcpOnce.Do(func() { panic("no connection has been made") })
	return s.tcp
}
