package stress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"asb/internal/plan"
	"asb/test/harness"
)

// The limits that docs/testing.md states, in MB.
const (
	maxMemory        = 256
	maxMemoryStalled = 512
	maxState         = 20
)

// listen serves each connection with serve until the test ends.
func listen(t testing.TB, network, address string, serve func(net.Conn)) net.Addr {
	l, err := net.Listen(network, address)
	harness.Must(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go serve(conn)
		}
	}()
	return l.Addr()
}

func fixture(addr net.Addr) string { return fmt.Sprint("fixture.test:", addr.(*net.TCPAddr).Port) }

type floodCase struct {
	name, kind, target string
	count, maxMemory   int
}

func TestFloods(t *testing.T) {
	harness.Need(t, "curl")
	web := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "still serving") }),
	)
	defer web.Close()
	for _, f := range []floodCase{
		{"held connections", "held", "server", scale(100, 10_000), maxMemory},
		{"stalled uploads", "stalled", "server", scale(16, 5000), maxMemoryStalled},
		{"denied connections", "denied", "denied.test", scale(100, 30_000), maxMemory},
		{"names", "names", "resolver:53", scale(500, 150_000), maxMemory},
		{"junk datagrams to the resolver", "datagrams", "resolver:53", scale(500, 50_000), maxMemory},
		{"junk streams to the resolver", "streams", "resolver:53", scale(100, 10_000), maxMemory},
		{"junk streams to an allowed host", "streams", "server", scale(100, 10_000), maxMemory},
		{"junk to the opener", "socket", plan.OpenSocket, scale(100, 20_000), maxMemory},
		{"junk to asb's own socket", "socket", plan.QuerySocket, scale(100, 20_000), maxMemory},
		{"queries and requests", "queries", plan.QuerySocket, scale(200, 20_000), maxMemory},
		{"junk to the SSH agent", "socket", plan.SocketDir + "/ssh-agent.sock", scale(100, 20_000), maxMemory},
		{"junk to the control socket", "socket", "control", scale(100, 20_000), maxMemory},
	} {
		t.Run(f.name, func(t *testing.T) { f.run(newWorld(t), fixture(web.Listener.Addr())) })
	}
}

func (f floodCase) run(w *harness.World, web string) {
	over := make(chan struct{})
	if f.target == "server" {
		f.target = fixture(listen(w.T, "tcp", "127.0.0.1:0", func(conn net.Conn) {
			if f.kind == "stalled" {
				<-over
			}
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
		}))
	}
	agent := listen(w.T, "unix", w.Root+"/agent", func(c net.Conn) { c.Close() })
	w.Env = append(w.Env, "SSH_AUTH_SOCK="+agent.String())
	w.Asb("start", "--name", "box", "--allow", "fixture.test", "--add-host", "fixture.test:127.0.0.1",
		"--ssh-agent", "--ro", harness.TestBinary()).
		OK()
	stillServes := func() {
		w.Asb("exec", "--name", "box", "curl", "-sS", "--retry", "5", "--retry-all-errors", web).
			OK().
			Prints("still serving")
	}
	stillServes()
	pids := descendants(os.Getpid())
	before := usualDescriptors(w.T, pids)

	reached, err := strconv.Atoi(strings.TrimSpace(f.flood(w).OK().Stdout))
	harness.Must(w.T, err)
	memory, state := peakMemory(pids), sizeOf(w, "~/.local/state/asb")
	w.T.Logf("%d of %d got through; peak memory %d MB; state and logs %d KB", reached, f.count, memory, state>>10)
	if reached < f.count/4 || memory == 0 || memory > f.maxMemory || state > maxState<<20 {
		w.T.Errorf("want a quarter to get through, within %d MB of memory and %d MB on disk", f.maxMemory, maxState)
	}
	close(over)
	expectDescriptors(w.T, pids, before)
	stillServes()
	w.Asb("stop", "--name", "box").OK()
	awaitNoProcess(w.T)
}

// flood runs inside, except for the control socket, which only the host can reach.
func (f floodCase) flood(w *harness.World) harness.Result {
	args := []string{"flood", f.kind, strconv.Itoa(f.count), f.target}
	if f.target != "control" {
		return w.Asb(append([]string{"exec", "--name", "box", "--", harness.TestBinary()}, args...)...)
	}
	socket := strings.TrimSpace(
		w.Host("find ~/.local/state/asb/sandboxes/box -type s -name 'control*' | grep .").OK().Stdout,
	)
	cmd := w.Command(harness.TestBinary(), append(args[:3], filepath.Base(socket))...)
	cmd.Dir = filepath.Dir(socket)
	return w.Run(cmd)
}

func sizeOf(w *harness.World, dir string) (sum int64) {
	for _, path := range files(w.T, w.Path(dir)) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			sum += info.Size()
		}
	}
	return sum
}
