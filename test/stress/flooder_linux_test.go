package stress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const floodWorkers = 32

// flood is the test binary as a command: it takes one step count times, and returns how many got
// as far as asb. Every address that it uses is the guardian's, or a socket of asb's.
func flood(kind string, count int, target string) int64 {
	f := &flooder{target: strings.Replace(target, "resolver", resolver(), 1)}
	step := map[string]func(int) error{
		"held": f.hold, "stalled": f.stall, "denied": f.denied, "names": f.name,
		"datagrams": f.junk("udp"), "streams": f.junk("tcp"), "socket": f.junk("unix"), "queries": f.query,
	}[kind]
	var next, done atomic.Int64
	var workers sync.WaitGroup
	for range floodWorkers {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				if step(i) == nil {
					done.Add(1)
				}
			}
		})
	}
	workers.Wait()
	return done.Load()
}

func resolver() string {
	data, _ := os.ReadFile("/etc/resolv.conf")
	_, rest, _ := strings.Cut(string(data), "nameserver ")
	address, _, _ := strings.Cut(rest, "\n")
	return address
}

type flooder struct {
	target string
	held   sync.Map
}

func (f *flooder) dial(network string) (net.Conn, error) {
	conn, err := net.DialTimeout(network, f.target, 5*time.Second)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(time.Second))
}

// hold opens a connection, and keeps it open.
func (f *flooder) hold(i int) error {
	conn, err := f.dial("tcp")
	f.held.Store(i, conn)
	return err
}

// stall sends to a server that never reads until nothing more fits, and keeps the connection.
func (f *flooder) stall(i int) error {
	conn, err := f.dial("tcp")
	if err != nil {
		return err
	}
	f.held.Store(i, conn)
	_ = conn.(*net.TCPConn).SetWriteBuffer(64 << 10)
	for block := make([]byte, 64<<10); err == nil; {
		_ = conn.SetDeadline(time.Now().Add(200 * time.Millisecond))
		_, err = conn.Write(block)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	return err
}

// denied connects to a name of its own, which no rule allows.
func (f *flooder) denied(i int) error {
	addresses, err := net.LookupHost(fmt.Sprintf("n%d.%s", i, f.target))
	if err != nil {
		return err
	}
	conn, err := net.DialTimeout("tcp", net.JoinHostPort(addresses[0], "443"), 5*time.Second)
	if err == nil {
		conn.Close()
		return errors.New("connected")
	}
	return nil
}

// name looks up a new name of nearly the greatest length.
func (f *flooder) name(i int) error {
	name := dnsmessage.MustNewName(fmt.Sprintf("n%d.%sdenied.test.", i, strings.Repeat(strings.Repeat("x", 55)+".", 4)))
	query, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{{Name: name, Type: dnsmessage.TypeA,
		Class: dnsmessage.ClassINET}}}).Pack()
	if err != nil {
		return err
	}
	conn, err := f.dial("udp")
	if err != nil {
		return err
	}
	defer conn.Close()
	_, _ = conn.Write(query)
	_, err = conn.Read(make([]byte, 1500))
	return err
}

func (f *flooder) junk(network string) func(int) error {
	return func(i int) error {
		conn, err := f.dial(network)
		if err != nil {
			return err
		}
		defer conn.Close()
		_, _ = conn.Write(junk(i))
		if stream, ok := conn.(interface{ CloseWrite() error }); ok {
			_ = stream.CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		}
		return nil
	}
}

// query sends asb a query that is well formed, and every fifth time does not wait for the answer.
func (f *flooder) query(i int) error {
	conn, err := f.dial("unix")
	if err != nil {
		return err
	}
	defer conn.Close()
	queries := []string{
		`{}`, `{"why":"/path/@"}`, `{"why":"host@.test"}`, `{"logsAfter":"2020-01-01T00:00:00Z"}`,
		`{"grants":[{"flag":"rw","value":"/path/@"}]}`, `{"grants":[{"flag":"host-port","value":"1-65535"}]}`,
	}
	_, err = io.WriteString(conn, strings.ReplaceAll(queries[i%len(queries)], "@", fmt.Sprint(i)))
	if err == nil && i%5 != 0 {
		_, err = io.ReadFull(conn, make([]byte, 1))
	}
	return err
}

// junk returns random bytes, after a start that makes one parser or another read on.
func junk(seed int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	body := make([]byte, random.IntN(1<<random.IntN(16)))
	for i := range body {
		body[i] = byte(random.Uint32())
	}
	starts := []string{
		"", "\xff\xff\xff\xff", "https://a.test/", "GET / HTTP/1.1\r\nHost: ",
		"\x16\x03\x01\x3f\xff\x01\xff\xff\xff",                        // a TLS hello
		"\x00\x01\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00",            // a DNS query
		string(binary.BigEndian.AppendUint32(nil, uint32(len(body)))), // a frame
	}
	return append([]byte(starts[random.IntN(len(starts))]), body...)
}
