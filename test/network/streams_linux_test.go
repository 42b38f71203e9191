package network

import (
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"asb/test/harness"
	"asb/test/network/fixture"
)

const allow = "--allow=allowed.test"

func TestClosedPortFailsInConnect(t *testing.T) {
	w, _ := newWorld(t)
	python(
		w,
		fmt.Sprintf(`print(refused("allowed.test", %s), refused("allowed.test", %s))`, fixture.TCP(t, ":0", greeter),
			fixture.FreePort(t)),
		allow,
	).
		OK().
		Prints("False True").
		Silent()
	if all := decisions(w); len(all) != 2 || all[0].Error != "" || !strings.Contains(all[1].Error, "refused") {
		t.Errorf("logged %+v", all)
	}
}

func TestHalfCloseWorksBothWays(t *testing.T) {
	w, _ := newWorld(t)
	counter := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		n, _ := io.Copy(io.Discard, conn)
		fmt.Fprint(conn, n)
	})
	heard := make(chan string, 1)
	listener := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		_ = conn.CloseWrite()
		data, _ := io.ReadAll(conn)
		heard <- string(data)
	})
	python(w, `
s = connect("allowed.test", `+listener+`)
assert drain(s) == ""
s.sendall(b"still there"); s.close()
s = connect("allowed.test", `+counter+`)
s.sendall(bytes(3000000)); s.shutdown(socket.SHUT_WR)
print(drain(s))`, allow).OK().Prints("3000000")
	if got := <-heard; got != "still there" {
		t.Errorf("the server heard %q", got)
	}
}

func TestResetDoesNotPassForAnEnd(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		_, _ = conn.Read(make([]byte, 1))
		_ = conn.SetLinger(0)
	})
	python(w, `s = connect("allowed.test", `+port+`); s.sendall(b"\0"); drain(s)`, allow).Fails().
		Has("ConnectionResetError")
}

// peakMemory returns the most that a process has had resident, in MiB.
func peakMemory(w *harness.World, pid int) (peak int) {
	_, rest, _ := strings.Cut(w.Read(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	_, err := fmt.Sscan(rest, &peak)
	harness.Must(w.T, err)
	return peak >> 10
}

func TestLargeDownloadIsIntactAndNotBuffered(t *testing.T) {
	const size = 300 << 20
	w, _ := newWorld(t)
	sum := make(chan string, 1)
	port := fixture.TCP(t, ":0", func(conn *net.TCPConn) {
		hash := sha256.New()
		// In large writes, as an emulated CPU is slow to switch between the three processes.
		_, _ = io.CopyBuffer(io.MultiWriter(conn, hash), io.LimitReader(rand.NewChaCha8([32]byte{}), size),
			make([]byte, 4<<20))
		sum <- fmt.Sprintf("%x", hash.Sum(nil))
	})
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(`
import hashlib
s, h = connect("allowed.test", `+port+`), hashlib.sha256()
time.sleep(0.7)  # a reader that falls behind
for part in iter(lambda: s.recv(1 << 20), b""): h.update(part)
print(h.hexdigest()); open("done", "w"); await_file("measured")`, allow)...))
	w.Await("done")
	peak := peakMemory(w, asb.Process.Pid)
	w.Write("measured", "")
	if asb.Wait().OK().Prints(<-sum); peak > 100 {
		t.Errorf("asb held %d MiB", peak)
	}
}

// silentPort returns a port whose queue is full, so that the kernel ignores further connections.
func silentPort(t *testing.T) string {
	l, port := fixture.Listen(t, fixture.Addr+":0")
	raw, err := l.(*net.TCPListener).SyscallConn()
	harness.Must(t, err)
	harness.Must(t, raw.Control(func(fd uintptr) { harness.Must(t, unix.Listen(int(fd), 0)) }))
	fixture.AwaitPort(t, fixture.Addr+":"+port)
	return port
}

func TestThousandsOfConnectionsBesideASilentHost(t *testing.T) {
	w, _ := newWorld(t)
	echo := fixture.TCP(t, ":0", func(conn *net.TCPConn) { _, _ = io.CopyN(struct{ io.Writer }{conn}, conn, 5) })
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(`
import resource, select
resource.setrlimit(resource.RLIMIT_NOFILE, (4000, 4000))
address, conns, ended = socket.gethostbyname("allowed.test"), [], 0
# A wait ends after a minute, which an emulated CPU needs for all 2000. So each round adds its own.
waiting = []
for _ in range(4):
    poll = select.poll()
    for _ in range(200):
        s = socket.socket(); s.setblocking(False); s.connect_ex((address, `+silentPort(t)+`))
        poll.register(s); waiting.append(s)
    batch = [connect(address, `+echo+`) for _ in range(500)]
    for i, s in enumerate(batch): s.sendall(b"%04d" % i)
    assert all(s.recv(4, socket.MSG_WAITALL) == b"%04d" % i for i, s in enumerate(batch))
    conns += batch; ended += len(poll.poll(0))
print(ended, "of the waiting ones ended"); open("done", "w"); await_file("measured")`, allow)...))
	w.Await("done")
	peak := peakMemory(w, asb.Process.Pid)
	w.Write("measured", "")
	if asb.Wait().OK().Prints("0 of the waiting ones ended"); peak > 200 {
		t.Errorf("asb held %d MiB", peak)
	}
	t.Logf("peak: %d MiB", peak)
}

func TestSilentAddressGivesWayToTheNext(t *testing.T) {
	w, _ := newWorld(t)
	port := silentPort(t)
	fixture.TCP(t, "192.0.2.2:"+port, greeter)
	python(w, `print(drain(connect("two-addresses.example", `+port+`)))`, "--allow", "two-addresses.example").OK().
		Prints("hello")
}

func TestUnfinishedRequestsDoNotFillMemory(t *testing.T) {
	w, _ := newWorld(t)
	port := fixture.HTTP(t, ":0", fixture.Hello())
	asb := w.Start(w.Command(harness.Binary(), pythonArgs(`
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (4000, 4000))
address, conns = socket.gethostbyname("allowed.test"), []
for _ in range(600):
    conns.append(connect(address, `+port+`))
    try: conns[-1].sendall(b"GET / HTTP/1.1\r\nX: " + b"x" * 60000)
    except ConnectionError: pass
s = connect(address, `+port+`); s.sendall(b"GET / HTTP/1.0\r\n\r\n"); print(drain(s).split()[-1])
open("done", "w"); await_file("measured")`, allow)...))
	w.Await("done")
	peak := peakMemory(w, asb.Process.Pid)
	w.Write("measured", "")
	if asb.Wait().OK().Prints("hello").Has("too long"); peak > 150 {
		t.Errorf("asb held %d MiB", peak)
	}
	t.Logf("peak: %d MiB", peak)
}
