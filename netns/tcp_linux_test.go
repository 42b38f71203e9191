package netns

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func echo(c *client) { _, _ = io.Copy(c, c) }

func TestWithoutALinkOnlyLoopbackWorks(t *testing.T) {
	if link := enter(t, false); link != nil {
		t.Fatal("got a link")
	}
	l, err := net.Listen("tcp", "127.0.0.1:80")
	check(t, err)
	defer l.Close()
	dial(t, "tcp", "127.0.0.1:80")
	if _, err := net.Dial("tcp", serverIPv4); !errors.Is(err, unix.ENETUNREACH) {
		t.Fatalf("got %v, want no route", err)
	}
	if first, _ := os.ReadFile("/proc/sys/net/ipv4/ip_unprivileged_port_start"); string(first) != "0\n" {
		t.Fatalf("unprivileged ports start at %q", first)
	}
}

func TestHandlerDecidesAtTheSYN(t *testing.T) {
	start(t, fake{connect: func(_ context.Context, dst netip.AddrPort) (func(net.Conn), error) {
		if dst.Port() != 443 {
			return nil, errors.New("denied")
		}
		return func(c net.Conn) { _, _ = io.WriteString(c, dst.String()); c.Close() }, nil
	}})
	for _, address := range []string{serverIPv4, serverIPv6, Nameserver + ":443"} {
		if got, err := io.ReadAll(dial(t, "tcp", address)); string(got) != address {
			t.Errorf("dialled %s, and the handler saw %q (%v)", address, got, err)
		}
		if _, err := net.Dial("tcp", strings.Replace(address, "443", "22", 1)); !errors.Is(err, unix.ECONNREFUSED) {
			t.Errorf("a denied port of %s: %v", address, err)
		}
	}
}

// roundTrip sends data, shuts down its sending side and expects the same back.
func roundTrip(t *testing.T, address string, size int) {
	t.Helper()
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	c := dial(t, "tcp", address).(*net.TCPConn)
	go func() { _, _ = c.Write(data); _ = c.CloseWrite() }()
	if got, err := io.ReadAll(c); err != nil || !bytes.Equal(got, data) {
		t.Fatalf("%s returned %d of %d bytes, or others: %v", address, len(got), size, err)
	}
}

func TestStreamsArriveIntact(t *testing.T) {
	s := start(t, serving(echo))
	roundTrip(t, serverIPv4, 16<<20)
	roundTrip(t, serverIPv6, 16<<20)
	eventually(t, "the large buffers are back", func() bool { return s.built().budget.used.Load() == 0 })
}

func TestManyUploadsShareTheLargeBuffers(t *testing.T) {
	const streams, size = sharedBuffers/largeBuffer + 8, 2 * largeBuffer
	for _, start := range []func(testing.TB, Handler) *Stack{start, startCramped} {
		arrived := make(chan int64)
		s := start(t, serving(func(c *client) {
			n, _ := io.CopyN(io.Discard, c, size)
			arrived <- n
			_, _ = c.Read(make([]byte, 1))
		}))
		data := make([]byte, size)
		for range streams {
			c := dial(t, "tcp", serverIPv4)
			go func() { _, _ = c.Write(data) }()
		}
		for range streams {
			if n := <-arrived; n != size {
				t.Fatalf("%d of %d bytes", n, size)
			}
		}
		used := s.built().budget.used.Load()
		if used < sharedBuffers/2-largeBuffer || used > sharedBuffers/2+streams*smallBuffer {
			t.Fatalf("%d bytes of buffers", used)
		}
		s.Close()
	}
}

func TestStreamsArriveWhenTheBudgetIsSpent(t *testing.T) {
	s := start(t, serving(echo))
	roundTrip(t, serverIPv4, 1)
	s.built().budget.used.Add(sharedBuffers)
	roundTrip(t, serverIPv4, 256<<10)
	if used := s.built().budget.used.Load(); used != sharedBuffers {
		t.Fatalf("%d bytes over the budget", used-sharedBuffers)
	}
}

func TestRingTakesOverOnlyForBulk(t *testing.T) {
	startCramped(t, serving(echo))
	mapped := func() bool {
		maps, _ := os.ReadFile("/proc/self/maps")
		return bytes.Contains(maps, []byte("socket:["))
	}
	if roundTrip(t, serverIPv4, 1000); mapped() {
		t.Fatal("a small request made a ring")
	}
	roundTrip(t, serverIPv4, 4<<20)
	eventually(t, "there is a ring", mapped)
	roundTrip(t, serverIPv6, 2*ringFrames*frameSize)
	if got := ask(t, Nameserver+":53", "name"); got != "re: name" {
		t.Fatalf("got %q", got)
	}
}

func TestAConnectionOutlivesItsDeadline(t *testing.T) {
	timedOut := make(chan error)
	start(t, serving(func(c *client) {
		_ = c.SetReadDeadline(time.Now().Add(time.Millisecond))
		_, err := c.Read(make([]byte, 1))
		timedOut <- err
		_ = c.SetReadDeadline(time.Time{})
		echo(c)
	}))
	c := dial(t, "tcp", serverIPv4)
	if err := <-timedOut; !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("got %#v", err)
	}
	_, _ = c.Write([]byte{1})
	_, err := c.Read(make([]byte, 1))
	check(t, err)
}

func TestHandlerCanReset(t *testing.T) {
	start(t, serving(func(c *client) { _, _ = c.Read(make([]byte, 1)); _ = c.SetLinger(0) }))
	c := dial(t, "tcp", serverIPv4)
	_, _ = c.Write([]byte{1})
	if _, err := io.ReadAll(c); !errors.Is(err, unix.ECONNRESET) {
		t.Fatalf("got %v, want a reset", err)
	}
}

func TestServeGetsNilWhenTheClientGaveUp(t *testing.T) {
	gone, served := make(chan struct{}), make(chan net.Conn)
	start(t, fake{connect: func(context.Context, netip.AddrPort) (func(net.Conn), error) {
		<-gone
		return func(c net.Conn) { served <- c }, nil
	}})
	if _, err := net.DialTimeout("tcp", serverIPv4, 200*time.Millisecond); err == nil {
		t.Fatal("connected before the handler agreed")
	}
	close(gone)
	if c := <-served; c != nil {
		t.Fatalf("got %#v", c)
	}
}

func TestConnectionsAreBoundedAndTheirPlacesComeBack(t *testing.T) {
	s := start(t, serving(echo))
	var open []net.Conn
	for range maxConnections {
		eventually(t, "the last handshake is counted once",
			func() bool { return len(open) < maxConnections-8 || s.built().pending.Load() == 0 })
		open = append(open, dial(t, "tcp", serverIPv4))
	}
	if _, err := net.Dial("tcp", serverIPv4); !errors.Is(err, unix.ECONNREFUSED) {
		t.Fatalf("one too many: %v", err)
	}
	for i, c := range open {
		if i%2 == 0 {
			check(t, c.(*net.TCPConn).SetLinger(0))
		}
		c.Close()
	}
	eventually(t, "all are gone", func() bool { return s.built().stack.Stats().TCP.CurrentConnected.Value() == 0 })
	roundTrip(t, serverIPv4, 10)
}

// A burst overflows the link's queue at the usual net.core.rmem_max. Here the link is made to lose a frame.
func TestALostResetFreesItsPlace(t *testing.T) {
	s := start(t, serving(echo))
	quiet, lost := dial(t, "tcp", serverIPv4), dial(t, "tcp", serverIPv4)
	connected := s.built().stack.Stats().TCP.CurrentConnected
	eventually(t, "both are connected", func() bool { return connected.Value() == 2 && s.built().pending.Load() == 0 })
	check(t, control(s.wire.socket, deafen))
	check(t, lost.(*net.TCPConn).SetLinger(0))
	lost.Close()
	time.Sleep(probeAfter / 5) // a busy kernel passes the frame on after Close has returned
	check(
		t,
		control(s.wire.socket,
			func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0) }),
	)
	eventually(t, "only the quiet one is left", func() bool { return connected.Value() == 1 })
	_, err := quiet.Write([]byte{1})
	check(t, err)
	_, err = quiet.Read(make([]byte, 1))
	check(t, err)
}

func TestCloseEndsEverything(t *testing.T) {
	waiting, cancelled, echoing := make(chan struct{}), make(chan struct{}), serving(echo)
	s := start(t, fake{connect: func(ctx context.Context, dst netip.AddrPort) (func(net.Conn), error) {
		if dst.Addr().Is4() {
			return echoing.connect(ctx, dst)
		}
		close(waiting)
		<-ctx.Done()
		close(cancelled)
		return nil, ctx.Err()
	}})
	_, _ = net.DialTimeout("tcp", serverIPv6, 200*time.Millisecond)
	<-waiting
	c := dial(t, "tcp", serverIPv4) // a host that never answers delays no other
	_, _ = c.Write([]byte{1})
	_, _ = c.Read(make([]byte, 1))
	check(t, s.Close())
	<-cancelled
	if _, err := io.ReadAll(c); !errors.Is(err, unix.ECONNRESET) {
		t.Fatalf("got %v, want a reset", err)
	}
	eventually(t, "the kernel has released the packet sockets", func() bool {
		table, err := os.ReadFile("/proc/thread-self/net/packet")
		return err == nil && bytes.Count(table, []byte("\n")) == 1
	})
}

func BenchmarkSetupServeClose(b *testing.B) {
	for b.Loop() {
		start(b, fake{}).Close()
	}
}

func BenchmarkStream(b *testing.B) {
	block := make([]byte, 256<<10)
	write := func(c net.Conn, n int) {
		for range n {
			_, _ = c.Write(block)
		}
	}
	read := func(c net.Conn) {
		for buf, err := make([]byte, len(block)), error(nil); err == nil; {
			_, err = c.Read(buf)
		}
	}
	for name, start := range map[string]func(testing.TB, Handler) *Stack{"roomy": start, "cramped": startCramped} {
		b.Run("down/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(block)))
			start(b, serving(func(c *client) { write(c, b.N) }))
			read(dial(b, "tcp", serverIPv4))
		})
		b.Run("up/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(block)))
			start(b, serving(func(c *client) { read(c) }))
			c := dial(b, "tcp", serverIPv4).(*net.TCPConn)
			write(c, b.N)
			check(b, c.CloseWrite())
			read(c)
		})
	}
}
