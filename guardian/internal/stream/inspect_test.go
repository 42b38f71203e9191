package stream

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

// A script is a client that sends its pieces one read at a time, and notes what the server has
// been given whenever it is asked for more.
type script struct {
	net.Conn
	pieces   [][]byte
	received bytes.Buffer
	progress []int
}

func (s *script) Read(p []byte) (int, error) {
	s.progress = append(s.progress, s.received.Len())
	if len(s.pieces) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.pieces[0])
	if s.pieces[0] = s.pieces[0][n:]; len(s.pieces[0]) == 0 {
		s.pieces = s.pieces[1:]
	}
	return n, nil
}

func (s *script) SetReadDeadline(time.Time) error { return nil }

var errDenied = errors.New("denied")

func inspect(sent []byte, size int) (s *script, seen []string, err error) {
	s = &script{pieces: slices.Collect(slices.Chunk(sent, size))}
	err = Inspect(&s.received, s, func(sighting Sighting) error {
		if seen = append(seen, sighting.Host); strings.HasPrefix(sighting.Host, "denied") {
			return errDenied
		}
		return nil
	})
	return s, seen, err
}

func clientHello(name string) []byte {
	client, server := net.Pipe()
	defer server.Close()
	go func() { _ = tls.Client(client, &tls.Config{ServerName: name}).Handshake() }()
	hello := make([]byte, MaxHead)
	n, _ := server.Read(hello)
	return hello[:n]
}

// fragment splits the one record of a hello into many.
func fragment(hello []byte, size int) (records []byte) {
	for part := range slices.Chunk(hello[5:], size) {
		records = slices.Concat(records, hello[:3], []byte{0, byte(len(part))}, part)
	}
	return records
}

func TestHelloIsCheckedHoweverItIsSplit(t *testing.T) {
	for shape, reshape := range map[string]func([]byte) []byte{
		"whole":           func(b []byte) []byte { return b },
		"in records":      func(b []byte) []byte { return fragment(b, 7) },
		"after a warning": func(b []byte) []byte { return append([]byte{tlsAlert, 3, 1, 0, 2, 1, 90}, b...) },
	} {
		for _, size := range []int{1, 100, MaxHead} {
			sent := append(reshape(clientHello("allowed.test")), "and the rest"...)
			if s, seen, err := inspect(sent, size); err != nil || !bytes.Equal(s.received.Bytes(), sent) ||
				!slices.Equal(seen, []string{"allowed.test"}) {
				t.Errorf("%s by %d: saw %q, passed %d of %d bytes: %v", shape, size, seen, s.received.Len(), len(sent),
					err)
			}
			if s, _, err := inspect(reshape(clientHello("denied.test")), size); !errors.Is(err, errDenied) ||
				s.received.Len() > 0 {
				t.Errorf("%s by %d: a denied hello passed %d bytes: %v", shape, size, s.received.Len(), err)
			}
		}
	}
}

func TestEveryRequestOnAConnectionIsChecked(t *testing.T) {
	const denied = "GET / HTTP/1.1\r\nHost: denied.test\r\n\r\n"
	earlier := "GET /" + strings.Repeat("long", 2000) + " HTTP/1.1\r\nhOsT: a.test\r\n\r\n" +
		"POST / HTTP/1.1\r\nHost: b.test:8080\r\nContent-Length: 7400\r\n\r\n" + strings.Repeat(denied, 200) +
		"\r\nPUT http://c.test/ HTTP/1.1\r\nHost: c.test\r\nTransfer-Encoding: chunked\r\n\r\n25\r\n" +
		denied + "\r\n0\r\n\r\n"
	for _, size := range []int{1, 100, MaxHead} {
		s, seen, err := inspect([]byte(earlier), size)
		if err != nil || s.received.String() != earlier ||
			!slices.Equal(seen, []string{"a.test", "b.test:8080", "c.test"}) {
			t.Errorf("by %d: saw %q, passed %d of %d bytes: %v", size, seen, s.received.Len(), len(earlier), err)
		}
		s, _, err = inspect([]byte(earlier+denied), size)
		if last := strings.TrimPrefix(s.received.String(), earlier); !errors.Is(err, errDenied) ||
			strings.Contains(last, "Host") {
			t.Errorf("by %d: passed %q of the denied request: %v", size, last, err)
		}
	}
}

func TestOtherProtocolsAreNeverHeld(t *testing.T) {
	for _, sent := range []string{
		"SSH-2.0-client\r\n", "GET key\r\n", "GET ", "\x00\x00\x00\x08\x04\xd2\x16\x2f",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
	} {
		s, seen, err := inspect([]byte(sent), 1)
		for asked, passed := range s.progress {
			if passed != min(asked, len(sent)) {
				t.Errorf("%q: only %d bytes had been passed on when byte %d was awaited", sent, passed, asked)
			}
		}
		if err != nil || seen != nil || s.received.String() != sent {
			t.Errorf("%q: saw %q, passed %q: %v", sent, seen, s.received.String(), err)
		}
	}
}

func TestWhatCouldNameAnyHostIsRefused(t *testing.T) {
	for what, sent := range map[string][]byte{
		"a cut hello":   clientHello("allowed.test")[:60],
		"two hosts":     []byte("GET / HTTP/1.1\r\nHost: a.test\r\nHost: denied.test\r\n\r\n"),
		"a cut request": []byte("GET / HTTP/1.1\r\nHost: denied.test\r\n"),
		"a huge head":   []byte("GET / HTTP/1.1\r\nX: " + strings.Repeat("x", 2*MaxHead) + "\r\nHost: a.test\r\n\r\n"),
	} {
		if s, _, err := inspect(sent, MaxHead); !errors.As(err, new(Malformed)) || s.received.Len() > 0 {
			t.Errorf("%s: passed %d bytes: %v", what, s.received.Len(), err)
		}
	}
}

func fuzzInspect(t *testing.T, sent []byte, size uint16) {
	s, _, err := inspect(sent, int(size)+1)
	got := s.received.Bytes()
	if lost := err == nil && len(got) != len(sent); lost || !bytes.HasPrefix(sent, got) {
		t.Fatalf("sent %q, passed %q: %v", sent, got, err)
	}
}

func FuzzHello(f *testing.F) {
	f.Add(clientHello("allowed.test"), uint16(50))
	f.Add(fragment(clientHello("denied.test"), 100), uint16(5000))
	f.Fuzz(fuzzInspect)
}

func FuzzRequests(f *testing.F) {
	f.Add([]byte("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\nhiGET / HTTP/1.0\r\n\r\n"), uint16(7))
	f.Add([]byte("PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n"), uint16(0))
	f.Fuzz(fuzzInspect)
}
