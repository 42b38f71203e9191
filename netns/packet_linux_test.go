package netns

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"
)

func ask(t *testing.T, address, query string) string {
	t.Helper()
	c, reply := dial(t, "udp", address), make([]byte, frameSize)
	_, err := c.Write([]byte(query))
	check(t, err)
	n, err := c.Read(reply)
	check(t, err)
	return string(reply[:n])
}

func TestPort53OfAnyAddressIsTheResolver(t *testing.T) {
	start(t, fake{})
	for _, address := range []string{Nameserver + ":53", "198.18.0.7:53", "[2001:db8::7]:53"} {
		for _, query := range []string{"odd", "even", strings.Repeat("x", maxQuerySize)} {
			if got := ask(t, address, query); got != "re: "+query {
				t.Errorf("%s answered %.20q", address, got)
			}
		}
	}
}

func TestOtherUDPIsRefusedAtOnce(t *testing.T) {
	start(t, fake{})
	for _, address := range []string{serverIPv4, serverIPv6} {
		c := dial(t, "udp", address)
		_, _ = c.Write(make([]byte, 1200))
		if _, err := c.Read(make([]byte, 1)); !errors.Is(err, unix.ECONNREFUSED) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestPingIsRefusedAtOnce(t *testing.T) {
	start(t, fake{})
	check(t, os.WriteFile("/proc/sys/net/ipv4/ping_group_range", []byte("0 0"), 0))
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, unix.IPPROTO_ICMP)
	check(t, err)
	defer unix.Close(fd)
	check(t, unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &unix.Timeval{Sec: 30}))
	check(t, unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{198, 18, 0, 7}}))
	_, err = unix.Write(fd, []byte{byte(header.ICMPv4Echo), 0, 0, 0, 0, 0, 0, 1})
	check(t, err)
	if _, err := unix.Read(fd, make([]byte, 64)); !errors.Is(err, unix.ECONNREFUSED) {
		t.Fatal(err)
	}
}

func TestQueryFloodIsBounded(t *testing.T) {
	var held atomic.Int64
	release := make(chan struct{})
	s := start(t, fake{resolve: func(_ context.Context, query []byte) []byte {
		held.Add(1)
		<-release
		return query
	}})
	flood, marker := dial(t, "udp", Nameserver+":53"), dial(t, "udp", serverIPv4)
	for range 4 * maxQueries {
		_, _ = flood.Write([]byte("name"))
		_, _ = marker.Write(nil)
		_, _ = marker.Read(make([]byte, 1)) // its refusal shows that the query was read
	}
	eventually(t, "the queries have arrived", func() bool { return held.Load() >= maxQueries })
	if n := held.Load(); n != maxQueries {
		t.Fatalf("%d queries at once", n)
	}
	close(release)
	eventually(t, "they are answered", func() bool { return len(s.queries) == 0 })
	if got := ask(t, Nameserver+":53", "name"); got != "name" {
		t.Fatalf("after the flood: %q", got)
	}
}

func seedPackets() [][]byte {
	syn := header.TCP(make([]byte, header.TCPMinimumSize))
	syn.Encode(
		&header.TCPFields{SrcPort: 4000, DstPort: 443, DataOffset: header.TCPMinimumSize, Flags: header.TCPFlagSyn},
	)
	var seeds [][]byte
	for _, p := range []packet{
		{network: header.IPv4ProtocolNumber,
			src: tcpip.AddrFrom4([4]byte{198, 18, 0, 7}), dst: tcpip.AddrFrom4([4]byte{198, 19, 255, 2})},
		{network: header.IPv6ProtocolNumber, src: tcpip.AddrFromSlice(net.ParseIP("2001:db8::7")),
			dst: tcpip.AddrFromSlice(net.ParseIP("2001:db8::2"))},
	} {
		p.payload = []byte{0, 53, 0, 53, 0, 8, 0, 0}
		seeds = append(seeds, p.reply(header.TCPProtocolNumber, syn), p.answer([]byte("name")), p.refusal())
	}
	return seeds
}

func TestGarbageLeavesTheLinkUsable(t *testing.T) {
	start(t, serving(echo))
	fd, err := unix.Socket(unix.AF_PACKET, unix.SOCK_DGRAM, 0)
	check(t, err)
	defer unix.Close(fd)
	to := &unix.SockaddrLinklayer{Ifindex: nearIndex, Halen: 6}
	for _, seed := range seedPackets() {
		for i := 1; i < len(seed); i++ {
			_ = unix.Sendto(fd, seed[:i], 0, to)
			seed[i-1] ^= 0xff
			check(t, unix.Sendto(fd, seed, 0, to))
			seed[i-1] ^= 0xff
		}
		time.Sleep(time.Millisecond)
	}
	roundTrip(t, serverIPv4, 1<<20)
}

func FuzzDeliver(f *testing.F) {
	for _, seed := range seedPackets() {
		f.Add(seed)
	}
	sink, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	check(f, err)
	raw, err := sink.SyscallConn()
	check(f, err)
	s := newStack(&wire{socket: sink, spare: sink, raw: raw}, fake{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, ok := parsePacket(data); ok && p.deservesRefusal() {
			if r, _ := parsePacket(p.refusal()); r.dst != p.src || r.deservesRefusal() {
				t.Fatalf("bad refusal of %x", data)
			}
		}
		s.deliver(buffer.NewViewWithData(data))
	})
}

// The kernel finishes with a new IPv6 address in the background, later if others make namespaces too.
func TestTheFirstAnswerOverIPv6Arrives(t *testing.T) {
	for range 4 {
		t.Run("starter", func(t *testing.T) {
			t.Parallel()
			for round := 0; round < 25 && !t.Failed(); round++ {
				t.Run("link", func(t *testing.T) {
					start(t, fake{})
					if got := ask(t, "[2001:db8::7]:53", "name"); got != "re: name" {
						t.Errorf("answered %q", got)
					}
				})
			}
		})
	}
}
